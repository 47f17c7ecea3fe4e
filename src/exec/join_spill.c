/* A join of two sides that are both too large for memory. They are divided alike by the hash of their keys, and each
 * pair of buckets is joined by itself, from whichever of the two is smaller. */
#include "exec/join_sides.h"
#include "exec/parts.h"
#include "exec/project.h"

/* A probe bucket of a hot key is shared among several parts, which each build the same small table. */
enum { MIN_PROBE_SHARE_ROWS = 4 * MORSEL_ROWS, PROBE_ROWS_A_BUILD_ROW = 4 };

typedef struct SpilledJoin {
    const Plan *plan;
    Side sides[2];
    BucketList builds, probes; /* for each part */
    LIST_OF(bool) builds_left;
} SpilledJoin;

static FsStatus read_build_rows(Side *build, const Bucket *bucket, bool null_row, FsError *err) {
    if (bucket->row_count > 0) return bucket_read(build->arena, bucket, null_row, &build->all.rows, err);
    build->all.rows = batch_new(build->arena, 0, build->stored.count);
    for (uint32_t i = 0; i < build->stored.count; i++)
        build->all.rows->columns[i] = vector_new_nulls(build->arena, build->stored.items[i]->type, null_row);
    return FS_OK;
}

static FsStatus open_part(void *context, Execution *inner, uint32_t part, Stream **out, FsError *err) {
    const SpilledJoin *join = context;
    bool builds_left = join->builds_left.items[part];
    Side build = join->sides[!builds_left], probe = join->sides[builds_left];
    FS_TRY(bucket_arena(inner, &join->builds.items[part], &build.arena, err));
    FS_TRY(read_build_rows(&build, &join->builds.items[part], needs_null_row(join->plan->join.type, builds_left), err));
    probe.stream = stream_new(inner, scan_bucket(inner->arena, &join->probes.items[part]), probe.stored, NULL);
    FS_TRY(join_in_memory(join->plan, &build, &probe, out, err));
    stream_project(*out, join->plan->output);
    return FS_OK;
}

static void add_parts(Arena *arena, SpilledJoin *join, const Bucket *build, Bucket probe, bool builds_left) {
    if (build->row_count == 0 && probe.row_count == 0) return;
    uint64_t share = revisits_build_rows(join->plan->join.type, builds_left)
                         ? UINT64_MAX
                         : FS_MAX((uint64_t)MIN_PROBE_SHARE_ROWS, build->row_count * PROBE_ROWS_A_BUILD_ROW);
    do {
        list_push(arena, &join->builds, *build);
        list_push(arena, &join->probes, bucket_take(&probe, share));
        list_push(arena, &join->builds_left, builds_left);
    } while (probe.row_count > 0);
}

static FsStatus pair_buckets(Execution *execution, SpilledJoin *join, const BucketList buckets[2], FsError *err) {
    for (uint32_t i = 0; i < buckets[0].count; i++) {
        const Bucket *pair[] = {&buckets[0].items[i], &buckets[1].items[i]};
        bool builds_left = join->plan->join.type != JOIN_SINGLE && pair[0]->needed_bytes < pair[1]->needed_bytes;
        uint32_t count = bucket_share_count(execution->query, pair[!builds_left]);
        if (count == 1) {
            add_parts(execution->arena, join, pair[!builds_left], *pair[builds_left], builds_left);
            continue;
        }
        BucketList shares[2];
        for (int side = 0; side < 2; side++) {
            Routing routing = routing_refined(pair[side], count);
            FS_TRY(bucket_divide(execution, join->sides[side].arena, pair[side], &routing, &shares[side], err));
        }
        FS_TRY(pair_buckets(execution, join, shares, err));
    }
    return FS_OK;
}

FsStatus join_on_disk(Execution *execution, const Plan *plan, const Side sides[2], Stream **out, FsError *err) {
    SpilledJoin *join = arena_new(execution->arena, SpilledJoin);
    *join = (SpilledJoin){plan, {sides[0], sides[1]}};
    FS_TRY(pair_buckets(execution, join, (BucketList[]){sides[0].all.buckets, sides[1].all.buckets}, err));
    *out = stream_of_parts(execution, join->builds, open_part, join, plan->output, sides[0].arena);
    stream_hold(*out, sides[1].arena);
    return FS_OK;
}
