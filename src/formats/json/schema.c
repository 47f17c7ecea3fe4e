/* Inferring a record's type is slow, and seldom adds anything. So once the type has held for a while, the quick reader
 * passes over the records that fit it. */
#include "formats/json/schema.h"

#include "formats/text/rules.h"
#include "text/json/schema.h"

enum { SETTLED_RECORDS = 16, MIN_TIDIED_BYTES = 1 << 20 };

typedef struct Inference {
    const QueryContext *query;
    const JsonReading *reading;
    JsonOptions options;      /* without a corrupt-record column, for the quick reader */
    const Type *corrupt_type; /* a struct of that column alone */
    FilePieceList pieces;
    const Type **piece_types;
} Inference;

typedef struct PieceInference {
    const Inference *inference;
    DocumentReader *documents;
    const Type *type;
    Arena *types, *spare_types;
    size_t tidy_bytes;
    uint32_t settled_count;

    Arena *checker, *rows; /* for the quick reader, and for what it reads */
    JsonReader reader;
    QuickReader *quick; /* or NULL */
    VectorBuilder *builder;
} PieceInference;

static FsStatus infer_document(PieceInference *piece, Bytes document, bool is_utf8, const Type **out, FsError *err) {
    const JsonReading *reading = piece->inference->reading;
    JsonScanner scanner = json_scanner_of_file(document, reading->options.leniency);
    *out = &type_null;
    if (json_at_end(&scanner)) return FS_OK;
    const Type *type = json_infer(piece->types, &reading->options, &scanner, json_next_value(&scanner));
    while (type->kind == TYPE_ARRAY) type = type->fields[0].type;
    bool is_json = is_utf8 && !scanner.failed && (!reading->refuses_trailing_text || json_at_end(&scanner));
    if (is_json && (type->kind == TYPE_STRUCT || type->kind == TYPE_NULL))
        *out = type;
    else if (reading->options.mode == MODE_PERMISSIVE)
        *out = piece->inference->corrupt_type;
    else if (reading->options.mode == MODE_FAIL_FAST) {
        (void)!fail_malformed_line(&piece->documents->window, document_fault(reading, document),
                                   is_json ? "is no JSON object" : "is not valid JSON", err);
        if (!error_is_fatal(err) && is_json)
            error_wrap(err, "INVALID_JSON_RECORD_TYPE", "A schema cannot be inferred.");
        return FS_FAILED;
    }
    return FS_OK;
}

static void start_rows(PieceInference *piece) {
    arena_reset(piece->rows);
    piece->reader = json_reader_make(piece->rows, &piece->inference->options);
    piece->reader.keeps_spelling = true;
    piece->builder = builder_new(piece->rows, piece->type);
    if (piece->quick) quick_reader_bind(piece->quick, piece->builder);
}

static FsStatus start_checking(PieceInference *piece, FsError *err) {
    const JsonShape *shape;
    arena_reset(piece->checker);
    start_rows(piece);
    FS_TRY(json_shape_new(piece->checker, piece->type, &piece->inference->options, &shape, err));
    piece->quick = quick_reader_new(piece->checker, shape, &piece->reader, QUICK_LINES, true);
    quick_reader_bind(piece->quick, piece->builder);
    return FS_OK;
}

/* Each wider type leaves the last behind as garbage. */
static void take_wider_type(PieceInference *piece, const Type *type) {
    piece->type = type;
    piece->quick = NULL;
    piece->settled_count = 0;
    if (piece->types->held_bytes < piece->tidy_bytes) return;
    Arena *fresh = piece->spare_types;
    piece->type = type_copy(fresh, type);
    piece->tidy_bytes = 4 * fresh->held_bytes + MIN_TIDIED_BYTES;
    arena_free(piece->types);
    *piece->types = arena_make(fresh->budget);
    piece->spare_types = piece->types;
    piece->types = fresh;
}

static FsStatus add_document(PieceInference *piece, Bytes document, bool is_utf8, FsError *err) {
    ArenaMark mark = arena_mark(piece->types);
    const Type *type;
    FS_TRY(infer_document(piece, document, is_utf8, &type, err));
    type = json_merge_types(piece->types, piece->type, type, &type_string);
    FS_TRY(arena_check(piece->types, err));
    if (type != piece->type) {
        take_wider_type(piece, type);
        return FS_OK;
    }
    arena_rewind(piece->types, mark);
    bool is_settled = ++piece->settled_count == SETTLED_RECORDS && piece->inference->reading->sampling_ratio == 1;
    return is_settled ? start_checking(piece, err) : FS_OK;
}

static FsStatus infer_documents(PieceInference *piece, const File *file, uint32_t index, FsError *err) {
    const FilePiece *range = &piece->inference->pieces.items[index];
    TextWindow *window = &piece->documents->window;
    LineSampler sampler = sampler_make(piece->inference->reading->sampling_ratio, index);
    if (range->begin >= file->info.size_bytes) return FS_OK;
    FS_TRY(documents_start(piece->documents, file, range, err));
    while (!window_is_done(window)) {
        Bytes document;
        bool is_utf8;
        if (piece->quick && documents_read_quickly(piece->documents, piece->quick, piece->builder)) continue;
        if (!documents_next(piece->documents, &document, &is_utf8)) {
            FS_TRY(window_move(window, err));
            if (piece->quick) start_rows(piece);
        } else if (sampler_takes_next(&sampler)) {
            FS_TRY(add_document(piece, document, is_utf8, err));
        }
    }
    return FS_OK;
}

static FsStatus infer_piece(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                            FsError *err) {
    const Inference *inference = context;
    PieceInference piece = {inference,
                            documents_new(scratch, inference->query, inference->reading),
                            type_struct(scratch, NULL, 0),
                            arena_child(scratch),
                            arena_child(scratch),
                            MIN_TIDIED_BYTES,
                            .checker = arena_child(scratch),
                            .rows = arena_child(scratch)};
    FsStatus status = infer_documents(&piece, file, index, err);
    inference->piece_types[index] =
        type_copy(arena, piece.type); /* it counts even if the rest of the file is ignored */
    return status;
}

FsStatus json_infer_schema(Arena *arena, const QueryContext *query, const JsonReading *reading, DataFileList files,
                           const Type **out, FsError *err) {
    Arena *work = arena_child(arena);
    Field corrupt = {reading->options.corrupt_column, &type_string, true};
    Inference inference = {query, reading, reading->options, type_struct(work, &corrupt, 1)};
    inference.options.corrupt_column = NULL;
    DataFileList piece_files = text_split_all(work, &reading->layout, files, &inference.pieces);
    inference.piece_types = arena_new_array(work, const Type *, piece_files.count);
    FS_TRY(files_for_each(work, query, piece_files, infer_piece, &inference, err));
    const Type *type = &type_null;
    for (uint32_t i = 0; i < piece_files.count; i++)
        if (inference.piece_types[i]) type = json_merge_types(work, type, inference.piece_types[i], &type_string);
    type = type->kind == TYPE_STRUCT ? json_finish_type(work, &reading->options, type) : NULL;
    *out = type ? type_copy(arena, type) : type_struct(arena, NULL, 0);
    arena_free(work);
    return FS_OK;
}
