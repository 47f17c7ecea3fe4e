/* The build side of a join. The rows of a bucket lie together and in input order, so a probe reads one range and
 * duplicates cost no pointer chasing. Dense integer keys index the buckets directly, with no hashing or comparing. */
#pragma once

#include "exec/pipeline.h"

typedef struct JoinTable {
    const Vector *const *keys;
    const bool *null_safe;
    uint32_t key_count;
    bool is_direct;
    int64_t base;          /* direct: the key of bucket 0 */
    uint32_t bucket_count; /* one more bucket takes the rows that can match nothing */
    uint32_t *starts;      /* of each bucket in `rows` and `tags` */
    uint32_t *rows, *tags;
    bool is_unique; /* no probe row can have two matches. It is then laid out as join_unique.c says */
    uint64_t *slots;
} JoinTable;

/* `keys` are flat, with at least `row_count` rows. Without keys every row matches. `probe_rows` is a guess. */
FS_MUST_CHECK FsStatus join_table_build(const QueryContext *query, Arena *arena, const Vector *const *keys,
                                        const bool *null_safe, uint32_t key_count, uint32_t row_count,
                                        uint64_t probe_rows, JoinTable **out, FsError *err);

/* How many rows share a row's bucket, on average over a sample of the rows. */
double join_table_matches_a_row(const JoinTable *table);

typedef struct JoinProbe {
    const JoinTable *table;
    const Vector *const *keys;
    uint32_t *rows, *next, *end, *tags; /* the probe rows that have candidates, and what is left of each one's bucket.
                                         * For a unique table, `next` is the match itself */
    uint32_t position, count;
} JoinProbe;

/* Pairs of rows with equal keys, by probe row and then by build row. */
typedef struct JoinPairs {
    uint32_t *probe_rows, *build_rows;
    uint32_t count;
} JoinPairs;

JoinProbe join_probe_start(const JoinTable *table, Arena *scratch, const Vector *const *keys, uint32_t row_count);
static inline bool join_probe_done(const JoinProbe *probe) { return probe->position == probe->count; }

/* For a probe that has just started: leaves only the rows that have a match, each at its first. */
void join_probe_seek_matches(JoinProbe *probe, Arena *scratch);
/* After that: flags each row's first match, and drops the rows whose first match was flagged already. */
void join_probe_drop_seen(JoinProbe *probe, _Atomic uint8_t *seen);

/* At most BATCH_ROWS pairs; perhaps none, even if more follow. */
JoinPairs join_probe_next(JoinProbe *probe, Arena *scratch);

/* Keeps the pairs whose keys are equal. */
JoinPairs join_probe_confirm(const JoinProbe *probe, Arena *scratch, JoinPairs pairs);

/* Drops the remaining candidates of a row whose first match was all that mattered. */
void join_probe_skip_row(JoinProbe *probe, uint32_t probe_row);
