#include "exec/join_table.h"

#include "data/compare.h"
#include "exec/join_unique.h"
#include "exec/partition.h"

enum {
    DIRECT_BUCKETS_A_ROW = 8,
    ALWAYS_DIRECT_BUCKETS = 1 << 16,
    PREFETCH_ROWS = 24,
    ROWS_A_PARTITION = 1 << 14,
    PROBES_A_BUCKET = 2,
    MAX_PAID_BUCKETS = 1 << 21,
    CACHED_BUCKETS = 1 << 16,
    UNCACHED_ROWS = 1 << 22
};

/* Finds each row's bucket and, unless the table is direct, its tag. */
static void locate(const JoinTable *table, Arena *scratch, const Vector *const *keys, uint32_t count,
                   uint32_t *restrict buckets, uint32_t *restrict tags) {
    uint32_t none = table->bucket_count;
    if (table->is_direct) {
        const Vector *key = vector_flatten(scratch, keys[0]);
        for (uint32_t row = 0; row < count; row++) {
            uint64_t offset = (uint64_t)integer_load(key->type->layout, key->values, row) - (uint64_t)table->base;
            buckets[row] = offset < none ? (uint32_t)offset : none;
        }
    } else {
        uint64_t *hashes = arena_array(scratch, uint64_t, count);
        vectors_hash(scratch, keys, table->key_count, count, hashes);
        for (uint32_t row = 0; row < count; row++) {
            buckets[row] = (uint32_t)(hashes[row] >> 32) & (none - 1);
            tags[row] = (uint32_t)hashes[row];
        }
    }
    for (uint32_t i = 0; i < table->key_count; i++) {
        const uint64_t *validity = table->null_safe[i] ? NULL : vector_validity(scratch, keys[i]);
        for (uint32_t row = 0; validity && row < count; row++)
            buckets[row] = bitmap_get(validity, row) ? buckets[row] : none;
    }
}

typedef struct Build {
    JoinTable *table;
    MemoryBudget *budget;
    uint32_t *buckets, *tags, *order;
    uint8_t *partitions;
    uint32_t shift; /* from a bucket to its partition */
    uint32_t partition_starts[MAX_PARTITIONS + 1];
} Build;

static FsStatus locate_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    const Build *build = context;
    Arena scratch = arena_make(build->budget);
    const Vector **keys = arena_array(&scratch, const Vector *, build->table->key_count);
    for (uint32_t i = 0; i < build->table->key_count; i++)
        keys[i] = vector_slice(&scratch, build->table->keys[i], first, count);
    locate(build->table, &scratch, keys, count, build->buckets + first, build->tags ? build->tags + first : NULL);
    for (uint32_t row = first; row < first + count; row++)
        build->partitions[row] = (uint8_t)((uint64_t)build->buckets[row] >> build->shift);
    arena_free(&scratch);
    return FS_OK;
}

/* A counting sort of one partition's rows by bucket. */
static FsStatus fill_partition(void *context, size_t index, FsError *err) {
    const Build *build = context;
    const JoinTable *table = build->table;
    size_t first_bucket = index << build->shift;
    size_t end_bucket = FS_MIN((index + 1) << build->shift, (size_t)table->bucket_count + 1);
    uint32_t first = build->partition_starts[index], end = build->partition_starts[index + 1], *starts = table->starts;
    memset(starts + first_bucket, 0, (end_bucket - first_bucket) * sizeof(*starts));
    for (uint32_t i = first; i < end; i++) starts[build->buckets[build->order[i]]]++;
    uint32_t position = first;
    for (size_t bucket = first_bucket; bucket < end_bucket; bucket++) starts[bucket] = position += starts[bucket];
    for (uint32_t i = end; i-- > first;) {
        uint32_t row = build->order[i], entry = --starts[build->buckets[row]];
        table->rows[entry] = row;
        if (table->tags) table->tags[entry] = build->tags[row];
    }
    return FS_OK;
}

static void choose_buckets(JoinTable *table, uint32_t row_count, uint64_t probe_rows) {
    /* In a table that no cache holds, a longer search costs little beside the miss, so it may be fuller. */
    uint64_t wanted = (uint64_t)row_count * (row_count > UNCACHED_ROWS ? 3 : 4) / 2;
    table->bucket_count = table->key_count ? (uint32_t)FS_MIN(next_power_of_two(FS_MAX(wanted, 2)), 1U << 31) : 1;
    /* Many probes pay for a sparser table, in which most of them end at the first step. */
    uint64_t paid_buckets = FS_MIN(probe_rows / PROBES_A_BUCKET, (uint64_t)MAX_PAID_BUCKETS);
    if (table->key_count && table->bucket_count * UINT64_C(4) <= FS_MIN(paid_buckets, (uint64_t)CACHED_BUCKETS))
        table->bucket_count *= 4;
    if (table->key_count != 1 || table->null_safe[0]) return;
    Bounds bounds = vector_bounds(table->keys[0]);
    Int128 span = (Int128)bounds.max - bounds.min + 1;
    if (!bounds.known || span > INT32_MAX ||
        span > FS_MAX((Int128)row_count * DIRECT_BUCKETS_A_ROW, FS_MAX(paid_buckets, (uint64_t)ALWAYS_DIRECT_BUCKETS)))
        return;
    table->is_direct = true;
    table->base = bounds.min;
    table->bucket_count = (uint32_t)span;
}

FsStatus join_table_build(const QueryContext *query, Arena *arena, const Vector *const *keys, const bool *null_safe,
                          uint32_t key_count, uint32_t row_count, uint64_t probe_rows, JoinTable **out, FsError *err) {
    JoinTable *table = *out = arena_new(arena, JoinTable);
    *table = (JoinTable){keys, null_safe, key_count};
    choose_buckets(table, row_count, FS_MIN(probe_rows, budget_free_bytes(query->budget) / 64));
    FS_TRY(unique_table_build(query, arena, table, row_count, err));
    if (table->is_unique) return FS_OK;
    Build build = {table, query->budget};
    uint64_t partition_limit = FS_MIN(row_count / ROWS_A_PARTITION + 1, MAX_PARTITIONS);
    while ((uint64_t)table->bucket_count >> build.shift >= partition_limit) build.shift++;

    Arena *temporary = arena_child(arena);
    size_t row_bytes = row_count * sizeof(uint32_t);
    FS_TRY(arena_try_alloc(arena, ((size_t)table->bucket_count + 2) * sizeof(uint32_t), &table->starts, err));
    FS_TRY(arena_try_alloc(arena, row_bytes, &table->rows, err));
    FS_TRY(arena_try_alloc(temporary, row_bytes, &build.buckets, err));
    FS_TRY(arena_try_alloc(temporary, row_bytes, &build.order, err));
    FS_TRY(arena_try_alloc(temporary, row_count, &build.partitions, err));
    if (!table->is_direct) {
        FS_TRY(arena_try_alloc(arena, row_bytes, &table->tags, err));
        FS_TRY(arena_try_alloc(temporary, row_bytes, &build.tags, err));
    }
    FS_TRY(rows_parallel_for(query, row_count, locate_chunk, &build, err));
    FS_TRY(rows_partition(query, build.partitions, row_count, build.order, build.partition_starts, err));
    FS_TRY(query_parallel_for(query, ((size_t)table->bucket_count >> build.shift) + 1, fill_partition, &build, err));
    table->starts[table->bucket_count + 1] = table->starts[table->bucket_count]; /* that bucket looks empty */
    arena_free(temporary);
    return FS_OK;
}

double join_table_matches_a_row(const JoinTable *table) {
    enum { SAMPLE_COUNT = 256 };
    if (table->is_unique) return 1;
    uint64_t row_count = table->starts[table->bucket_count], sum = 0, count = FS_MIN(row_count, SAMPLE_COUNT);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t entry = (uint32_t)(i * row_count / count), low = 0, high = table->bucket_count;
        while (high - low > 1)
            *(table->starts[low + (high - low) / 2] <= entry ? &low : &high) = low + (high - low) / 2;
        sum += table->starts[high] - table->starts[low];
    }
    return (double)sum / (double)FS_MAX(count, 1);
}

JoinProbe join_probe_start(const JoinTable *table, Arena *scratch, const Vector *const *keys, uint32_t row_count) {
    if (table->is_unique) {
        JoinPairs pairs = unique_table_probe(table, scratch, keys, row_count);
        return (JoinProbe){table, keys, pairs.probe_rows, pairs.build_rows, pairs.build_rows, .count = pairs.count};
    }
    uint32_t *restrict rows = arena_array(scratch, uint32_t, row_count);
    uint32_t *restrict next = arena_array(scratch, uint32_t, row_count);
    uint32_t *restrict end = arena_array(scratch, uint32_t, row_count);
    uint32_t *buckets = arena_array(scratch, uint32_t, row_count), count = 0;
    uint32_t *tags = table->tags ? arena_array(scratch, uint32_t, row_count) : NULL;
    locate(table, scratch, keys, row_count, buckets, tags);
    const uint32_t *starts = table->starts;
    for (uint32_t row = 0; row < row_count; row++) { /* no branch, so cache misses overlap */
        __builtin_prefetch(&starts[buckets[FS_MIN(row + PREFETCH_ROWS, row_count - 1)]]);
        uint32_t first = starts[buckets[row]], last = starts[buckets[row] + 1];
        rows[count] = row;
        next[count] = first;
        end[count] = last;
        count += first < last;
    }
    return (JoinProbe){table, keys, rows, next, end, tags, 0, count};
}

static FS_ALWAYS_INLINE uint32_t list_candidates(JoinProbe *probe, bool has_tags, uint32_t capacity,
                                                 uint32_t *restrict probe_rows, uint32_t *restrict build_rows) {
    const uint32_t *rows = probe->table->rows, *tags = probe->table->tags;
    uint32_t count = 0, position = probe->position;
    for (; position < probe->count; position++) {
        uint32_t row = probe->rows[position], entry = probe->next[position], end = probe->end[position];
        uint32_t later = probe->next[FS_MIN(position + PREFETCH_ROWS, probe->count - 1)];
        __builtin_prefetch(&rows[later]);
        if (has_tags) __builtin_prefetch(&tags[later]);
        do {
            if (FS_UNLIKELY(count == capacity)) {
                probe->next[position] = entry;
                probe->position = position;
                return count;
            }
            probe_rows[count] = row;
            build_rows[count] = rows[entry];
            count += !has_tags || tags[entry] == probe->tags[row];
        } while (++entry < end);
    }
    probe->position = position;
    return count;
}

static uint8_t *compare_keys(const JoinProbe *probe, Arena *scratch, JoinPairs pairs) {
    const JoinTable *table = probe->table;
    uint8_t *equal = memset(arena_alloc(scratch, pairs.count), 1, pairs.count);
    for (uint32_t i = 0; !table->is_direct && i < table->key_count; i++)
        vectors_match(scratch, probe->keys[i], pairs.probe_rows, table->keys[i], pairs.build_rows, pairs.count, equal);
    return equal;
}

/* Moves the position to its first candidate with the right tag. False if there is none. */
static FS_ALWAYS_INLINE bool seek_tag(JoinProbe *probe, uint32_t position) {
    const uint32_t *tags = probe->table->tags;
    uint32_t entry = probe->next[position], end = probe->end[position];
    while (tags && entry < end && tags[entry] != probe->tags[probe->rows[position]]) entry++;
    probe->next[position] = entry;
    return entry < end;
}

static void keep_position(JoinProbe *probe, uint32_t position, uint32_t place) {
    probe->rows[place] = probe->rows[position];
    probe->next[place] = probe->next[position];
    probe->end[place] = probe->end[position];
}

void join_probe_seek_matches(JoinProbe *probe, Arena *scratch) {
    for (bool has_wrong = !probe->table->is_direct && !probe->table->is_unique; has_wrong;) {
        JoinPairs pairs = {probe->rows, arena_array(scratch, uint32_t, probe->count)};
        for (uint32_t position = 0; position < probe->count; position++) {
            if (!seek_tag(probe, position)) continue;
            pairs.build_rows[pairs.count] = probe->table->rows[probe->next[position]];
            keep_position(probe, position, pairs.count++);
        }
        probe->count = pairs.count;
        const uint8_t *equal = compare_keys(probe, scratch, pairs);
        has_wrong = memchr(equal, 0, pairs.count);
        for (uint32_t position = 0; has_wrong && position < pairs.count; position++)
            probe->next[position] += !equal[position];
    }
}

void join_probe_drop_seen(JoinProbe *probe, _Atomic uint8_t *seen) {
    uint32_t count = 0;
    for (uint32_t position = 0; position < probe->count; position++) {
        uint32_t entry = probe->next[position];
        _Atomic uint8_t *flag = &seen[probe->table->is_unique ? entry : probe->table->rows[entry]];
        if (atomic_load_explicit(flag, memory_order_relaxed)) continue;
        atomic_store_explicit(flag, 1, memory_order_relaxed);
        keep_position(probe, position, count++);
    }
    probe->count = count;
}

JoinPairs join_probe_next(JoinProbe *probe, Arena *scratch) {
    if (probe->table->is_unique) {
        uint32_t first = probe->position;
        probe->position += FS_MIN(probe->count - first, (uint32_t)BATCH_ROWS);
        return (JoinPairs){probe->rows + first, probe->next + first, probe->position - first};
    }
    JoinPairs pairs = {arena_array(scratch, uint32_t, BATCH_ROWS), arena_array(scratch, uint32_t, BATCH_ROWS)};
    if (probe->table->is_direct) {
        pairs.count = list_candidates(probe, false, BATCH_ROWS, pairs.probe_rows, pairs.build_rows);
        return pairs;
    }
    pairs.count = list_candidates(probe, true, BATCH_ROWS, pairs.probe_rows, pairs.build_rows);
    return join_probe_confirm(probe, scratch, pairs);
}

JoinPairs join_probe_confirm(const JoinProbe *probe, Arena *scratch, JoinPairs pairs) {
    uint32_t count = pairs.count;
    const uint8_t *equal = compare_keys(probe, scratch, pairs);
    const uint8_t *first_wrong = memchr(equal, 0, count);
    pairs.count = first_wrong ? (uint32_t)(first_wrong - equal) : count;
    for (uint32_t i = pairs.count; i < count; i++) {
        pairs.probe_rows[pairs.count] = pairs.probe_rows[i];
        pairs.build_rows[pairs.count] = pairs.build_rows[i];
        pairs.count += equal[i];
    }
    return pairs;
}

void join_probe_skip_row(JoinProbe *probe, uint32_t probe_row) {
    if (!join_probe_done(probe) && probe->rows[probe->position] == probe_row) probe->position++;
}
