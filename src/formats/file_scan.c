/* Scans files of any format: drops partitions, numbers the morsels, and reads the condition's columns before the rest.
 */
#include "eval/evaluator.h"
#include "formats/format.h"
#include "formats/page_cache.h"
#include "formats/table_files.h"
#include "functions/file_facts.h"

enum { MAX_PARTS_AHEAD = 32, MAX_BYTES_AHEAD = 64 << 20, TEXT_BYTES_AHEAD = 8 << 20 };

typedef struct ScanColumn {
    bool is_partition, in_condition, is_tested_only;
    uint32_t index; /* among the partition columns, or among those of the file request */
    FileFact fact;  /* in place of both, or 0 */
} ScanColumn;

typedef struct ScanFile {
    FileInfo info; /* the version that was split */
    const DataFile *listed;
    DeletedRows deleted;
    FilePieceList pieces;
} ScanFile;

typedef struct Morsel {
    const ScanFile *file;
    const FilePiece *piece;
} Morsel;

typedef struct FileScan {
    Scan scan;
    FileRequest request;
    ExprList output;
    ScanColumn *columns;
    uint32_t column_count;
    ScanFile *files;
    LIST_OF(Morsel) morsels;
    Measures *measures;
} FileScan;

typedef struct FileCursor {
    const FileScan *scan;
    const Format *format;
    void *reader;
    Evaluator *evaluator; /* NULL: no condition */
    const ScanFile *current;
    File file;
    uint64_t next_row; /* in the file */
    bool tests_rows;   /* of the morsel */
    bool is_skipping;  /* the rest of a morsel of a file that is ignored */
    Arena *arena;
    Prefetch *prefetch; /* NULL until a file is remote */
    uint32_t parts_ahead;
} FileCursor;

static void close_cursor(void *cursor) { file_close(&((FileCursor *)cursor)->file); }

static FsStatus new_evaluator(Arena *arena, const QueryContext *query, const Expr *condition, ExprList columns,
                              Evaluator **out, FsError *err) {
    ExprList exprs = {0};
    list_push(arena, &exprs, condition);
    return evaluator_new(arena, query, exprs, columns, out, err);
}

static FsStatus open_cursor(Scan *base, Arena *arena, void **out, FsError *err) {
    const FileScan *scan = (const FileScan *)base;
    const FileRequest *request = &scan->request;
    FileCursor *cursor = arena_new(arena, FileCursor);
    *cursor = (FileCursor){.scan = scan, .format = request->source->format, .arena = arena};
    arena_defer(arena, close_cursor, cursor);
    if (request->row_condition)
        FS_TRY(new_evaluator(arena, request->query, request->row_condition, scan->output, &cursor->evaluator, err));
    *out = cursor;
    return cursor->format->open_reader(arena, request, &cursor->reader, err);
}

static FsStatus open_morsel(FileCursor *cursor, const Morsel *morsel, FsError *err) {
    if (cursor->current != morsel->file) {
        cursor->current = NULL;
        file_close(&cursor->file);
        FS_TRY(data_file_open(cursor->scan->request.query, morsel->file->listed, &cursor->file, err));
        FS_TRY(file_check_unchanged(&cursor->file, &morsel->file->info, err));
        cursor->file.bytes_read = &cursor->scan->measures->bytes_read;
        cursor->current = morsel->file;
    }
    cursor->next_row = morsel->piece->first_row;
    return cursor->format->start_piece(cursor->reader, &cursor->file, morsel->piece, err);
}

static FsStatus fail_or_skip(FileCursor *cursor, const ScanFile *file, FsError *err) {
    cursor->is_skipping = is_ignored(cursor->scan->request.source->ignored, err);
    return cursor->is_skipping ? FS_OK : fail_in_file(file->info.path, err);
}

static void drop_cached(PageCache *cache, const FileInfo *file, uint32_t first, RemoteSpanList *spans) {
    uint32_t count = first;
    for (uint32_t i = first; i < spans->count; i++)
        if (!page_cache_find(cache, page_key(file, spans->items[i].begin))) spans->items[count++] = spans->items[i];
    spans->count = count;
}

/* Fetches a remote morsel and those after it. It starts small, since a query may want only a few rows. */
static void fetch_ahead(FileCursor *cursor, const Morsel *first) {
    const FileScan *scan = cursor->scan;
    if (!cursor->prefetch) cursor->prefetch = prefetch_new(cursor->arena, scan->request.query);
    cursor->parts_ahead = FS_MIN(2 * cursor->parts_ahead + 1, (uint32_t)MAX_PARTS_AHEAD);
    Arena scratch = arena_make(cursor->arena->budget);
    RemoteSpanList spans = {0};
    uint64_t bytes_ahead = 0;
    const Morsel *morsel = first, *end = scan->morsels.items + scan->morsels.count;
    for (uint32_t part = 0; morsel < end && part < cursor->parts_ahead && bytes_ahead < MAX_BYTES_AHEAD; morsel++) {
        const FilePiece *piece = morsel->piece;
        const char *path = morsel->file->info.path;
        uint32_t count = spans.count;
        if (morsel > first && piece->part && piece->part == morsel[-1].piece->part) continue;
        if (cursor->format->locate)
            cursor->format->locate(&scratch, path, piece, &spans);
        else
            list_push(&scratch, &spans,
                      (RemoteSpan){
                          path, piece->begin,
                          FS_MIN(FS_MIN(piece->end, morsel->file->info.size_bytes), piece->begin + TEXT_BYTES_AHEAD)});
        if (scan->request.cache) drop_cached(scan->request.cache, &morsel->file->info, count, &spans);
        for (; part > 0 && count < spans.count; count++)
            bytes_ahead += spans.items[count].end - spans.items[count].begin;
        part++;
    }
    prefetch_set(cursor->prefetch, spans);
    arena_free(&scratch);
}

static FsStatus start_morsel(void *state, uint32_t index, FsError *err) {
    FileCursor *cursor = state;
    const Morsel *morsel = &cursor->scan->morsels.items[index];
    if (cursor->evaluator) evaluator_start_morsel(cursor->evaluator, index);
    cursor->is_skipping = false;
    cursor->tests_rows = cursor->evaluator && !morsel->piece->all_pass;
    if (!path_is_local(morsel->file->info.path)) fetch_ahead(cursor, morsel);
    return open_morsel(cursor, morsel, err) == FS_OK ? FS_OK : fail_or_skip(cursor, morsel->file, err);
}

static const Vector *read_fact(const FileCursor *cursor, FileFact fact, const Type *type, const Batch *batch) {
    Arena *arena = batch->arena;
    const FileInfo *info = &cursor->current->info;
    if (fact == FILE_ROW_INDEX) {
        Vector *indexes = vector_new(arena, type, batch->row_count);
        for (uint32_t row = 0; row < batch->row_count; row++)
            ((uint64_t *)indexes->values)[row] = cursor->next_row + row;
        return indexes;
    }
    const Vector *value;
    if (fact <= FILE_NAME) {
        const char *uri = path_escaped_uri(arena, info->path);
        if (fact == FILE_PATH && path_is_local(info->path))
            uri = arena_printf(arena, "file:%s", uri + strlen("file://"));
        value = vector_of_bytes(arena, type, bytes_of(fact == FILE_NAME ? path_name(uri) : uri));
    } else {
        int64_t whole_millis = info->modified_nanos / 1000000 * 1000;
        value = vector_of_integer(arena, type,
                                  fact == FILE_SIZE        ? (int64_t)info->size_bytes
                                  : fact == FILE_MODIFIED  ? whole_millis
                                  : fact == FILE_PARTITION ? cursor->current->listed->partition
                                                           : 0);
    }
    return vector_constant(arena, value, 0, batch->row_count);
}

static FsStatus read_columns(const FileCursor *cursor, bool in_condition, Batch *batch, FsError *err) {
    const Partitions *partitions = &cursor->scan->request.source->partitions;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        ScanColumn column = cursor->scan->columns[i];
        if ((column.in_condition && cursor->tests_rows) != in_condition) continue;
        if (column.is_tested_only && !in_condition)
            batch->columns[i] =
                vector_constant(batch->arena, vector_new_nulls(batch->arena, cursor->scan->output.items[i]->type, 1), 0,
                                batch->row_count);
        else if (column.fact)
            batch->columns[i] = read_fact(cursor, column.fact, cursor->scan->output.items[i]->type, batch);
        else if (column.is_partition)
            batch->columns[i] = vector_constant(batch->arena, partitions->columns[column.index],
                                                cursor->current->listed->partition, batch->row_count);
        else if (cursor->format->read_column(cursor->reader, batch->arena, column.index, &batch->columns[i], err) !=
                 FS_OK)
            return fail_in_file(cursor->current->info.path, err);
    }
    return FS_OK;
}

static Batch *without_deleted(const FileCursor *cursor, Batch *batch) {
    DeletedRows deleted = cursor->current->deleted;
    if (cursor->next_row >= deleted.bit_count) return batch;
    uint32_t count = batch->row_count;
    uint8_t *is_kept = arena_array(batch->arena, uint8_t, count);
    for (uint64_t i = 0, row = cursor->next_row; i < count; i++, row++)
        is_kept[i] = row >= deleted.bit_count || !bitmap_get(deleted.bits, row);
    const uint32_t *rows = rows_where(batch->arena, is_kept, &count);
    return batch_select(batch, rows, count);
}

/* Leaves `*out` NULL if no row passes. */
static FsStatus read_batch(const FileCursor *cursor, Batch *batch, Batch **out, FsError *err) {
    const uint32_t *rows = NULL;
    Batch *live = without_deleted(cursor, batch);
    uint32_t count = live->row_count;
    if (count == 0) return FS_OK;
    if (cursor->tests_rows) {
        FS_TRY(read_columns(cursor, true, batch, err));
        FS_TRY(evaluator_select(cursor->evaluator, 0, live, &rows, &count, err));
        if (count == 0) return FS_OK;
    }
    FS_TRY(read_columns(cursor, false, batch, err));
    *out = batch_select(live, rows, count);
    return FS_OK;
}

static FsStatus next_batch(void *state, Arena *scratch, Batch **out, FsError *err) {
    FileCursor *cursor = state;
    *out = NULL;
    if (cursor->is_skipping) return FS_OK;
    const FileInfo *info = &cursor->current->info;
    ArenaMark mark = arena_mark(scratch);
    for (;; arena_rewind(scratch, mark)) {
        uint32_t row_count;
        if (cursor->format->next_rows(cursor->reader, scratch, &row_count, err) != FS_OK)
            return fail_or_skip(cursor, cursor->current, err);
        if (row_count == 0)
            return file_check_unchanged(&cursor->file, info, err) == FS_OK ? FS_OK : fail_in_file(info->path, err);
        if (read_batch(cursor, batch_new(scratch, row_count, cursor->scan->column_count), out, err) != FS_OK)
            return is_ignored(cursor->scan->request.source->ignored, err) ? FS_OK : FS_FAILED;
        cursor->next_row += row_count;
        if (*out) return FS_OK;
        FS_TRY(query_check_cancelled(cursor->scan->request.query, err));
    }
}

static const ScanOps file_scan_ops = {open_cursor, start_morsel, next_batch};

/* Keeps the files whose partition values meet a condition that reads nothing else. */
static FsStatus prune_partitions(Arena *arena, const FileScan *scan, const Expr *condition, DataFileList *files,
                                 FsError *err) {
    const Partitions *partitions = &scan->request.source->partitions;
    Evaluator *evaluator;
    FS_TRY(new_evaluator(arena, scan->request.query, condition, scan->output, &evaluator, err));
    bool *wanted = arena_new_array(arena, bool, partitions->count);
    for (uint32_t first = 0; first < partitions->count; first += BATCH_ROWS) {
        Batch *batch = batch_new(arena, FS_MIN((uint32_t)BATCH_ROWS, partitions->count - first), scan->column_count);
        for (uint32_t i = 0; i < scan->column_count; i++)
            if (scan->columns[i].is_partition)
                batch->columns[i] =
                    vector_slice(arena, partitions->columns[scan->columns[i].index], first, batch->row_count);
        const uint32_t *rows;
        uint32_t count;
        FS_TRY(evaluator_select(evaluator, 0, batch, &rows, &count, err));
        for (uint32_t i = 0; i < count; i++) wanted[first + (rows ? rows[i] : i)] = true;
    }
    DataFileList kept = {0};
    LIST_EACH (file, *files) {
        if (wanted[file->partition]) list_push(arena, &kept, *file);
    }
    *files = kept;
    return FS_OK;
}

/* Divides the columns and the condition between the partitions and the files. Returns the partitions' condition. */
static const Expr *divide_request(Arena *arena, const ScanRequest *request, FileScan *scan) {
    FileRequest *files = &scan->request;
    ExprList partition_columns = {0};
    for (uint32_t i = 0, field_count = files->source->source.schema->field_count; i < scan->column_count; i++) {
        if (request->fields.items[i] >= field_count) {
            scan->columns[i] = (ScanColumn){.fact = request->fields.items[i] - field_count};
            continue;
        }
        ColumnOrigin origin = files->source->origins[request->fields.items[i]];
        scan->columns[i] =
            (ScanColumn){origin.is_partition, .index = origin.is_partition ? origin.field : files->fields.count};
        if (!origin.is_partition) list_push(arena, &files->fields, origin.field);
        if (request->condition || request->hints.count > 0)
            list_push(arena, origin.is_partition ? &partition_columns : &files->columns, request->columns.items[i]);
    }
    ExprList conjuncts = {0}, on_partitions = {0}, on_rows = {0}, read = {0};
    expr_split_conjuncts(arena, request->condition, &conjuncts);
    LIST_EACH (conjunct, conjuncts) {
        bool per_partition = partition_columns.count > 0 && expr_reads_only(*conjunct, partition_columns);
        list_push(arena, per_partition ? &on_partitions : &on_rows, *conjunct);
        if (!per_partition) expr_collect_columns(arena, *conjunct, &read);
    }
    LIST_EACH (column, read) scan->columns[columns_find(request->columns, (*column)->id)].in_condition = true;
    LIST_EACH (column, request->tested_only)
        scan->columns[columns_find(request->columns, (*column)->id)].is_tested_only = true;
    files->row_condition = expr_conjunction(arena, on_rows);
    uint32_t tested_count = on_rows.count;
    on_rows = exprs_concatenate(arena, on_rows, (ExprList){0});
    LIST_EACH (hint, request->hints)
        list_push(arena, expr_reads_only(*hint, partition_columns) ? &on_partitions : &on_rows, *hint);
    files->condition = on_rows.count > tested_count ? expr_conjunction(arena, on_rows) : files->row_condition;
    return expr_conjunction(arena, on_partitions);
}

static uint64_t unit_position(const FileScan *scan, const FilePiece *piece) {
    return scan->request.source->source.numbers_rows ? piece->first_row - piece->begin : piece->begin;
}

static void keep_part(const FileScan *scan, ScanFile *file) {
    const FilePart *part = file->listed->part;
    uint32_t count = 0;
    LIST_EACH (piece, file->pieces)
        if (unit_position(scan, piece) >= part->first && unit_position(scan, piece) <= part->last)
            file->pieces.items[count++] = *piece;
    file->pieces.count = count;
    file->deleted = part->deleted;
}

static FsStatus split_file(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                           FsError *err) {
    const FileScan *scan = context;
    const FileLog *log = scan->request.source->log;
    ScanFile *own = &scan->files[index];
    own->info = file->info;
    if (log && file->info.size_bytes == 0) return read_fail(err, "It is empty, though the table's log lists it.");
    if (log) FS_TRY(log->find_deleted(arena, scratch, &scan->request, own->listed, &own->deleted, err));
    if (file->info.size_bytes == 0) return FS_OK; /* Spark skips these, whatever the format */
    if (own->listed->part) FS_TRY(file_check_unchanged(file, &own->listed->info, err));
    FS_TRY(scan->request.source->format->split(arena, scratch, &scan->request, file, &own->pieces, err));
    if (own->listed->part) keep_part(scan, own);
    return FS_OK;
}

static FsStatus number_morsels(Arena *arena, DataFileList files, FileScan *scan, FsError *err) {
    scan->files = arena_new_array(arena, ScanFile, files.count);
    for (uint32_t i = 0; i < files.count; i++) scan->files[i].listed = &files.items[i];
    FS_TRY(files_for_each(arena, scan->request.query, files, split_file, scan, err));
    LIST_OF(bool) continues = {0};
    for (uint32_t i = 0; i < files.count; i++) {
        scan->measures->files_read += scan->files[i].pieces.count > 0;
        LIST_EACH (piece, scan->files[i].pieces) {
            list_push(arena, &scan->morsels, (Morsel){&scan->files[i], piece});
            list_push(arena, &continues, piece->continues_previous);
            scan->scan.row_count += piece->estimated_rows;
        }
    }
    scan->scan.morsel_count = scan->morsels.count;
    scan->scan.continues_previous = continues.items;
    return arena_check(arena, err);
}

FsStatus source_scan(Arena *arena, const QueryContext *query, const Source *source, const ScanRequest *request,
                     Scan **out, FsError *err) {
    const FileSource *listed = (const FileSource *)source;
    if (listed->request.table && listed->table_changes != tables_change_count())
        FS_TRY(source_reopen(arena, query, source, &source, err));
    FileScan *scan = arena_new(arena, FileScan);
    *scan = (FileScan){.scan.ops = &file_scan_ops,
                       .request = {.query = query, .source = (const FileSource *)source, .cache = request->cache},
                       .output = request->columns,
                       .columns = arena_array(arena, ScanColumn, request->fields.count),
                       .column_count = request->fields.count,
                       .measures = request->measures ? request->measures : arena_new(arena, Measures)};
    DataFileList files = scan->request.source->files;
    if (request->cache) {
        files.items = arena_copy(arena, files.items, files.count * sizeof(DataFile));
        page_cache_hold_files(request->cache, query, files);
    }
    scan->request.bytes_cached = &scan->measures->bytes_cached;
    scan->measures->file_count += files.count;
    scan->measures->byte_count += scan->request.source->total_bytes;
    const Expr *partition_condition = divide_request(arena, request, scan);
    if (partition_condition) FS_TRY(prune_partitions(arena, scan, partition_condition, &files, err));
    const FileLog *log = scan->request.source->log;
    if (log && scan->request.condition) FS_TRY(log->skip_files(&scan->request, &files, arena, err));
    *out = &scan->scan;
    return number_morsels(arena, files, scan, err);
}

ScanUnitList scan_units(Arena *arena, const Scan *base, const Source **source) {
    const FileScan *scan = (const FileScan *)base;
    ScanUnitList units = {0};
    UInt128 file_rows = 0;
    *source = &scan->request.source->source;
    LIST_EACH (morsel, scan->morsels) {
        const ScanFile *file = morsel->file;
        if (morsel->piece == file->pieces.items) {
            file_rows = 1;
            LIST_EACH (piece, file->pieces) file_rows += piece->estimated_rows;
        }
        if (!morsel->piece->continues_previous)
            list_push(arena, &units,
                      (ScanUnit){file->listed, &file->info, file->deleted, unit_position(scan, morsel->piece)});
        ScanUnit *unit = &units.items[units.count - 1];
        unit->size_bytes += (uint64_t)((UInt128)file->info.size_bytes * morsel->piece->estimated_rows / file_rows);
        unit->morsel_count++;
    }
    return units;
}
