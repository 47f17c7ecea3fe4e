#include "exec/repartition.h"

#include "data/compare.h"
#include "exec/parts.h"
#include "exec/sort.h"
#include "exec/sources.h"
#include "functions/random.h"
#include "functions/spark_row.h"

/* About what Spark merges small partitions up to. */
enum { MERGED_ROWS = 8 * MORSEL_ROWS };

static uint32_t leading_key(const SortedRows *sorted, uint32_t row) {
    return ((const uint32_t *)sorted->keys[0].values->values)[row];
}

/* As java.util.Random has it. */
static uint32_t random_below(Random *random, uint32_t bound) {
    uint32_t bits = random_bits(random, 31);
    if ((bound & (bound - 1)) == 0) return (uint32_t)((uint64_t)bound * bits >> 31);
    while (bits - bits % bound + (bound - 1) > INT32_MAX) bits = random_bits(random, 31);
    return bits % bound;
}

/* Each input partition deals out its rows in the order of their hashes, from a place that depends on its number. */
static FsStatus deal_in_turn(const QueryContext *query, SortedRows *sorted, uint32_t column_count, uint32_t count,
                             uint32_t *partitions, FsError *err) {
    Vector *hashes = vector_new(sorted->arena, &type_int, sorted->count);
    TextBuffer scratch = text_make(sorted->arena);
    for (uint32_t row = 0; row < sorted->count; row++) {
        if (row % BATCH_ROWS == 0) FS_TRY(query_check_cancelled(query, err));
        ((uint32_t *)hashes->values)[row] = spark_row_hash(&scratch, sorted->rows->columns, column_count, row);
    }
    FS_TRY(sort_order(query, sorted->arena, (SortColumn[]){sorted->keys[0], {hashes}}, 2, sorted->count, &sorted->order,
                      err));
    for (uint32_t i = 0, source = UINT32_MAX, turn = 0; i < sorted->count; i++) {
        uint32_t row = sorted->order[i];
        if (source != leading_key(sorted, row)) {
            Random random = random_from_seed(source = leading_key(sorted, row));
            turn = random_below(&random, count);
        }
        partitions[row] = turn = (turn + 1) % count;
    }
    return FS_OK;
}

static bool keys_equal(const SortedRows *sorted, uint32_t key_count, uint32_t a, uint32_t b) {
    for (uint32_t i = 0; i < key_count; i++)
        if (!value_equal(sorted->keys[i].values, a, sorted->keys[i].values, b)) return false;
    return true;
}

/* A partition ends with the key at which the rows so far reach their share. Spark does this with a sample, which is all
 * the rows of a small input. Returns the number of partitions. */
static uint32_t cut_ranges(SortedRows *sorted, uint32_t key_count, uint32_t count, uint32_t *partitions) {
    count = FS_MAX(FS_MIN(count, sorted->count), 1);
    double share = (double)sorted->count / count, target = share;
    uint32_t bound_count = 0, bound = 0;
    for (uint32_t i = 0; i < sorted->count; i++) {
        uint32_t row = sorted->order[i];
        bool is_bound = bound_count > 0 && keys_equal(sorted, key_count, bound, row);
        partitions[row] = bound_count - is_bound;
        if (is_bound || i + 1 < target || bound_count + 1 == count) continue;
        bound = row;
        bound_count++;
        target += share;
    }
    for (uint32_t row = 0; row < sorted->count; row++) sorted->order[row] = row;
    return bound_count + 1;
}

/* Groups the rows by partition, and keeps `sorted->order` within each. */
static Scan *scan_grouped(const SortedRows *sorted, const uint32_t *partitions, uint32_t count, bool is_merged) {
    uint32_t *starts = arena_new_array(sorted->arena, uint32_t, (size_t)count + 2);
    uint32_t *rows = arena_array(sorted->arena, uint32_t, sorted->count);
    for (uint32_t row = 0; row < sorted->count; row++) starts[partitions[row] + 2]++;
    for (uint32_t i = 0; i < count; i++) starts[i + 2] += starts[i + 1];
    for (uint32_t i = 0; i < sorted->count; i++) rows[starts[partitions[sorted->order[i]] + 1]++] = sorted->order[i];
    uint32_t merged_count = 0;
    for (uint32_t i = 1; is_merged && i <= count; i++)
        if (i == count || (starts[i] - starts[merged_count] >= MERGED_ROWS && starts[i] < sorted->count))
            starts[++merged_count] = starts[i];
    return scan_partitions(sorted->arena, sorted->rows, rows, starts, is_merged ? merged_count : count);
}

static FsStatus divide_in_memory(Execution *execution, const Plan *plan, SortedRows *sorted, const Routing *routing,
                                 Stream **out, FsError *err) {
    uint32_t count = routing->count;
    PartitionMethod method = plan->partitions.method;
    uint32_t *partitions = arena_array(sorted->arena, uint32_t, sorted->count);
    if (method == PARTITION_BY_RANGE)
        count = cut_ranges(sorted, plan->exprs.count, count, partitions);
    else if (method == PARTITION_IN_TURN)
        FS_TRY(deal_in_turn(execution->query, sorted, plan->output.count, count, partitions, err));
    for (uint32_t row = 0; method >= PARTITION_BY_ID && row < sorted->count; row++)
        partitions[row] =
            method == PARTITION_BY_ID
                ? leading_key(sorted, row)
                : coalesced_partition(leading_key(sorted, row) - routing->first_number, routing->number_count, count);
    *out = stream_new(execution, scan_grouped(sorted, partitions, count, plan->partitions.is_merged), sorted->columns,
                      sorted->arena);
    return arena_check(sorted->arena, err);
}

typedef struct SpilledPartitions {
    BucketList buckets;
    ExprList columns, keys;
} SpilledPartitions;

static FsStatus open_sorted_partition(void *context, Execution *inner, uint32_t part, Stream **out, FsError *err) {
    const SpilledPartitions *spilled = context;
    *out = stream_new(inner, scan_bucket(inner->arena, &spilled->buckets.items[part]), spilled->columns, NULL);
    return stream_sort(*out, &(SortRequest){spilled->columns, spilled->keys, spilled->keys.count}, out, err);
}

/* Partitions too large for memory are never merged. */
static FsStatus divide_on_disk(Execution *execution, const Plan *plan, Routing by, const SortedRows *layout,
                               BucketList buckets, uint32_t count, Stream **out, FsError *err) {
    Arena *arena = layout->arena;
    if (plan->partitions.method == PARTITION_BY_RANGE) {
        by.count = count;
        by.parts_hot_keys = false;
        FS_TRY(bucket_divide(execution, arena, buckets.items, &by, &buckets, err));
    }
    if (plan->partitions.method == PARTITION_BY_RANGE || plan->exprs.count == 1) {
        *out = stream_new(execution, scan_buckets(arena, buckets, true), layout->columns, arena);
        return FS_OK;
    }
    SpilledPartitions *spilled = arena_new(arena, SpilledPartitions);
    *spilled = (SpilledPartitions){buckets, layout->columns, {by.sort_keys.items + 1, by.sort_keys.count - 1}};
    *out = stream_of_parts(execution, buckets, open_sorted_partition, spilled, layout->columns, arena);
    return FS_OK;
}

FsStatus repartition_run(Stream *input, const Plan *plan, Stream **out, FsError *err) {
    static const RouteMethod routes[] = {[PARTITION_BY_RANGE] = ROUTE_TOGETHER,
                                         [PARTITION_IN_TURN] = ROUTE_IN_TURN,
                                         [PARTITION_BY_ID] = ROUTE_BY_NUMBER,
                                         [PARTITION_COALESCE] = ROUTE_BY_NUMBER};
    Execution *execution = input->execution;
    PartitionMethod method = plan->partitions.method;
    uint32_t old_count = FS_MAX(stream_morsel_count(input), 1), count = (uint32_t)plan->partitions.count;
    if (method == PARTITION_COALESCE && (count == 0 || count >= old_count)) count = old_count;
    *out = input;
    if (method == PARTITION_COALESCE && count == old_count && plan->exprs.count == 1) return FS_OK;

    Routing by = stream_prepare_sort(input, plan->output, plan->exprs), routing = by;
    routing.method = routes[method];
    routing.count = count;
    routing.number_count = method == PARTITION_COALESCE ? old_count : count;
    routing.first_number = method == PARTITION_COALESCE ? stream_first_partition(input) : 0;
    SortedRows sorted = {arena_child(execution->arena), .columns = input->columns};
    Materialized all;
    FS_TRY(stream_materialize(input, sorted.arena, &routing, false, &all, err));
    if ((sorted.rows = all.rows)) FS_TRY(sort_rows(execution->query, &by, &sorted, err));
    FS_TRY(all.rows ? divide_in_memory(execution, plan, &sorted, &routing, out, err)
                    : divide_on_disk(execution, plan, by, &sorted, all.buckets, count, out, err));
    (*out)->first_partition = routing.first_number;
    return FS_OK;
}
