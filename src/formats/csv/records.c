#include "formats/csv/records.h"

#include "text/characters.h"

enum { MAX_INDEXED_BYTES = 2 << 20, IRREGULAR_FIELDS = 8 * BATCH_ROWS, MIN_IRREGULAR = 128 };

FsStatus records_open(Arena *arena, const QueryContext *query, const CsvReading *reading, CsvProjection projection,
                      uint32_t width, RecordReader **out, FsError *err) {
    uint32_t max_irregular = FS_MAX(FS_MIN(IRREGULAR_FIELDS / FS_MAX(width, 1), BATCH_ROWS), MIN_IRREGULAR);
    *out = arena_new(arena, RecordReader);
    **out = (RecordReader){reading,
                           window_make(arena, query, &reading->layout),
                           .projection = projection,
                           .width = width,
                           .max_irregular = max_irregular,
                           .records = arena_array(arena, uint32_t, BATCH_ROWS),
                           .irregular = arena_array(arena, CsvRecord, max_irregular)};
    return arena_try_alloc(arena, (size_t)max_irregular * width * sizeof(Bytes), &(*out)->irregular_fields, err);
}

static FsStatus mark_window(RecordReader *reader, FsError *err) {
    const TextWindow *window = &reader->window;
    const CsvOptions *options = &reader->reading->options;
    size_t size = window->text.size, list_bytes = csv_position_bytes(size);
    reader->has_index = size <= MAX_INDEXED_BYTES && csv_can_index(&reader->dialect) && options->max_characters < 0 &&
                        reader->projection.slot_count - 1 < options->max_columns;
    FS_TRY(buffer_reserve(window->arena, &reader->marks, csv_mark_bytes(size), err));
    if (reader->has_index) {
        FS_TRY(buffer_reserve(window->arena, &reader->positions, 3 * list_bytes, err));
        char *lists = reader->positions.data;
        reader->index =
            (CsvIndex){{(uint32_t *)lists}, {(uint32_t *)(lists + list_bytes)}, {(uint32_t *)(lists + 2 * list_bytes)}};
    }
    uint64_t *marks = (uint64_t *)reader->marks.data;
    csv_mark(&reader->dialect, window->text, marks, reader->has_index ? &reader->index : NULL);
    reader->scanner = (CsvScanner){&reader->dialect, window->text.data, size, window->is_last, marks, window->position};
    return FS_OK;
}

/* A multi-line file has one kind of line end: its first. The answer is a guess while the text shows none. */
static bool detect_line_end(Bytes text, Bytes *out) {
    size_t position = 0;
    while (position < text.size && text.data[position] != '\n' && text.data[position] != '\r') position++;
    bool is_return = position < text.size && text.data[position] == '\r';
    bool is_known = position + is_return < text.size;
    *out = bytes_of(!is_return ? "\n" : is_known && text.data[position + 1] == '\n' ? "\r\n" : "\r");
    return is_known;
}

FsStatus records_start(RecordReader *reader, Arena *scratch, const File *file, const FilePiece *piece, FsError *err) {
    TextWindow *window = &reader->window;
    reader->dialect = reader->reading->options.dialect;
    FS_TRY(window_start(window, file, piece, err));
    bool detects = reader->dialect.is_multi_line && reader->dialect.line_end.size == 0 && !reader->reading->is_guessed;
    while (detects && !detect_line_end(window->text, &reader->dialect.line_end) && !window->is_last)
        FS_TRY(window_move(window, err));
    FS_TRY(mark_window(reader, err));
    for (uint32_t i = 0; piece->begin == 0 && i < reader->reading->title_records; i++)
        FS_TRY(records_read(reader, scratch, 1, err));
    return FS_OK;
}

static FsStatus check_record(const RecordReader *reader, const CsvRecord *record, const Bytes *fields, FsError *err) {
    const CsvOptions *options = &reader->reading->options;
    const char *problem = NULL;
    if (record->field_count > options->max_columns) problem = "has more fields than the option `maxColumns` allows";
    if (record->has_stray_quote && options->dialect.stray_quote == STRAY_FAILS)
        problem = "has an unescaped quote, and the option `unescapedQuoteHandling` is RAISE_ERROR";
    for (uint32_t i = 0; options->max_characters >= 0 && i < reader->width; i++)
        if (character_count(fields[i]) > (uint64_t)options->max_characters)
            problem = "has a longer field than the option `maxCharsPerColumn` allows";
    return problem ? window_fail(&reader->window, record->line, problem, err) : FS_OK;
}

bool csv_is_empty_row(const CsvDialect *dialect, Bytes line) {
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] != ' ' && line.data[i] != dialect->separator.data[0]) return false;
    return true;
}

FsStatus records_read(RecordReader *reader, Arena *scratch, uint32_t max_count, FsError *err) {
    CsvScanner *scanner = &reader->scanner;
    bool is_guessed = reader->reading->is_guessed;
    uint32_t field_count = reader->projection.slot_count;
    reader->count = reader->irregular_count = 0;
    while (reader->irregular_count < reader->max_irregular) {
        CsvRegular regular = {field_count, is_guessed ? field_count : 0, window_limit(&reader->window)};
        if (reader->has_index)
            reader->count += csv_take_regular(&reader->index, scanner, regular, reader->records + reader->count,
                                              max_count - reader->count);
        if (reader->count == max_count || scanner->position >= regular.limit) break;
        Bytes *fields = reader->irregular_fields + (size_t)reader->irregular_count * reader->width;
        CsvRecord *record = &reader->irregular[reader->irregular_count];
        memset(fields, 0, reader->width * sizeof(Bytes));
        if (!csv_next_record(scanner, scratch, reader->projection, fields, record)) {
            if (reader->count > 0 || scanner->is_last) break;
            reader->window.position = scanner->position;
            FS_TRY(window_move(&reader->window, err));
            FS_TRY(mark_window(reader, err));
        } else if ((size_t)(record->line.data - scanner->text) < regular.limit &&
                   !(is_guessed && csv_is_empty_row(&reader->dialect, record->line))) {
            FS_TRY(check_record(reader, record, fields, err));
            reader->records[reader->count++] = IRREGULAR | reader->irregular_count++;
        }
    }
    return FS_OK;
}

static FS_ALWAYS_INLINE void gather_fields(const RecordReader *reader, uint32_t field, uint32_t slot, bool has_quotes,
                                           Bytes *restrict out) {
    const uint32_t *records = reader->records, *ends = reader->index.field_ends.items;
    const char *text = reader->scanner.text, quote = reader->dialect.quote;
    for (uint32_t row = 0, count = reader->count; row < count; row++) {
        if (FS_UNLIKELY(records[row] & IRREGULAR))
            out[row] = reader->irregular_fields[(size_t)(records[row] - IRREGULAR) * reader->width + slot];
        else
            out[row] = csv_indexed_field(ends + records[row] + field, text, has_quotes, quote);
    }
}

void records_column(const RecordReader *reader, uint32_t field, uint32_t slot, Bytes *out) {
    if (reader->index.has_quotes)
        gather_fields(reader, field, slot, true, out);
    else
        gather_fields(reader, field, slot, false, out);
}

CsvRecord records_at(const RecordReader *reader, uint32_t row) {
    if (reader->records[row] & IRREGULAR) return reader->irregular[reader->records[row] - IRREGULAR];
    const uint32_t *ends = reader->index.field_ends.items + reader->records[row];
    uint32_t field_count = reader->projection.slot_count, start = ends[0] + 1;
    return (CsvRecord){{reader->scanner.text + start, ends[field_count] - start}, field_count};
}

Bytes *records_split(const RecordReader *reader, Arena *arena, CsvRecord record) {
    CsvScanner scanner = reader->scanner;
    scanner.position = (size_t)(record.line.data - scanner.text);
    scanner.is_last = true;
    Bytes *fields = arena_new_array(arena, Bytes, record.field_count);
    (void)!csv_next_record(&scanner, arena, (CsvProjection){NULL, (uint32_t)record.field_count}, fields, &record);
    return fields;
}
