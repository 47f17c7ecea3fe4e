/* CSV as a format: batches of records, and what the parse mode does with the malformed ones. */
#include "base/utf8.h"
#include "formats/csv/records.h"
#include "formats/csv/schema.h"
#include "text/csv_values.h"

enum { GUESSED_FIELD_BYTES = 8, MAX_QUOTED_BYTES = 1000 };

typedef struct CsvReader {
    RecordReader input;
    const CsvOptions *options;
    const Type **types;
    uint32_t column_count;
    int32_t corrupt_column;   /* the one that holds the text of malformed records, or -1 */
    CsvProjection projection; /* has a slot for each field of a whole record */
    bool checks_field_count;
    bool judges_records; /* whether a malformed record matters beyond its own fields */
    bool at_header;

    uint32_t max_count, count;
    Bytes *fields;
    CsvRecord *records;
    bool *malformed;
    const Vector **columns; /* converted ahead if records are judged */
} CsvReader;

static bool is_corrupt_column(const CsvOptions *options, const Field *field) {
    return strcmp(field->name, options->corrupt_column) == 0;
}

static FsStatus check_field(Arena *arena, const CsvOptions *options, const Field *field, FsError *err) {
    if (field->type->kind == TYPE_VARIANT)
        return fs_unsupported(err, "Reading the variant column `%s` from CSV", field->name);
    if (!csv_can_read(field->type))
        return fs_fail(err, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                       "The CSV datasource doesn't support the column `%s` of the type \"%s\".", field->name,
                       type_sql_name(arena, field->type));
    return is_corrupt_column(options, field) ? check_corrupt_column(arena, field, err) : FS_OK;
}

static FsStatus csv_open(Arena *arena, const QueryContext *query, OptionList given, FileSource *source, FsError *err) {
    CsvOptions *options = arena_new(arena, CsvOptions);
    FS_TRY(csv_options_parse(arena, given, PATTERN_FOR_PARSING, &source->settings, options, err));
    source->format_options = options;
    if (!source->data_schema && source->files.count == 0) return FS_OK;
    if (!source->data_schema) FS_TRY(csv_infer_schema(arena, query, options, source->files, &source->data_schema, err));
    const Type *schema = source->data_schema;
    for (uint32_t i = 0; i < schema->field_count; i++) FS_TRY(check_field(arena, options, &schema->fields[i], err));
    source->source.estimated_rows = source->total_bytes / GUESSED_FIELD_BYTES / FS_MAX(schema->field_count, 1) + 1;
    return FS_OK;
}

static FsStatus csv_split(Arena *arena, Arena *scratch, const FileRequest *request, const File *file,
                          FilePieceList *pieces, FsError *err) {
    return records_split(arena, request->source->format_options, &file->info, pieces, err);
}

/* Finds the column for each field of a record. The corrupt-record column has no field. */
static void project_fields(Arena *arena, const FileRequest *request, CsvReader *reader) {
    const Type *schema = request->source->data_schema;
    uint32_t *slots = arena_array(arena, uint32_t, schema->field_count), slot_count = 0;
    for (uint32_t i = 0; i < schema->field_count; i++) slots[i] = CSV_SKIP;
    for (uint32_t i = 0; i < request->fields.count; i++) {
        const Field *field = &schema->fields[request->fields.items[i]];
        reader->types[i] = field->type;
        slots[request->fields.items[i]] = i;
        if (is_corrupt_column(reader->options, field)) reader->corrupt_column = (int32_t)i;
    }
    bool reads_all = true;
    for (uint32_t i = 0; i < schema->field_count; i++) {
        if (is_corrupt_column(reader->options, &schema->fields[i])) continue;
        reads_all &= slots[i] != CSV_SKIP;
        slots[slot_count++] = slots[i];
    }
    reader->projection = (CsvProjection){slots, slot_count};
    reader->checks_field_count = !reader->options->column_pruning || (reads_all && slot_count > 0);
}

static FsStatus csv_open_reader(Arena *arena, const FileRequest *request, void **out, FsError *err) {
    const CsvOptions *options = request->source->format_options;
    uint32_t column_count = request->fields.count, max_count = records_per_batch(column_count);
    CsvReader *reader = *out = arena_new(arena, CsvReader);
    *reader = (CsvReader){.input = records_make(arena, request->query, options),
                          .options = options,
                          .types = arena_array(arena, const Type *, column_count),
                          .column_count = column_count,
                          .corrupt_column = -1,
                          .max_count = max_count,
                          .records = arena_array(arena, CsvRecord, max_count),
                          .malformed = arena_new_array(arena, bool, max_count),
                          .columns = arena_array(arena, const Vector *, column_count)};
    project_fields(arena, request, reader);
    if (column_count == 1 && reader->corrupt_column == 0)
        return fs_fail(err, "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN",
                       "The feature is not supported: a query of raw CSV files that reads only the column `%s`. "
                       "Cache or save the parsed rows first.",
                       options->corrupt_column);
    reader->judges_records = options->mode != MODE_PERMISSIVE || reader->corrupt_column >= 0;
    return arena_try_alloc(arena, (size_t)max_count * column_count * sizeof(Bytes), &reader->fields, err);
}

static FsStatus csv_start_piece(void *state, const File *file, const FilePiece *piece, FsError *err) {
    CsvReader *reader = state;
    reader->at_header = reader->options->has_header && piece->begin == 0;
    return records_start(&reader->input, file, piece, err);
}

static const Vector *convert_column(const CsvReader *reader, Arena *scratch, uint32_t column) {
    FieldColumn fields = {reader->fields + column, reader->column_count, reader->count, reader->input.scanner.is_ascii};
    return csv_convert(scratch, reader->options, reader->types[column], fields, reader->malformed);
}

static FsStatus fail_malformed(const CsvReader *reader, Arena *scratch, Bytes line, FsError *err) {
    uint64_t offset = reader->input.window_offset + (uint64_t)(line.data - reader->input.scanner.text);
    Bytes quoted = utf8_repair(scratch, utf8_cut(line, MAX_QUOTED_BYTES));
    return read_fail(
        err,
        "[MALFORMED_RECORD_IN_PARSING] The record at byte %llu does not fit the schema, and the mode is FAILFAST: %.*s",
        (unsigned long long)offset, (int)quoted.size, quoted.data);
}

static const Vector *corrupt_records(const CsvReader *reader, Arena *scratch) {
    Vector *lines = vector_new(scratch, &type_string, reader->count);
    for (uint32_t row = 0; row < reader->count; row++) {
        if (reader->malformed[row]) {
            Bytes line = utf8_repair(scratch, reader->records[row].line);
            ((StringView *)lines->values)[row] = string_borrow(line.data, line.size);
        } else {
            vector_set_null(scratch, lines, row);
        }
    }
    return lines;
}

static FsStatus judge_records(CsvReader *reader, Arena *scratch, FsError *err) {
    for (uint32_t row = 0; row < reader->count; row++)
        reader->malformed[row] =
            reader->checks_field_count && reader->records[row].field_count != reader->projection.slot_count;
    for (uint32_t i = 0; i < reader->column_count; i++) reader->columns[i] = convert_column(reader, scratch, i);
    if (reader->corrupt_column >= 0) reader->columns[reader->corrupt_column] = corrupt_records(reader, scratch);
    if (reader->options->mode == MODE_PERMISSIVE) return FS_OK;

    uint32_t *rows = arena_array(scratch, uint32_t, reader->count), kept = 0;
    for (uint32_t row = 0; row < reader->count; row++) {
        if (!reader->malformed[row])
            rows[kept++] = row;
        else if (reader->options->mode == MODE_FAIL_FAST)
            return fail_malformed(reader, scratch, reader->records[row].line, err);
    }
    for (uint32_t i = 0; i < reader->column_count && kept < reader->count; i++)
        reader->columns[i] = vector_take(scratch, reader->columns[i], rows, kept);
    reader->count = kept;
    return FS_OK;
}

static FsStatus read_records(CsvReader *reader, Arena *scratch, uint32_t max_count, FsError *err) {
    return records_read(&reader->input, scratch, reader->projection, reader->column_count, max_count, reader->fields,
                        reader->records, &reader->count, err);
}

static FsStatus csv_next_rows(void *state, Arena *scratch, uint32_t *row_count, FsError *err) {
    CsvReader *reader = state;
    if (reader->at_header) FS_TRY(read_records(reader, scratch, 1, err));
    reader->at_header = false;
    for (ArenaMark mark = arena_mark(scratch);; arena_rewind(scratch, mark)) {
        FS_TRY(read_records(reader, scratch, reader->max_count, err));
        if (reader->count == 0 || !reader->judges_records) break;
        FS_TRY(judge_records(reader, scratch, err));
        if (reader->count > 0) break;
    }
    *row_count = reader->count;
    return FS_OK;
}

static FsStatus csv_read_column(void *state, Arena *scratch, uint32_t column, const Vector **out, FsError *err) {
    const CsvReader *reader = state;
    *out = reader->judges_records ? reader->columns[column] : convert_column(reader, scratch, column);
    return FS_OK;
}

const Format csv_format = {
    .name = "CSV",
    .open = csv_open,
    .split = csv_split,
    .open_reader = csv_open_reader,
    .start_piece = csv_start_piece,
    .next_rows = csv_next_rows,
    .read_column = csv_read_column,
};
