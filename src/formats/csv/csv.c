/* CSV as a format: batches of records, and what the parse mode does with the malformed ones. */
#include "base/utf8.h"
#include "formats/csv/encoder.h"
#include "formats/csv/guess.h"
#include "formats/csv/schema.h"
#include "formats/names.h"
#include "formats/text/rules.h"

enum { GUESSED_FIELD_BYTES = 8 };

typedef struct CsvColumn {
    const Field *field;
    uint32_t position;         /* in a record */
    const DateSpelling *dates; /* or NULL */
} CsvColumn;

typedef struct CsvReader {
    RecordReader *input;
    const CsvReading *reading;
    const CsvOptions *options;
    CsvColumn *wanted;
    uint32_t column_count;
    int32_t corrupt_column; /* the one that holds the text of malformed records, or -1 */
    bool checks_field_count;
    bool judges_records; /* whether a malformed record matters beyond its own fields */
    const File *file;
    const FilePiece *new_piece; /* until its first rows are read */

    Bytes *fields; /* of one column */
    bool *malformed;
    const Vector **columns; /* converted ahead if records are judged */
} CsvReader;

static bool is_corrupt_column(const CsvOptions *options, const Field *field) {
    return strcmp(field->name, options->corrupt_column) == 0;
}

static FsStatus check_field(Arena *arena, const CsvOptions *options, const Field *field, FsError *err) {
    if (field->type->kind == TYPE_VARIANT)
        return fs_unsupported(err, "Reading the variant column `%s` from CSV", field->name);
    if (!csv_can_read(field->type)) return fail_column_type(arena, "CSV", field, err);
    return is_corrupt_column(options, field) ? check_corrupt_column(arena, field, err) : FS_OK;
}

static FsStatus parse_reading(Arena *arena, const QueryContext *query, OptionList given, const FileSource *source,
                              CsvReading *out, FsError *err) {
    bool enforces_schema = true;
    FS_TRY(csv_options_parse(arena, given, PATTERN_FOR_PARSING, &source->settings, &out->options, err));
    FS_TRY(text_layout_parse(arena, given, true, &out->layout, err));
    FS_TRY(option_sampling_ratio(given, &out->sampling_ratio, err));
    FS_TRY(option_flag(given, "enforceSchema", &enforces_schema, err));
    out->checks_header = !enforces_schema;
    if (source->request.guesses_layout) FS_TRY(csv_guess_reading(arena, query, source->files, given, out, err));
    out->layout.is_whole = out->options.dialect.is_multi_line;
    out->layout.cuts_raw_lines = !out->layout.is_whole && !out->is_guessed && out->layout.line_end.size == 0;
    return FS_OK;
}

static FsStatus csv_open(Arena *arena, const QueryContext *query, OptionList given, FileSource *source, FsError *err) {
    CsvReading *reading = arena_new(arena, CsvReading);
    source->format_options = reading;
    FS_TRY(parse_reading(arena, query, given, source, reading, err));
    if (!source->data_schema && source->files.count == 0) return FS_OK;
    if (!source->data_schema || reading->is_guessed)
        FS_TRY(csv_infer_schema(arena, query, reading, source->files, &source->data_schema, err));
    const Type *schema = source->data_schema;
    for (uint32_t i = 0; i < schema->field_count; i++)
        FS_TRY(check_field(arena, &reading->options, &schema->fields[i], err));
    source->source.estimated_rows = text_estimate_rows(source, (size_t)GUESSED_FIELD_BYTES * schema->field_count);
    return FS_OK;
}

static FsStatus csv_split(Arena *arena, Arena *scratch, const FileRequest *request, const File *file,
                          FilePieceList *pieces, FsError *err) {
    const CsvReading *reading = request->source->format_options;
    for (uint32_t i = 0; reading->dates && i < request->fields.count; i++) {
        const DateSpelling *dates = &reading->dates[request->fields.items[i]];
        if (!date_spelling_is_ambiguous(dates)) continue;
        return read_fail(
            err,
            "The dates of the column `%s`, such as %s, may start with the day or with the month. Say which "
            "with the option `%s`, as in WITH (%s).",
            request->source->data_schema->fields[request->fields.items[i]].name, dates->example,
            dates->has_time ? "timestampFormat" : "dateFormat",
            dates->has_time ? "timestampFormat = 'd/M/yyyy H:mm'" : "dateFormat = 'd/M/yyyy'");
    }
    text_split(arena, &reading->layout, &file->info, pieces);
    return FS_OK;
}

/* Finds the column for each field of a record. The corrupt-record column has no field. */
static CsvProjection project_fields(Arena *arena, const FileRequest *request, CsvReader *reader) {
    const Type *schema = request->source->data_schema;
    const DateSpelling *dates = reader->reading->dates;
    uint32_t *slots = arena_array(arena, uint32_t, schema->field_count), slot_count = 0;
    for (uint32_t i = 0; i < schema->field_count; i++) slots[i] = CSV_SKIP;
    for (uint32_t i = 0; i < request->fields.count; i++) {
        uint32_t field = request->fields.items[i];
        reader->wanted[i] = (CsvColumn){&schema->fields[field], 0, dates && dates[field].orders ? &dates[field] : NULL};
        slots[field] = i;
        if (is_corrupt_column(reader->options, &schema->fields[field])) reader->corrupt_column = (int32_t)i;
    }
    bool reads_all = true;
    for (uint32_t i = 0; i < schema->field_count; i++) {
        if (is_corrupt_column(reader->options, &schema->fields[i])) continue;
        reads_all &= slots[i] != CSV_SKIP;
        if (slots[i] != CSV_SKIP) reader->wanted[slots[i]].position = slot_count;
        slots[slot_count++] = slots[i];
    }
    reader->checks_field_count = !reader->options->column_pruning || (reads_all && slot_count > 0);
    return (CsvProjection){slots, slot_count};
}

static FsStatus csv_open_reader(Arena *arena, const FileRequest *request, void **out, FsError *err) {
    const CsvReading *reading = request->source->format_options;
    uint32_t column_count = request->fields.count;
    FS_TRY(check_reads_data(request, reading->options.corrupt_column, err));
    CsvReader *reader = *out = arena_new(arena, CsvReader);
    *reader = (CsvReader){.reading = reading,
                          .options = &reading->options,
                          .wanted = arena_array(arena, CsvColumn, column_count),
                          .column_count = column_count,
                          .corrupt_column = -1,
                          .fields = arena_array(arena, Bytes, BATCH_ROWS),
                          .malformed = arena_new_array(arena, bool, BATCH_ROWS),
                          .columns = arena_array(arena, const Vector *, column_count)};
    CsvProjection projection = project_fields(arena, request, reader);
    reader->judges_records = reading->options.mode != MODE_PERMISSIVE || reader->corrupt_column >= 0;
    return records_open(arena, request->query, reading, projection, column_count, &reader->input, err);
}

static FsStatus csv_start_piece(void *state, const File *file, const FilePiece *piece, FsError *err) {
    CsvReader *reader = state;
    reader->file = file;
    reader->new_piece = piece;
    return FS_OK;
}

static FsStatus skip_header(const CsvReader *reader, Arena *scratch, FsError *err) {
    RecordReader *input = reader->input;
    FS_TRY(records_read(input, scratch, 1, err));
    if (input->count == 0) return FS_OK;
    CsvRecord header = records_at(input, 0);
    if (reader->reading->is_guessed && !bytes_equal(header.line, reader->reading->header_line))
        return window_fail(&input->window, header.line, "is not the header that the other files have", err);
    if (!reader->reading->checks_header) return FS_OK;
    const Bytes *names = records_split(input, scratch, header);
    bool fits = !reader->checks_field_count || header.field_count == input->projection.slot_count;
    for (uint32_t i = 0; fits && i < reader->column_count; i++) {
        CsvColumn column = reader->wanted[i];
        Bytes name = column.position < header.field_count ? names[column.position] : (Bytes){0};
        NameIndex index = name_index_make(scratch, 1, reader->options->settings->case_sensitive);
        name_index_add(&index, column.field->name, 0);
        fits = (int32_t)i == reader->corrupt_column || name_index_find(&index, arena_string(scratch, name)) == 0;
    }
    const char *problem = "is a header that does not conform to the schema, and the option `enforceSchema` is false";
    return fits ? FS_OK : window_fail(&input->window, header.line, problem, err);
}

static const Vector *convert_column(const CsvReader *reader, Arena *scratch, uint32_t slot) {
    const CsvColumn *column = &reader->wanted[slot];
    FieldColumn fields = {reader->fields, 1, reader->input->count, reader->input->window.is_valid};
    records_column(reader->input, column->position, slot, reader->fields);
    if (!column->dates) return csv_convert(scratch, reader->options, column->field->type, fields, reader->malformed);
    return date_spelling_convert(scratch, reader->options, column->dates, column->field->type, fields,
                                 reader->malformed);
}

static FsStatus fail_malformed(const CsvReader *reader, Arena *scratch, uint32_t row, FsError *err) {
    CsvRecord record = records_at(reader->input, row);
    const char *cause = arena_printf(scratch, "has %zu fields where %u are expected", record.field_count,
                                     reader->input->projection.slot_count);
    for (uint32_t i = reader->column_count; i-- > 0;) {
        const Field *field = reader->wanted[i].field;
        if ((int32_t)i == reader->corrupt_column || !vector_is_null(reader->columns[i], row)) continue;
        records_column(reader->input, reader->wanted[i].position, i, reader->fields);
        if (csv_field_text(reader->options, reader->fields[row]).data)
            cause =
                arena_printf(scratch, "has no %s in the column `%s`", type_sql_name(scratch, field->type), field->name);
    }
    return fail_malformed_line(&reader->input->window, record.line, cause, err);
}

static const Vector *corrupt_records(const CsvReader *reader, Arena *scratch) {
    Vector *lines = vector_new(scratch, &type_string, reader->input->count);
    for (uint32_t row = 0; row < lines->length; row++) {
        if (reader->malformed[row]) {
            Bytes line = utf8_repair(scratch, records_at(reader->input, row).line);
            line.size -= line.size > 0 && line.data[line.size - 1] == '\r';
            ((StringView *)lines->values)[row] = string_borrow(line.data, line.size);
        } else {
            vector_set_null(scratch, lines, row);
        }
    }
    return lines;
}

/* People leave out the empty fields at the end of a row. */
static bool has_wrong_length(const CsvReader *reader, uint32_t row) {
    size_t count = records_at(reader->input, row).field_count, expected = reader->input->projection.slot_count;
    return reader->reading->is_guessed ? count > expected : reader->checks_field_count && count != expected;
}

static FsStatus judge_records(CsvReader *reader, Arena *scratch, uint32_t *kept, FsError *err) {
    uint32_t count = *kept = reader->input->count;
    for (uint32_t row = 0; row < count; row++)
        reader->malformed[row] = reader->input->records[row] & IRREGULAR && has_wrong_length(reader, row);
    for (uint32_t i = 0; i < reader->column_count; i++)
        if ((int32_t)i != reader->corrupt_column) reader->columns[i] = convert_column(reader, scratch, i);
    if (reader->corrupt_column >= 0) reader->columns[reader->corrupt_column] = corrupt_records(reader, scratch);
    const bool *first = memchr(reader->malformed, true, count);
    if (!first || reader->options->mode == MODE_PERMISSIVE) return FS_OK;
    if (reader->options->mode == MODE_FAIL_FAST)
        return fail_malformed(reader, scratch, (uint32_t)(first - reader->malformed), err);

    uint32_t *rows = arena_array(scratch, uint32_t, count);
    *kept = 0;
    for (uint32_t row = 0; row < count; row++)
        if (!reader->malformed[row]) rows[(*kept)++] = row;
    for (uint32_t i = 0; i < reader->column_count; i++)
        reader->columns[i] = vector_take(scratch, reader->columns[i], rows, *kept);
    return FS_OK;
}

static FsStatus csv_next_rows(void *state, Arena *scratch, uint32_t *row_count, FsError *err) {
    CsvReader *reader = state;
    const FilePiece *piece = reader->new_piece;
    reader->new_piece = NULL;
    if (piece) FS_TRY(records_start(reader->input, scratch, reader->file, piece, err));
    if (piece && piece->begin == 0 && reader->options->has_header) FS_TRY(skip_header(reader, scratch, err));
    for (ArenaMark mark = arena_mark(scratch);; arena_rewind(scratch, mark)) {
        FS_TRY(records_read(reader->input, scratch, BATCH_ROWS, err));
        *row_count = reader->input->count;
        if (*row_count == 0 || !reader->judges_records) return FS_OK;
        FS_TRY(judge_records(reader, scratch, row_count, err));
        if (*row_count > 0) return FS_OK;
    }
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
    .open_encoder = csv_open_encoder,
    .advise = csv_advise,
};
