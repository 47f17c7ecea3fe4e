/* Parquet as a format: its options, its schema, and the row groups that a scan must read. */
#include <strings.h>

#include "data/time_zone.h"
#include "formats/parquet/reader.h"
#include "formats/parquet/schema.h"
#include "formats/parquet/skipping.h"
#include "formats/parquet/writer.h"
#include "text/options.h"

enum { GUESSED_VALUE_BYTES = 2 };

typedef struct SchemaSearch {
    const Type **schemas;
    uint64_t *row_counts;
} SchemaSearch;

static FsStatus parse_rebase_mode(OptionList options, const char *key, RebaseMode *out, FsError *err) {
    static const char *const names[] = {"CORRECTED", "LEGACY", "EXCEPTION"};
    const char *text = option_text(options, key, names[REBASE_CORRECTED]);
    for (*out = REBASE_CORRECTED; *out <= REBASE_EXCEPTION; ++*out)
        if (strcasecmp(text, names[*out]) == 0) return FS_OK;
    return option_fail(err, "The option `%s` can be CORRECTED, LEGACY or EXCEPTION, not '%s'.", key, text);
}

static FsStatus read_schema(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                            FsError *err) {
    const SchemaSearch *search = context;
    Footer footer;
    FS_TRY(footer_read(scratch, file, &footer, err));
    search->row_counts[index] = footer.row_count;
    return footer_schema(arena, &footer, &search->schemas[index], err);
}

/* Spark takes the schema of the first file by path, or merges them all in that order. */
static FsStatus infer_schema(Arena *arena, const QueryContext *query, bool merge, FileSource *source, FsError *err) {
    FileInfoList by_path = {0};
    LIST_EACH (file, source->files) list_push(arena, &by_path, file->info);
    files_sort_by_path(by_path);
    DataFileList files = {0};
    for (uint32_t i = 0; i < (merge ? by_path.count : 1); i++)
        list_push(arena, &files, (DataFile){by_path.items[i], .ignored = source->ignored});
    SchemaSearch search = {.schemas = arena_new_array(arena, const Type *, files.count),
                           .row_counts = arena_new_array(arena, uint64_t, files.count)};
    FS_TRY(files_for_each(arena, query, files, read_schema, &search, err));

    source->data_schema = search.schemas[0];
    for (uint32_t i = 1; i < files.count; i++)
        if (!source->data_schema) /* those before it were ignored */
            source->data_schema = search.schemas[i];
        else if (search.schemas[i] && schema_merge(arena, source->data_schema, search.schemas[i],
                                                   source->settings.case_sensitive, &source->data_schema, err) != FS_OK)
            return fail_in_file(files.items[i].info.path, err);
    source->source.estimated_rows =
        (uint64_t)((UInt128)search.row_counts[0] * source->total_bytes / FS_MAX(files.items[0].info.size_bytes, 1));
    return FS_OK;
}

static FsStatus parquet_open(Arena *arena, const QueryContext *query, OptionList options, FileSource *source,
                             FsError *err) {
    Calendars *calendars = arena_new(arena, Calendars);
    bool merge = false;
    FS_TRY(parse_rebase_mode(options, "datetimeRebaseMode", &calendars->datetime, err));
    FS_TRY(parse_rebase_mode(options, "int96RebaseMode", &calendars->int96, err));
    FS_TRY(option_flag(options, "mergeSchema", &merge, err));
    source->format_options = calendars;
    source->source.numbers_rows = true;
    if (!source->data_schema) return source->files.count ? infer_schema(arena, query, merge, source, err) : FS_OK;
    source->source.estimated_rows =
        source->total_bytes / GUESSED_VALUE_BYTES / FS_MAX(source->data_schema->field_count, 1);
    return FS_OK;
}

/* A file from Spark says which calendar it uses. For others, the options decide. */
static Calendars calendars_of(Arena *scratch, const Footer *footer, const FileSource *source) {
    Calendars calendars = *(const Calendars *)source->format_options;
    if (footer->spark_version.data) {
        const char *version = arena_string(scratch, footer->spark_version);
        calendars.datetime = footer->legacy_datetime || strcmp(version, "3.0.0") < 0 ? REBASE_LEGACY : REBASE_CORRECTED;
        calendars.int96 = footer->legacy_int96 || strcmp(version, "3.1.0") < 0 ? REBASE_LEGACY : REBASE_CORRECTED;
    }
    static const char *const utc_names[] = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"};
    Bytes zone = footer->spark_zone.data ? footer->spark_zone : bytes_of(time_zone_default_name());
    for (size_t i = 0; i < FS_COUNT_OF(utc_names); i++)
        calendars.written_in_utc |= bytes_equal(zone, bytes_of(utc_names[i]));
    return calendars;
}

/* Equal morsels, but for rounding to whole batches. */
static void add_pieces(Arena *arena, const RowGroupPlan *plan, RowRange rows, bool all_pass, FilePieceList *pieces) {
    uint64_t row_count = rows.end - rows.begin;
    uint64_t count = FS_MAX((row_count + MORSEL_ROWS / 2) / MORSEL_ROWS, 1);
    uint64_t step = (row_count + count * BATCH_ROWS - 1) / (count * BATCH_ROWS) * BATCH_ROWS;
    for (uint64_t begin = rows.begin; begin < rows.end; begin += step) {
        uint64_t end = FS_MIN(begin + step, rows.end);
        bool continues = pieces->count > 0 && pieces->items[pieces->count - 1].part == plan;
        list_push(arena, pieces,
                  (FilePiece){plan, begin, end, end - begin, continues, plan->first_row + begin, all_pass});
    }
}

static FsStatus split_row_group(Arena *arena, Arena *scratch, const FileRequest *request, const File *file,
                                const Footer *footer, RowGroupPlan plan, FilePieceList *pieces, FsError *err) {
    const RowGroup *group = &footer->row_groups[plan.index];
    uint32_t leaf_count = plan.binding->leaves.count;
    ColumnChunk *chunks = arena_array(scratch, ColumnChunk, leaf_count);
    Statistics *statistics = arena_array(scratch, Statistics, leaf_count);
    for (uint32_t i = 0; i < leaf_count; i++)
        if (footer_chunk(footer, group, plan.binding->nodes.items[i], &chunks[i], &statistics[i], err) != FS_OK)
            return fail_in_chunk(&plan, i, err);
    RowRangeList ranges = {0};
    bool all_pass = false;
    FS_TRY(find_candidate_rows(&(RowGroupFacts){scratch, request, file, plan.binding, statistics, group->row_count},
                               &ranges, &all_pass, err));
    if (ranges.count == 0) return FS_OK;
    plan.chunks = arena_copy(arena, chunks, leaf_count * sizeof(ColumnChunk));
    const RowGroupPlan *kept = arena_copy(arena, &plan, sizeof(plan));
    LIST_EACH (rows, ranges) add_pieces(arena, kept, *rows, all_pass, pieces);
    return FS_OK;
}

static FsStatus parquet_split(Arena *arena, Arena *scratch, const FileRequest *request, const File *file,
                              FilePieceList *pieces, FsError *err) {
    const FileSource *source = request->source;
    Footer footer;
    FS_TRY(footer_read(scratch, file, &footer, err));
    if (footer.row_count == 0) return FS_OK;
    FileBinding *binding = arena_new(arena, FileBinding);
    FS_TRY(bind_columns(arena, scratch, &footer, source->data_schema, request->fields, source->settings.case_sensitive,
                        calendars_of(scratch, &footer, source), binding, err));
    ArenaMark mark = arena_mark(scratch);
    uint64_t first_row = 0;
    for (uint32_t i = 0; i < footer.row_group_count; first_row += footer.row_groups[i++].row_count) {
        if (footer.row_groups[i].row_count == 0) continue;
        FS_TRY(split_row_group(arena, scratch, request, file, &footer, (RowGroupPlan){binding, i, NULL, first_row},
                               pieces, err));
        arena_rewind(scratch, mark);
    }
    return FS_OK;
}

static FsStatus parquet_describe(Arena *scratch, const FileRequest *request, const File *file, ValueRange *ranges,
                                 FsError *err) {
    const FileSource *source = request->source;
    Footer footer;
    FileBinding binding = {0};
    FS_TRY(footer_read(scratch, file, &footer, err));
    FS_TRY(bind_columns(scratch, scratch, &footer, source->data_schema, request->fields,
                        source->settings.case_sensitive, calendars_of(scratch, &footer, source), &binding, err));
    for (uint32_t i = 0; i < request->fields.count; i++) {
        const Binding *column = &binding.columns[i];
        if (column->kind != BINDING_LEAF || column->type->kind == TYPE_NULL || column->type->layout > LAYOUT_DOUBLE)
            continue;
        for (uint32_t end = 0; end < FS_MIN(footer.row_group_count, 2); end++) {
            const RowGroup *group = &footer.row_groups[end * (footer.row_group_count - 1)];
            ColumnChunk chunk;
            Statistics statistics;
            FS_TRY(footer_chunk(&footer, group, binding.nodes.items[column->first_leaf], &chunk, &statistics, err));
            const Vector *bounds =
                statistics_range(scratch, &binding.leaves.items[column->first_leaf].conversion, &statistics, err);
            if (bounds) range_include(&ranges[i], bounds);
        }
    }
    return FS_OK;
}

static void parquet_locate(Arena *arena, const char *path, const FilePiece *piece, RemoteSpanList *spans) {
    const RowGroupPlan *group = piece->part;
    for (uint32_t i = 0; i < group->binding->leaves.count; i++) {
        const ColumnChunk *chunk = &group->chunks[i];
        uint64_t size = FS_MIN(chunk->stated_bytes, chunk->end - chunk->first_page) + USUAL_HEADER_BYTES;
        list_push(arena, spans, (RemoteSpan){path, chunk->first_page, chunk->first_page + size});
    }
}

const Format parquet_format = {
    .name = "Parquet",
    .open = parquet_open,
    .split = parquet_split,
    .describe = parquet_describe,
    .locate = parquet_locate,
    .open_reader = parquet_open_reader,
    .start_piece = parquet_start_piece,
    .next_rows = parquet_next_rows,
    .read_column = parquet_read_column,
    .open_encoder = parquet_open_encoder,
};
