/* Percentiles of moving frames in O(log n) each, from a wavelet matrix (Claude, Navarro and Ordóñez, 2015).
 *
 * Each value is replaced by its rank among all values. A level holds one bit of each rank, highest first, and then
 * moves the ranks with a 0 in front of those with a 1. A range on one level is therefore two ranges on the next, and
 * counting its zeros tells in which of them the k-th least lies. */
#include "exec/window_rows.h"
#include "functions/percentiles.h"

typedef struct BitBlock {
    uint32_t bits, ones_before;
} BitBlock;

typedef struct RankMatrix {
    BitBlock *levels[32];
    uint32_t zero_counts[32];
    int level_count;
    const double *values;
    uint32_t *by_rank; /* places in `values` */
} RankMatrix;

static FS_ALWAYS_INLINE uint32_t ones_before(const BitBlock *level, uint32_t place) {
    BitBlock block = level[place / 32];
    return block.ones_before + (uint32_t)__builtin_popcount(block.bits & ((UINT32_C(1) << place % 32) - 1));
}

FS_KERNEL(double, find_least, (const RankMatrix *matrix, Extent range, uint32_t k), (matrix, range, k)) {
    uint32_t rank = 0;
    for (int bit = matrix->level_count - 1; bit >= 0; bit--) {
        Extent ones = {ones_before(matrix->levels[bit], range.first), ones_before(matrix->levels[bit], range.end)};
        uint32_t zeros = range.end - range.first - (ones.end - ones.first), skipped = matrix->zero_counts[bit];
        bool is_one = k >= zeros;
        range = is_one ? (Extent){skipped + ones.first, skipped + ones.end}
                       : (Extent){range.first - ones.first, range.end - ones.end};
        k -= is_one ? zeros : 0;
        rank |= (uint32_t)is_one << bit;
    }
    return matrix->values[matrix->by_rank[rank]];
}

/* Returns the number of zeros. `spare` has room for `count`. */
static uint32_t fill_level(BitBlock *level, int bit, uint32_t *ranks, uint32_t *spare, uint32_t count) {
    uint32_t zeros = 0, ones = 0;
    for (uint32_t first = 0; first <= count; first += 32) {
        BitBlock block = {0, ones};
        for (uint32_t place = first; place < FS_MIN(first + 32, count); place++) {
            uint32_t rank = ranks[place], is_one = rank >> bit & 1;
            block.bits |= is_one << place % 32;
            ranks[zeros] = spare[ones] = rank;
            zeros += !is_one;
            ones += is_one;
        }
        level[first / 32] = block;
    }
    memcpy(ranks + zeros, spare, ones * sizeof(*ranks));
    return zeros;
}

FsStatus window_percentiles_prepare(WindowCall *call, FsError *err) {
    const QueryContext *query = call->rows->execution->query;
    Arena *arena = call->rows->sorted.arena;
    FS_TRY(window_list_values(call, err));
    uint32_t count = call->values.count, *ranks;
    RankMatrix *matrix = call->matrix = arena_new(arena, RankMatrix);
    matrix->values = values_as_doubles(arena, call->listed);
    FS_TRY(sort_order(query, arena, &(SortColumn){call->listed}, 1, count, &matrix->by_rank, err));
    FS_TRY(arena_try_alloc(arena, 2 * sizeof(*ranks) * count, &ranks, err));
    for (uint32_t rank = 0; rank < count; rank++) ranks[matrix->by_rank[rank]] = rank;
    matrix->level_count = __builtin_ctzll(next_power_of_two(count));
    for (int bit = matrix->level_count - 1; bit >= 0; bit--) {
        FS_TRY(query_check_cancelled(query, err));
        FS_TRY(arena_try_alloc(arena, (count / 32 + 1) * sizeof(BitBlock), &matrix->levels[bit], err));
        matrix->zero_counts[bit] = fill_level(matrix->levels[bit], bit, ranks, ranks + count, count);
    }
    arena_release(arena, ranks, 2 * sizeof(*ranks) * count);
    return FS_OK;
}

FsStatus window_percentiles_compute(const WindowCall *call, Arena *arena, Extent positions, const Vector **out,
                                    FsError *err) {
    uint32_t count = positions.end - positions.first;
    const Extent *frames = window_frames(call, arena, &call->rows->every_row, positions.first, count);
    PercentileWriter writer;
    FS_TRY(percentile_writer_start(arena, call->function, count, &writer, err));
    for (uint32_t row = 0; row < count; row++) {
        Extent values = values_within(call, frames[row]);
        uint32_t total = values.end - values.first;
        if (total > 0) percentile_writer_rank(&writer, total);
        for (uint32_t i = 0; total > 0 && i < 2 * writer.wanted->count; i++)
            writer.found[i] = i > 0 && writer.ranks[i] == writer.ranks[i - 1]
                                  ? writer.found[i - 1]
                                  : find_least(call->matrix, values, (uint32_t)writer.ranks[i]);
        percentile_writer_put(&writer, row, total);
    }
    *out = writer.result;
    return FS_OK;
}
