#include "formats/csv/schema.h"

#include "base/utf8.h"
#include "formats/csv/records.h"
#include "formats/names.h"
#include "text/csv_values.h"
#include "text/inference.h"

typedef struct Inference {
    const QueryContext *query;
    const CsvOptions *options;
    Bytes first_line;
    Field *fields;
    uint32_t field_count;
    FilePieceList pieces;
    const Type ***piece_types;
} Inference;

/* A name that is empty or null is replaced, and one that repeats gains its position. */
static void name_fields(Arena *arena, Arena *scratch, const Bytes *header, Inference *inference) {
    const CsvOptions *options = inference->options;
    const char **names = arena_new_array(scratch, const char *, inference->field_count);
    NameIndex index = name_index_make(scratch, inference->field_count, options->settings->case_sensitive);
    for (uint32_t i = 0; options->has_header && i < inference->field_count; i++) {
        Bytes name = csv_field_text(options, header[i]);
        if (name.size == 0) continue;
        names[i] = arena_string(arena, utf8_repair(scratch, name));
        name_index_add(&index, names[i], i);
    }
    inference->fields = arena_array(arena, Field, inference->field_count);
    for (uint32_t i = 0; i < inference->field_count; i++) {
        const char *name = names[i];
        if (!name || name_index_find(&index, name) == NAME_AMBIGUOUS)
            name = arena_printf(arena, "%s%u", name ? name : "_c", i);
        inference->fields[i] = (Field){name, &type_string, true};
    }
}

static FsStatus read_first_record(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                                  FsError *err) {
    Inference *inference = context;
    RecordReader reader = records_make(scratch, inference->query, inference->options);
    FS_TRY(records_start(&reader, file, &(FilePiece){.end = UINT64_MAX}, err));
    Bytes none;
    CsvRecord record;
    uint32_t count;
    FS_TRY(records_read(&reader, scratch, (CsvProjection){0}, 0, 1, &none, &record, &count, err));
    if (count == 0) return FS_OK;
    inference->field_count = (uint32_t)record.field_count;
    inference->first_line = (Bytes){arena_copy(arena, record.line.data, record.line.size), record.line.size};

    /* Once more, now that the number of fields is known. */
    Bytes *header;
    FS_TRY(arena_try_alloc(scratch, record.field_count * sizeof(Bytes), &header, err));
    reader.scanner.position = (size_t)(record.line.data - reader.scanner.text);
    FS_TRY(records_read(&reader, scratch, (CsvProjection){NULL, inference->field_count}, inference->field_count, 1,
                        header, &record, &count, err));
    name_fields(arena, scratch, header, inference);
    return FS_OK;
}

static const Type *common_type(Arena *arena, const CsvOptions *options, const Type *a, const Type *b) {
    const Type *common = infer_common_type(arena, a, b);
    bool widens_date = (a->kind == TYPE_DATE || b->kind == TYPE_DATE) && common->kind != TYPE_DATE;
    return widens_date && !options->dates_are_timestamps ? &type_string : common;
}

static void widen_types(Arena *arena, const Inference *inference, const Bytes *fields, const Type **types) {
    for (uint32_t i = 0; i < inference->field_count; i++) {
        Bytes text = fields[i].size ? csv_field_text(inference->options, fields[i]) : (Bytes){0};
        if (!text.data || types[i] == &type_string) continue;
        ArenaMark mark = arena_mark(arena);
        const Type *wider = common_type(arena, inference->options, types[i],
                                        csv_infer_field(arena, inference->options, types[i], text));
        if (wider == types[i] || type_equal(wider, types[i]))
            arena_rewind(arena, mark);
        else
            types[i] = wider;
    }
}

static FsStatus infer_piece(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                            FsError *err) {
    const Inference *inference = context;
    const CsvOptions *options = inference->options;
    uint32_t width = inference->field_count, batch = records_per_batch(width), count;
    const Type **types = inference->piece_types[index] = arena_array(arena, const Type *, width);
    for (uint32_t i = 0; i < width; i++) types[i] = &type_null;
    if (inference->pieces.items[index].begin >= file->info.size_bytes) return FS_OK;

    RecordReader reader = records_make(arena_child(scratch), inference->query, options);
    Bytes *fields;
    FS_TRY(arena_try_alloc(scratch, (size_t)batch * width * sizeof(Bytes), &fields, err));
    CsvRecord *records = arena_array(scratch, CsvRecord, batch);
    FS_TRY(records_start(&reader, file, &inference->pieces.items[index], err));
    ArenaMark mark = arena_mark(scratch);
    bool is_first = true;
    do {
        arena_rewind(scratch, mark);
        FS_TRY(
            records_read(&reader, scratch, (CsvProjection){NULL, width}, width, batch, fields, records, &count, err));
        for (size_t i = 0; i < count; i++, is_first = false) {
            /* Unless the files are multi-line, Spark takes for a header any line that equals the very first. */
            bool is_header = options->multi_line ? is_first : bytes_equal(records[i].line, inference->first_line);
            if (!options->has_header || !is_header) widen_types(arena, inference, fields + i * width, types);
        }
    } while (count > 0);
    return FS_OK;
}

static FsStatus infer_types(Arena *arena, DataFileList files, Inference *inference, FsError *err) {
    Arena *work = arena_child(arena);
    DataFileList piece_files = {0};
    LIST_EACH (file, files) {
        if (records_split(work, inference->options, &file->info, &inference->pieces, err) != FS_OK)
            return fail_in_file(file->info.path, err);
        while (piece_files.count < inference->pieces.count) list_push(work, &piece_files, *file);
    }
    inference->piece_types = arena_array(work, const Type **, piece_files.count);
    FS_TRY(files_for_each(work, inference->query, piece_files, infer_piece, inference, err));
    for (uint32_t i = 0; i < inference->field_count; i++) {
        const Type *type = &type_null;
        for (uint32_t piece = 0; piece < piece_files.count; piece++)
            type = common_type(work, inference->options, type, inference->piece_types[piece][i]);
        if (type->kind == TYPE_DECIMAL) type = type_decimal(arena, type->precision, type->scale);
        if (type->kind != TYPE_NULL) inference->fields[i].type = type;
    }
    arena_free(work);
    return FS_OK;
}

FsStatus csv_infer_schema(Arena *arena, const QueryContext *query, const CsvOptions *options, DataFileList files,
                          const Type **out, FsError *err) {
    Inference inference = {.query = query, .options = options};
    for (uint32_t i = 0; i < files.count && inference.field_count == 0; i++)
        FS_TRY(files_for_each(arena, query, (DataFileList){&files.items[i], 1}, read_first_record, &inference, err));
    if (options->infer_schema && inference.field_count > 0) FS_TRY(infer_types(arena, files, &inference, err));
    *out = type_struct(arena, inference.fields, inference.field_count);
    return FS_OK;
}
