/* OPTIMIZE: joins small files, and may order rows along a Z curve so that each file has a narrow range of several
 * columns. */
#include "session/delta_transaction.h"

enum { DEFAULT_FILE_BYTES = 256 << 20, SORTED_PARTITIONS_BYTES = 64 << 20 };

typedef struct Optimizer {
    Transaction *transaction;
    Arena *arena;
    DeltaSource all;
    ExprList z_order; /* unresolved */
    uint64_t max_file_bytes, min_file_bytes;
    DeltaFileList pending; /* whole bins, of which the next query takes all */
    uint64_t pending_bytes;
    json_int_t considered_count, partition_count, bin_count, query_count;
} Optimizer;

static FsStatus size_setting(const Transaction *transaction, const char *name, uint64_t *size_bytes) {
    const char *text = delta_setting(transaction->statement, name);
    int64_t value;
    if (!text) return FS_OK;
    if (!byte_size_parse(bytes_of(text), &value) || value <= 0)
        return fail_requirement(transaction->err, "`spark.databricks.delta.%s` must be a size, not '%s'.", name, text);
    *size_bytes = (uint64_t)value;
    return FS_OK;
}

/* The first column that it reads and that is, or is not, a partition column; or NULL. */
static const char *find_read(const Transaction *transaction, const Plan *scan, const Expr *expr, bool is_partition) {
    ExprList columns = {0};
    expr_collect_columns(transaction->arena, expr, &columns);
    LIST_EACH (column, columns)
        if (metadata_is_partition(&transaction->metadata, (uint32_t)columns_find(scan->output, (*column)->id)) ==
            is_partition)
            return (*column)->name;
    return NULL;
}

static FsStatus find_z_order(Optimizer *optimizer, const DeltaCommand *command) {
    const Transaction *transaction = optimizer->transaction;
    const Plan *scan = scan_of(transaction, &optimizer->all);
    LIST_EACH (parts, command->columns) {
        Expr *name = expr_new(optimizer->arena, EXPR_NAME);
        const Expr *column;
        name->parts = *parts;
        if (resolve_over(transaction, scan, name, &column) != FS_OK) {
            if (!error_is_fatal(transaction->err))
                error_wrap(transaction->err, "DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST", "Cannot Z-order by it.");
            return FS_FAILED;
        }
        const char *partition = find_read(transaction, scan, column, true);
        if (partition)
            return fs_fail(transaction->err, "DELTA_ZORDERING_ON_PARTITION_COLUMN",
                           "%s is a partition column. Z-Ordering can only be performed on data columns.", partition);
        list_push(optimizer->arena, &optimizer->z_order, name);
    }
    return FS_OK;
}

static FsStatus choose_files(const Optimizer *optimizer, const Expr *condition, bool *is_chosen) {
    const Transaction *transaction = optimizer->transaction;
    Arena *arena = optimizer->arena;
    memset(is_chosen, !condition, optimizer->all.entries.count);
    if (!condition) return FS_OK;
    const Plan *plan = scan_of(transaction, &optimizer->all);
    const Expr *resolved;
    BatchList batches;
    FS_TRY(resolve_over(transaction, plan, condition, &resolved));
    const char *other = find_read(transaction, plan, resolved, false);
    if (other)
        return fs_fail(transaction->err, "DELTA_NON_PARTITION_COLUMN_REFERENCE",
                       "Predicate references non-partition column '%s'.", other);
    Plan *numbered =
        select_of(transaction->statement, ARGS(syntax_alias(arena, no_argument_call(arena, "_file_partition"), "file")),
                  filtered(arena, plan_resolved(arena, plan), condition));
    FS_TRY(resolve_plan(transaction, plan_new(arena, PLAN_DEDUPLICATE, numbered), &plan));
    FS_TRY(collect_plan(transaction, plan, &batches));
    LIST_EACH (batch, batches)
        for (uint32_t row = 0; row < (*batch)->row_count; row++)
            is_chosen[vector_integer_at((*batch)->columns[0], row)] = true;
    return FS_OK;
}

/* Ranks rather than values are interleaved, so that any type and any skew give even cells. */
static Plan *in_z_order(const Optimizer *optimizer, Plan *rows) {
    Arena *arena = optimizer->arena;
    ExprList partitions = {0}, ranks = {0};
    LIST_EACH (name, optimizer->transaction->metadata.partition_names)
        list_push(arena, &partitions, syntax_name(arena, *name));
    const Expr *position = optimizer->z_order.items[0];
    if (optimizer->z_order.count > 1) {
        LIST_EACH (column, optimizer->z_order) {
            Expr *rank = syntax_node(arena, EXPR_OVER, ARGS(no_argument_call(arena, "percent_rank")));
            rank->over = arena_copy(arena, &(WindowSpec){partitions, exprs_of(arena, syntax_ascending(arena, *column))},
                                    sizeof(WindowSpec));
            list_push(arena, &ranks, rank);
        }
        rows =
            with_columns(arena, rows, ARGS(syntax_alias(arena, syntax_call(arena, "_z_position", ranks), "__delta_z")));
        position = syntax_name(arena, "__delta_z");
    }
    Plan *sort = plan_new(arena, PLAN_SORT, rows);
    LIST_EACH (partition, partitions) list_push(arena, &sort->exprs, syntax_ascending(arena, *partition));
    list_push(arena, &sort->exprs, syntax_ascending(arena, position));
    return sort;
}

static FsStatus rewrite_pending(Optimizer *optimizer) {
    Transaction *transaction = optimizer->transaction;
    Arena *arena = optimizer->arena;
    if (optimizer->pending.count == 0) return FS_OK;
    DeltaSource *source = arena_new(arena, DeltaSource);
    FS_TRY(point_source(transaction, optimizer->pending, source));
    const Plan *rows = scan_of(transaction, source);
    transaction->options = (OptionList){0};
    if (optimizer->z_order.count > 0) {
        uint64_t file_count = optimizer->pending_bytes / optimizer->max_file_bytes;
        if (file_count > 1)
            list_push(
                arena, &transaction->options,
                (Option){"maxRecordsPerFile",
                         arena_printf(arena, "%llu",
                                      (unsigned long long)(source->files.source.estimated_rows / file_count + 1))});
        FS_TRY(resolve_plan(transaction, in_z_order(optimizer, plan_resolved(arena, rows)), &rows));
    }
    FS_TRY(transaction_write(transaction, rows, NULL));
    LIST_EACH (file, optimizer->pending) list_push(arena, &transaction->removed, *file);
    optimizer->pending = (DeltaFileList){0};
    optimizer->pending_bytes = 0;
    optimizer->query_count++;
    return FS_OK;
}

/* Small bins of different partitions share a query. */
static FsStatus add_bin(Optimizer *optimizer, DeltaFileList bin, bool follows_own_partition) {
    uint64_t size_bytes = delta_files_size(bin);
    if (follows_own_partition ||
        optimizer->pending_bytes + size_bytes > FS_MIN(optimizer->max_file_bytes, (uint64_t)SORTED_PARTITIONS_BYTES))
        FS_TRY(rewrite_pending(optimizer));
    LIST_EACH (file, bin) list_push(optimizer->arena, &optimizer->pending, *file);
    optimizer->pending_bytes += size_bytes;
    optimizer->bin_count++;
    return FS_OK;
}

static FsStatus optimize_partition(Optimizer *optimizer, const json_t *positions) {
    bool sorts = optimizer->z_order.count > 0;
    json_int_t bins_before = optimizer->bin_count;
    DeltaFileList bin = {0};
    uint64_t bin_bytes = 0;
    for (size_t i = 0, count = json_array_size(positions); i <= count; i++) {
        const DeltaFile *file =
            i < count ? &optimizer->all.entries.items[json_integer_value(json_array_get(positions, i))] : NULL;
        if (file && !sorts && file->info.size_bytes >= optimizer->min_file_bytes && !file->deleted.storage) continue;
        if (bin.count > 0 && (!file || (!sorts && bin_bytes + file->info.size_bytes > optimizer->max_file_bytes))) {
            if (sorts || bin.count > 1 || bin.items->deleted.storage)
                FS_TRY(add_bin(optimizer, bin, optimizer->bin_count > bins_before));
            bin_bytes = bin.count = 0;
        }
        if (file) list_push(optimizer->arena, &bin, *file);
        if (file) bin_bytes += file->info.size_bytes;
    }
    optimizer->partition_count += optimizer->bin_count > bins_before;
    return FS_OK;
}

static json_t *describe_sizes(DeltaFileList files) {
    json_int_t min = INT64_MAX, max = 0, total = (json_int_t)delta_files_size(files);
    LIST_EACH (file, files) {
        min = FS_MIN(min, (json_int_t)file->info.size_bytes);
        max = FS_MAX(max, (json_int_t)file->info.size_bytes);
    }
    return json_pack("{s:o?, s:o?, s:f, s:I, s:I}", "min", files.count ? json_integer(min) : NULL, "max",
                     files.count ? json_integer(max) : NULL, "avg", (double)total / FS_MAX(files.count, 1),
                     "totalFiles", (json_int_t)files.count, "totalSize", total);
}

#define SIZES "struct<min long, max long, avg double, totalFiles long, totalSize long>"

static FsStatus answer(const Optimizer *optimizer) {
    static const char columns[] =
        "path string, metrics struct<numFilesAdded long, numFilesRemoved long, filesAdded " SIZES
        ", filesRemoved " SIZES
        ", partitionsOptimized long, numBins long, numBatches long, totalConsideredFiles long, totalFilesSkipped long, "
        "startTimeMs long, endTimeMs long>";
    const Transaction *transaction = optimizer->transaction;
    json_int_t removed_count = transaction->removed.count;
    return answer_json(
        transaction->statement, columns,
        json_pack("[{s:s, s:{s:I, s:I, s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I}}]", "path",
                  path_uri(optimizer->arena, transaction->snapshot->path), "metrics", "numFilesAdded",
                  (json_int_t)transaction->added.count, "numFilesRemoved", removed_count, "filesAdded",
                  describe_sizes(transaction->added), "filesRemoved", describe_sizes(transaction->removed),
                  "partitionsOptimized", optimizer->partition_count, "numBins", optimizer->bin_count, "numBatches",
                  optimizer->query_count, "totalConsideredFiles", optimizer->considered_count, "totalFilesSkipped",
                  optimizer->considered_count - removed_count, "startTimeMs",
                  (json_int_t)(transaction->query->start_micros / 1000), "endTimeMs", (json_int_t)now_millis()));
}

FsStatus run_optimize(Transaction *transaction, const DeltaCommand *command) {
    Arena *arena = transaction->arena;
    DeltaFileList files = transaction->snapshot->files;
    Optimizer optimizer = {transaction, arena, .max_file_bytes = DEFAULT_FILE_BYTES,
                           .min_file_bytes = DEFAULT_FILE_BYTES};
    bool *is_chosen = arena_array(arena, bool, files.count);
    FS_TRY(size_setting(transaction, "optimize.maxFileSize", &optimizer.max_file_bytes));
    FS_TRY(size_setting(transaction, "optimize.minFileSize", &optimizer.min_file_bytes));
    FS_TRY(point_source(transaction, files, &optimizer.all));
    FS_TRY(find_z_order(&optimizer, command));
    FS_TRY(choose_files(&optimizer, command->condition, is_chosen));
    json_t *partitions = json_keep(arena, json_object()), *positions, *names = json_keep(arena, json_array());
    for (uint32_t i = files.count; i-- > 0;) { /* oldest first */
        if (!is_chosen[i]) continue;
        const char *key = partition_key(arena, &optimizer.all, i);
        if (!json_object_get(partitions, key)) json_object_set_new_nocheck(partitions, key, json_array());
        json_array_append_new(json_object_get(partitions, key), json_integer(i));
        optimizer.considered_count++;
    }
    const char *key;
    json_object_foreach(partitions, key, positions) FS_TRY(optimize_partition(&optimizer, positions));
    FS_TRY(rewrite_pending(&optimizer));

    transaction->operation = "OPTIMIZE";
    transaction->only_rearranges = true;
    LIST_EACH (parts, command->columns) json_array_append_new(names, json_string(last_part(*parts)));
    set_parameter(transaction, "predicate",
                  json_of_names((NameList){(const char **)&command->condition_text, command->condition != NULL}));
    set_parameter(transaction, "zOrderBy", json_incref(names));
    set_metric(transaction, "numAddedFiles", transaction->added.count);
    set_metric(transaction, "numRemovedFiles", transaction->removed.count);
    set_metric(transaction, "numAddedBytes", delta_files_size(transaction->added));
    set_metric(transaction, "numRemovedBytes", delta_files_size(transaction->removed));
    FS_TRY(transaction_commit(transaction));
    return answer(&optimizer);
}
