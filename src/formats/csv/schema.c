#include "formats/csv/schema.h"

#include "base/utf8.h"
#include "formats/names.h"
#include "formats/text/rules.h"
#include "text/csv_values.h"
#include "text/inference.h"
#include "text/number_text.h"

/* What one piece shows of one column. */
typedef struct Finding {
    const Type *type;
    DateSpelling dates;
    bool has_leading_zero;
} Finding;

typedef struct Inference {
    const QueryContext *query;
    CsvReading *reading;
    const CsvOptions *options;
    Field *fields;
    uint32_t field_count;
    FilePieceList pieces;
    Finding **findings;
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
    RecordReader *reader;
    FS_TRY(records_open(scratch, inference->query, inference->reading, (CsvProjection){0}, 0, &reader, err));
    FS_TRY(records_start(reader, scratch, file, &(FilePiece){.end = UINT64_MAX}, err));
    FS_TRY(records_read(reader, scratch, 1, err));
    if (reader->count == 0) return FS_OK;
    CsvRecord record = records_at(reader, 0);
    inference->field_count = (uint32_t)record.field_count;
    inference->reading->header_line = (Bytes){arena_copy(arena, record.line.data, record.line.size), record.line.size};
    name_fields(arena, scratch, records_split(reader, scratch, record), inference);
    return FS_OK;
}

static const Type *common_type(Arena *arena, const CsvOptions *options, const Type *a, const Type *b) {
    const Type *common = infer_common_type(arena, a, b);
    bool widens_date = (a->kind == TYPE_DATE || b->kind == TYPE_DATE) && common->kind != TYPE_DATE;
    return widens_date && !options->dates_are_timestamps ? &type_string : common;
}

static const Type *widen_type(Arena *arena, const CsvOptions *options, const Type *type, const Bytes *fields,
                              uint32_t count) {
    for (uint32_t row = 0; (row += csv_count_fitting(options, type, fields + row, count - row)) < count; row++) {
        Bytes text = csv_field_text(options, fields[row]);
        if (!text.data) continue;
        ArenaMark mark = arena_mark(arena);
        const Type *wider = common_type(arena, options, type, csv_infer_field(arena, options, type, text));
        if (wider == type || type_equal(wider, type))
            arena_rewind(arena, mark);
        else
            type = wider;
    }
    return type;
}

static void observe_spellings(const CsvOptions *options, Finding *finding, const Bytes *fields, uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        Bytes text = csv_field_text(options, fields[row]);
        if (text.size == 0) continue;
        finding->has_leading_zero |= text.size > 1 && text.data[0] == '0' && ascii_is_digit(text.data[1]);
        if (finding->dates.orders) date_spelling_observe(&finding->dates, text);
    }
}

/* Unless the files are multi-line, Spark takes for a header any line that equals the very first. */
static void drop_unwanted(const Inference *inference, RecordReader *reader, LineSampler *sampler, bool is_first) {
    const CsvOptions *options = inference->options;
    uint32_t kept = 0;
    for (uint32_t row = 0; row < reader->count; row++) {
        bool is_header = options->dialect.is_multi_line
                             ? is_first && row == 0
                             : bytes_equal(records_at(reader, row).line, inference->reading->header_line);
        reader->records[kept] = reader->records[row];
        kept += sampler_takes_next(sampler) && !(options->has_header && is_header);
    }
    reader->count = kept;
}

static FsStatus infer_piece(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                            FsError *err) {
    const Inference *inference = context;
    uint32_t width = inference->field_count;
    Finding *findings = inference->findings[index] = arena_array(arena, Finding, width);
    for (uint32_t i = 0; i < width; i++) findings[i] = (Finding){&type_null, date_spelling_any()};
    if (inference->pieces.items[index].begin >= file->info.size_bytes) return FS_OK;

    RecordReader *reader;
    LineSampler sampler = sampler_make(inference->reading->sampling_ratio, index);
    Bytes *fields = arena_array(scratch, Bytes, BATCH_ROWS);
    FS_TRY(records_open(arena_child(scratch), inference->query, inference->reading, (CsvProjection){NULL, width}, width,
                        &reader, err));
    FS_TRY(records_start(reader, scratch, file, &inference->pieces.items[index], err));
    ArenaMark mark = arena_mark(scratch);
    for (bool is_first = true;; is_first = false, arena_rewind(scratch, mark)) {
        FS_TRY(records_read(reader, scratch, BATCH_ROWS, err));
        if (reader->count == 0) return FS_OK;
        drop_unwanted(inference, reader, &sampler, is_first);
        for (uint32_t i = 0; i < width; i++) {
            Finding *finding = &findings[i];
            if (finding->type == &type_string && !(inference->reading->is_guessed && finding->dates.orders)) continue;
            records_column(reader, i, i, fields);
            finding->type = widen_type(arena, inference->options, finding->type, fields, reader->count);
            if (inference->reading->is_guessed) observe_spellings(inference->options, finding, fields, reader->count);
        }
    }
}

/* Where Spark's inference would lose something: a code's zeros, a date in another spelling, a time without a date. */
static const Type *guessed_type(const CsvOptions *options, Finding *finding) {
    const Type *type = finding->type;
    const DateSpelling dates = finding->dates;
    bool has_pattern =
        (type->kind == TYPE_DATE && options->times.date) || (type->kind == TYPE_TIMESTAMP && options->times.timestamp);
    bool is_known = has_pattern || type->kind == TYPE_DATE || (type->kind == TYPE_TIMESTAMP && dates.has_time);
    if (!dates.has_date || is_known) finding->dates.orders = 0;
    if (has_pattern) return type;
    if (dates.orders && dates.has_date) return dates.has_time ? &type_timestamp : &type_date;
    return type->kind == TYPE_TIMESTAMP || (type_is_numeric(type) && finding->has_leading_zero) ? &type_string : type;
}

static FsStatus infer_types(Arena *arena, DataFileList files, Inference *inference, FsError *err) {
    CsvReading *reading = inference->reading;
    DateSpelling *dates = reading->is_guessed ? arena_array(arena, DateSpelling, inference->field_count) : NULL;
    Arena *work = arena_child(arena);
    DataFileList piece_files = text_split_all(work, &reading->layout, files, &inference->pieces);
    inference->findings = arena_new_array(work, Finding *, piece_files.count);
    FS_TRY(files_for_each(work, inference->query, piece_files, infer_piece, inference, err));
    for (uint32_t i = 0; i < inference->field_count; i++) {
        Finding all = {&type_null, date_spelling_any()};
        for (uint32_t piece = 0; piece < piece_files.count; piece++) {
            if (!inference->findings[piece]) continue;
            const Finding *finding = &inference->findings[piece][i];
            all.type = common_type(work, inference->options, all.type, finding->type);
            all.has_leading_zero |= finding->has_leading_zero;
            date_spelling_merge(&all.dates, &finding->dates);
        }
        const Type *type = dates ? guessed_type(inference->options, &all) : all.type;
        if (dates) dates[i] = all.dates;
        if (type->kind == TYPE_DECIMAL) type = type_decimal(arena, type->precision, type->scale);
        if (type->kind != TYPE_NULL) inference->fields[i].type = type;
    }
    reading->dates = dates;
    arena_free(work);
    return FS_OK;
}

FsStatus csv_infer_schema(Arena *arena, const QueryContext *query, CsvReading *reading, DataFileList files,
                          const Type **out, FsError *err) {
    Inference inference = {query, reading, &reading->options};
    for (uint32_t i = 0; i < files.count && inference.field_count == 0; i++)
        FS_TRY(files_for_each(arena, query, (DataFileList){&files.items[i], 1}, read_first_record, &inference, err));
    if (reading->options.infer_schema && inference.field_count > 0) FS_TRY(infer_types(arena, files, &inference, err));
    *out = type_struct(arena, inference.fields, inference.field_count);
    return FS_OK;
}
