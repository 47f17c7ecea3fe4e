#include "exec/join_range.h"

#include "data/move.h"
#include "exec/sort_order.h"

enum { FAN_BITS = 2, FAN = 1 << FAN_BITS, MAX_LEVELS = 32 / FAN_BITS + 1 };

struct RangeIndex {
    uint64_t *lows;              /* for each entry of the table */
    uint64_t *highs[MAX_LEVELS]; /* the same at level 0; above it, the highest of each FAN below */
    uint32_t level_count;
};

/* A null gets the word by which it overlaps least. */
static void to_words(const Vector *values, bool is_low, uint64_t *words) {
    sort_leading_words((SortColumn){values, .nulls_first = !is_low}, words);
}

static FsStatus words_by_entry(Arena *arena, const JoinTable *table, const Vector *values, bool is_low, uint64_t **out,
                               FsError *err) {
    uint64_t *by_row;
    size_t size = values->length * sizeof(uint64_t);
    FS_TRY(arena_try_alloc(arena, size, out, err));
    FS_TRY(arena_try_alloc(arena, size, &by_row, err));
    to_words(values, is_low, by_row);
    values_gather(*out, by_row, sizeof(uint64_t), table->rows, table->starts[table->bucket_count]);
    arena_release(arena, by_row, size);
    return FS_OK;
}

static FsStatus sort_buckets(const QueryContext *query, Arena *temporary, JoinTable *table, const Vector *low,
                             FsError *err) {
    uint32_t count = table->starts[table->bucket_count], *order;
    Vector *buckets = vector_new(temporary, &type_int, count);
    for (uint32_t bucket = 0; bucket < table->bucket_count; bucket++)
        for (uint32_t entry = table->starts[bucket]; entry < table->starts[bucket + 1]; entry++)
            ((uint32_t *)buckets->values)[entry] = bucket;
    SortColumn columns[] = {{buckets}, {vector_take(temporary, low, table->rows, count)}};
    FS_TRY(sort_order(query, temporary, columns, FS_COUNT_OF(columns), count, &order, err));
    uint32_t *arrays[] = {table->rows, table->tags};
    for (size_t i = 0; i < FS_COUNT_OF(arrays) && arrays[i]; i++) {
        memcpy(buckets->values, arrays[i], count * sizeof(uint32_t));
        values_gather(arrays[i], buckets->values, sizeof(uint32_t), order, count);
    }
    return arena_check(temporary, err);
}

FsStatus range_index_build(const QueryContext *query, Arena *arena, JoinTable *table, const Vector *low,
                           const Vector *high, const RangeIndex **out, FsError *err) {
    RangeIndex *index = arena_new(arena, RangeIndex);
    *out = index;
    if (low) {
        Arena *temporary = arena_child(arena);
        FS_TRY(sort_buckets(query, temporary, table, low, err));
        arena_free(temporary);
        FS_TRY(words_by_entry(arena, table, low, true, &index->lows, err));
    }
    if (!high) return FS_OK;
    FS_TRY(words_by_entry(arena, table, high, false, &index->highs[index->level_count++], err));
    for (size_t count = table->starts[table->bucket_count]; count > FAN; count = (count + FAN - 1) / FAN) {
        const uint64_t *below = index->highs[index->level_count - 1];
        uint64_t *level = index->highs[index->level_count++] = arena_new_array(arena, uint64_t, count / FAN + 1);
        for (size_t i = 0; i < count; i++) level[i / FAN] = FS_MAX(level[i / FAN], below[i]);
    }
    return arena_check(arena, err);
}

const uint64_t *range_probe_start(const RangeIndex *index, JoinProbe *probe, Arena *scratch, const Vector *low,
                                  const Vector *high) {
    uint64_t *words = arena_array(scratch, uint64_t, (low ? low : high)->length);
    if (high) to_words(high, false, words);
    uint32_t kept = 0;
    for (uint32_t position = 0; high && position < probe->count; position++) {
        uint32_t row = probe->rows[position], first = probe->next[position];
        uint32_t end = first + words_below(index->lows + first, probe->end[position] - first, words[row], true);
        probe->rows[kept] = row;
        probe->next[kept] = first;
        probe->end[kept] = end;
        kept += first < end;
    }
    if (high) probe->count = kept;
    if (low) to_words(low, true, words);
    return low ? words : NULL;
}

/* The first entry from `entry` on whose high end reaches `low`; or else `end`. */
static uint32_t seek(const RangeIndex *index, uint32_t entry, uint32_t end, uint64_t low) {
    size_t node = entry;
    for (uint32_t level = 0; node << (FAN_BITS * level) < end;) {
        while (node % FAN == 0 && level + 1 < index->level_count && index->highs[level + 1][node / FAN] < low) {
            node /= FAN;
            level++;
        }
        if (index->highs[level][node] < low) {
            node++;
        } else if (level > 0) {
            node *= FAN;
            level--;
        } else {
            return (uint32_t)node;
        }
    }
    return end;
}

JoinPairs range_probe_next(const RangeIndex *index, JoinProbe *probe, const uint64_t *lows, Arena *scratch) {
    JoinPairs pairs = {arena_array(scratch, uint32_t, BATCH_ROWS), arena_array(scratch, uint32_t, BATCH_ROWS)};
    while (pairs.count < BATCH_ROWS && !join_probe_done(probe)) {
        uint32_t position = probe->position, row = probe->rows[position], end = probe->end[position];
        uint32_t entry = seek(index, probe->next[position], end, lows[row]);
        if (entry < end) {
            pairs.probe_rows[pairs.count] = row;
            pairs.build_rows[pairs.count++] = probe->table->rows[entry];
        }
        probe->next[position] = entry + 1;
        probe->position += entry + 1 >= end;
    }
    return join_probe_confirm(probe, scratch, pairs);
}
