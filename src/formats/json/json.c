/* JSON as a format: batches of records, and what the parse mode does with the malformed ones. */
#include "formats/json/encoder.h"
#include "formats/json/schema.h"
#include "formats/text/rules.h"

enum { GUESSED_FIELD_BYTES = 24 };

typedef struct JsonFileReader {
    DocumentReader *documents;
    const JsonReading *reading;
    const JsonShape *shape; /* of the wanted columns */
    uint32_t variant_field;
    JsonReader reader;
    QuickReader *quick;

    /* One document can give more rows than a batch takes. */
    Arena *row_arena;
    VectorBuilder *rows;
    uint32_t first, count;
} JsonFileReader;

/* A file is one document if its first line is no whole value. */
static FsStatus probe_first_line(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                                 FsError *err) {
    DocumentReader *documents = context;
    TextWindow *window = &documents->window;
    FS_TRY(window_start(window, file, &(FilePiece){.end = UINT64_MAX}, err));
    while (!window_is_done(window)) {
        Bytes line;
        if (!window_next_line(window, &line)) {
            FS_TRY(window_move(window, err));
            continue;
        }
        JsonScanner scanner = json_scanner_of_file(line, documents->reading->options.leniency);
        if (json_at_end(&scanner)) continue;
        json_skip(&scanner, json_next_value(&scanner));
        documents->layout.is_whole = scanner.failed;
        break;
    }
    return FS_OK;
}

/* For a path that stands as a table in SQL. */
static FsStatus guess_reading(Arena *arena, const QueryContext *query, const FileSource *source, OptionList given,
                              JsonReading *reading, FsError *err) {
    reading->layout.insists_on_utf8 = reading->refuses_trailing_text = true;
    if (!option_text(given, "mode", NULL)) reading->options.mode = MODE_FAIL_FAST;
    if (option_text(given, "multiLine", NULL) || source->files.count == 0) return FS_OK;
    Arena *work = arena_child(arena);
    DocumentReader *documents = documents_new(work, query, reading);
    FS_TRY(files_for_each(work, query, (DataFileList){source->files.items, 1}, probe_first_line, documents, err));
    reading->layout.is_whole = documents->layout.is_whole;
    arena_free(work);
    return FS_OK;
}

static FsStatus parse_reading(Arena *arena, OptionList given, const SqlSettings *settings, JsonReading *out,
                              FsError *err) {
    FS_TRY(json_options_parse(arena, given, PATTERN_FOR_PARSING, settings, &out->options, err));
    FS_TRY(text_layout_parse(arena, given, true, &out->layout, err));
    FS_TRY(option_flag(given, "multiLine", &out->layout.is_whole, err));
    FS_TRY(option_sampling_ratio(given, &out->sampling_ratio, err));
    if (out->layout.is_whole) out->sampling_ratio = 1;
    out->names_encoding = option_text(given, "encoding", option_text(given, "charset", NULL)) != NULL;
    const char *variant_column = option_text(given, "singleVariantColumn", NULL);
    if (variant_column) out->variant_column = arena_string(arena, bytes_of(variant_column));
    return FS_OK;
}

static FsStatus json_open(Arena *arena, const QueryContext *query, OptionList given, FileSource *source, FsError *err) {
    JsonReading *reading = arena_new(arena, JsonReading);
    source->format_options = reading;
    FS_TRY(parse_reading(arena, given, &source->settings, reading, err));
    if (source->request.guesses_layout) FS_TRY(guess_reading(arena, query, source, given, reading, err));
    Field variant = {reading->variant_column, &type_variant, true};
    if (!source->data_schema && variant.name)
        source->data_schema = type_struct(arena, arena_copy(arena, &variant, sizeof(variant)), 1);
    if (!source->data_schema && source->files.count == 0) return FS_OK;
    if (!source->data_schema)
        FS_TRY(json_infer_schema(arena, query, reading, source->files, &source->data_schema, err));
    const Type *schema = source->data_schema;
    for (const Field *field = schema->fields; field && field < schema->fields + schema->field_count; field++) {
        bool is_corrupt = strcmp(field->name, reading->options.corrupt_column) == 0;
        if (is_corrupt) FS_TRY(check_corrupt_column(arena, field, err));
        if (type_contains(field->type, TYPE_CALENDAR_INTERVAL)) return fail_column_type(arena, "JSON", field, err);
        if (variant.name && !is_corrupt &&
            (field->type->kind != TYPE_VARIANT || strcmp(field->name, variant.name) != 0))
            return fs_fail(err, "INVALID_SINGLE_VARIANT_COLUMN",
                           "With the option `singleVariantColumn`, the schema must be that one variant column.");
    }
    source->source.estimated_rows = text_estimate_rows(source, (size_t)GUESSED_FIELD_BYTES * schema->field_count);
    return FS_OK;
}

static FsStatus json_split(Arena *arena, Arena *scratch, const FileRequest *request, const File *file,
                           FilePieceList *pieces, FsError *err) {
    text_split(arena, &((const JsonReading *)request->source->format_options)->layout, &file->info, pieces);
    return FS_OK;
}

static FsStatus json_open_reader(Arena *arena, const FileRequest *request, void **out, FsError *err) {
    const JsonReading *reading = request->source->format_options;
    FS_TRY(check_reads_data(request, reading->options.corrupt_column, err));
    JsonFileReader *file = *out = arena_new(arena, JsonFileReader);
    *file = (JsonFileReader){documents_new(arena, request->query, reading), reading, .variant_field = NO_FIELD,
                             .reader.options = &reading->options, .row_arena = arena_child(arena)};
    FieldList fields = {0};
    LIST_EACH (field, request->fields) list_push(arena, &fields, request->source->data_schema->fields[*field]);
    FS_TRY(json_shape_new(arena, type_struct(arena, fields.items, fields.count), &reading->options, &file->shape, err));
    if (reading->variant_column)
        file->variant_field = json_shape_field(file->shape, bytes_of(reading->variant_column));
    else
        file->quick = quick_reader_new(arena, file->shape, &file->reader, documents_quick_mode(reading), false);
    return FS_OK;
}

static FsStatus json_start_piece(void *state, const File *file, const FilePiece *piece, FsError *err) {
    JsonFileReader *reader = state;
    reader->rows = NULL;
    return documents_start(reader->documents, file, piece, err);
}

static FsStatus fail_malformed(const JsonFileReader *file, Bytes document, bool is_utf8, FsError *err) {
    const char *cause = !is_utf8                      ? "is not UTF-8 (see the option `encoding`)"
                        : file->reader.scanner.failed ? "is not valid JSON"
                                                      : "does not fit the schema";
    if (file->reader.misfit_field && !file->reader.scanner.failed)
        cause = arena_printf(file->row_arena, "has no %s in the field `%s`",
                             type_sql_name(file->row_arena, file->reader.misfit_field->type),
                             file->reader.misfit_field->name);
    return fail_malformed_line(&file->documents->window, document_fault(file->reading, document), cause, err);
}

static FsStatus read_document(JsonFileReader *file, Bytes document, bool is_utf8, FsError *err) {
    uint32_t first = file->rows->vector.length;
    file->reader.misfit_field = NULL;
    FS_TRY(json_read_records(&file->reader, file->shape, document, is_utf8, file->rows, err));
    if (!file->reader.is_malformed || file->reading->options.mode == MODE_PERMISSIVE) return FS_OK;
    builder_truncate(file->rows, first);
    return file->reading->options.mode == MODE_FAIL_FAST ? fail_malformed(file, document, is_utf8, err) : FS_OK;
}

static FsStatus read_rows(JsonFileReader *file, FsError *err) {
    TextWindow *window = &file->documents->window;
    arena_reset(file->row_arena);
    file->reader = json_reader_make(file->row_arena, &file->reading->options);
    file->reader.keeps_spelling = !file->reading->names_encoding;
    file->reader.variant_field = file->variant_field;
    VectorBuilder *rows = file->rows = builder_new(file->row_arena, file->shape->type);
    if (file->quick) quick_reader_bind(file->quick, rows);
    while (rows->vector.length < BATCH_ROWS && !window_is_done(window)) {
        Bytes document;
        bool is_utf8;
        if (file->quick && documents_read_quickly(file->documents, file->quick, rows)) continue;
        if (documents_next(file->documents, &document, &is_utf8))
            FS_TRY(read_document(file, document, is_utf8, err));
        else if (rows->vector.length > 0) /* their strings lie in the window */
            break;
        else
            FS_TRY(window_move(window, err));
    }
    return arena_check(file->row_arena, err);
}

static FsStatus json_next_rows(void *state, Arena *scratch, uint32_t *row_count, FsError *err) {
    JsonFileReader *file = state;
    file->first += file->count;
    if (!file->rows || file->first == file->rows->vector.length) {
        file->first = 0;
        FS_TRY(read_rows(file, err));
    }
    *row_count = file->count = FS_MIN(file->rows->vector.length - file->first, (uint32_t)BATCH_ROWS);
    return FS_OK;
}

static FsStatus json_read_column(void *state, Arena *scratch, uint32_t column, const Vector **out, FsError *err) {
    const JsonFileReader *file = state;
    *out = vector_slice(scratch, &file->rows->children[column].vector, file->first, file->count);
    return FS_OK;
}

const Format json_format = {
    .name = "JSON",
    .open = json_open,
    .split = json_split,
    .open_reader = json_open_reader,
    .start_piece = json_start_piece,
    .next_rows = json_next_rows,
    .read_column = json_read_column,
    .open_encoder = json_open_encoder,
};
