/* The side that looks smaller runs first. If it is small, every task of the other side reads all of it. Otherwise both
 * are divided by the hash of their keys. */
#include "cluster/job.h"
#include "plan/figures.h"

enum { SKEW_RATIO = 2 };

typedef struct Side {
    Fragment fragment;
    ExprList *keys;
    Exchange *exchange; /* once it has run */
} Side;

/* Whether the join is right if several tasks see the same rows of this side. Then it also drops those of its rows that
 * have no match. */
static bool can_repeat(JoinType type, int side) {
    return type == JOIN_INNER || (type != JOIN_FULL && side == (type != JOIN_RIGHT));
}

static double estimated_bytes(const Side *side) {
    const Plan *plan = side->fragment.plan;
    return estimated_size_bytes(plan->estimated_rows, plan->output);
}

/* `whole` has one task. */
static Fragment joined(Job *job, Plan *join, int whole_side, const Fragment *whole, Fragment divided) {
    join->inputs.items[whole_side] = whole->plan;
    join->inputs.items[!whole_side] = divided.plan;
    fragment_share(job, &divided, whole->tasks.items[0].shares);
    return (Fragment){join, divided.tasks, divided.input_bytes + whole->input_bytes,
                      .hashed_by = can_repeat(join->join.type, whole_side) ? divided.hashed_by : (ExprList){0},
                      .must_run_once = divided.must_run_once || whole->must_run_once || node_must_run_once(join)};
}

/* Whether it costs each task less to compute the side again than Spark to run a stage. */
static FsStatus is_cheap(Job *job, const Side *side, bool *out) {
    uint32_t task_count;
    FS_TRY(job_count_tasks(job, side->fragment.input_bytes, &task_count));
    *out = is_whole(&side->fragment) && !side->fragment.must_run_once && task_count == 1 &&
           estimated_bytes(side) <= (double)job->broadcast_bytes;
    return FS_OK;
}

/* A side that is too small to be worth dividing, and cannot be repeated, can still keep the other side's rows that have
 * no match out of the shuffle. */
static void narrow(Job *job, const Plan *join, const Side *small, Side *large) {
    Plan *semi = fragment_add(job, &large->fragment, PLAN_JOIN);
    Fragment keys = exchange_read_whole(job, small->exchange);
    fragment_project(job, &keys, *small->keys);
    list_push(job->arena, &semi->inputs, keys.plan);
    semi->join = join->join;
    semi->join.type = JOIN_SEMI;
    semi->join.mark = NULL;
    semi->join.left_keys = *large->keys;
    semi->join.right_keys = *small->keys;
    large->fragment = joined(job, semi, 1, &keys, large->fragment);
}

typedef struct Pairing {
    Job *job;
    const Exchange *exchanges[2];
    Plan *leaves[2];
    TaskList tasks;
} Pairing;

static void add_pair(Pairing *pairing, Share first, Share second) {
    Task task = {0};
    task_add_share(pairing->job, &task, first);
    task_add_share(pairing->job, &task, second);
    list_push(pairing->job->arena, &pairing->tasks, task);
}

static Share whole_buckets(const Pairing *pairing, int side, Numbers buckets) {
    return exchange_share(pairing->job, pairing->exchanges[side], pairing->leaves[side], buckets);
}

/* Each part of the hot side meets all of the other side's bucket. */
static void split_bucket(Pairing *pairing, int hot_side, uint32_t bucket, uint32_t part_count) {
    Job *job = pairing->job;
    const Exchange *hot = pairing->exchanges[hot_side];
    Numbers buckets = {bucket, bucket + 1};
    Amount *by_task = arena_new_array(job->arena, Amount, hot->task_count);
    LIST_EACH (delivery, hot->in_own_slots)
        if (delivery->bucket == bucket) by_task[delivery->task] = delivery->amount;
    IndexList ends = cut_evenly(job->arena, by_task, hot->task_count, part_count);
    for (uint32_t i = 0, first = 0; i < ends.count; first = ends.items[i++])
        add_pair(
            pairing,
            exchange_share_part(job, hot, pairing->leaves[hot_side], buckets, (Numbers){first, ends.items[i]}, i == 0),
            whole_buckets(pairing, !hot_side, buckets));
}

/* Adds tasks for the buckets, which have about `task_bytes` each. */
static void pair_buckets(Pairing *pairing, const Amount *sizes, Numbers buckets, uint64_t task_bytes) {
    if (buckets.first == buckets.end) return;
    uint64_t total = 0;
    for (uint32_t i = buckets.first; i < buckets.end; i++) total += sizes[i].bytes;
    IndexList ends = cut_evenly(pairing->job->arena, sizes + buckets.first, buckets.end - buckets.first,
                                (uint32_t)FS_MIN((total + task_bytes / 2) / task_bytes, buckets.end - buckets.first));
    for (uint32_t i = 0, first = 0; i < ends.count; first = ends.items[i++]) {
        Numbers run = {buckets.first + first, buckets.first + ends.items[i]};
        add_pair(pairing, whole_buckets(pairing, 0, run), whole_buckets(pairing, 1, run));
    }
}

static FsStatus join_buckets(Job *job, Plan *join, const Side sides[2], Fragment *out) {
    Pairing pairing = {job, {sides[0].exchange, sides[1].exchange}};
    uint32_t bucket_count = sides[0].exchange->bucket_count, task_count, next = 0, split_count = 0;
    uint64_t total = sides[0].exchange->total.bytes + sides[1].exchange->total.bytes;
    FS_TRY(job_count_tasks(job, total, &task_count));
    uint64_t task_bytes = FS_MAX(total / task_count, 1), usual_bytes = FS_MAX(task_bytes, total / bucket_count);
    Amount *sizes = arena_new_array(job->arena, Amount, bucket_count);
    for (int side = 0; side < 2; side++) {
        join->inputs.items[side] = pairing.leaves[side] = exchange_leaf(job, sides[side].exchange, "by bucket");
        for (uint32_t i = 0; i < bucket_count; i++) amount_add(&sizes[i], sides[side].exchange->by_bucket[i]);
    }
    for (uint32_t i = 0; i < bucket_count; i++) {
        int hot_side = sides[1].exchange->by_bucket[i].bytes > sides[0].exchange->by_bucket[i].bytes;
        uint64_t hot_bytes = sides[hot_side].exchange->by_bucket[i].bytes;
        if (hot_bytes <= usual_bytes * SKEW_RATIO || !can_repeat(join->join.type, !hot_side)) continue;
        pair_buckets(&pairing, sizes, (Numbers){next, i}, task_bytes);
        split_bucket(&pairing, hot_side, i, (uint32_t)(hot_bytes / usual_bytes + 1));
        Plan *leaf = pairing.leaves[hot_side];
        leaf->name = arena_printf(job->arena, "%u, by bucket, skewed", sides[hot_side].exchange->number);
        split_count++;
        next = i + 1;
    }
    pair_buckets(&pairing, sizes, (Numbers){next, bucket_count}, task_bytes);
    *out = (Fragment){join, pairing.tasks, total, .must_run_once = node_must_run_once(join)};
    if (split_count == 0 && join->join.type != JOIN_FULL) out->hashed_by = *sides[join->join.type == JOIN_RIGHT].keys;
    return FS_OK;
}

/* The side that is repeated reads all of its exchange. The other is as it was, or is read in any division. */
static FsStatus broadcast(Job *job, Plan *join, Side sides[2], int small, Fragment *out) {
    Fragment whole = exchange_read_whole(job, sides[small].exchange);
    Side *large = &sides[!small];
    if (large->exchange) {
        FS_TRY(exchange_read_buckets(job, large->exchange, false, &large->fragment));
        large->fragment.hashed_by = *large->keys;
    }
    *out = joined(job, join, small, &whole, large->fragment);
    return FS_OK;
}

static FsStatus join_without_keys(Job *job, Plan *join, Side sides[2], int small, Fragment *out) {
    if (!can_repeat(join->join.type, small)) small = !small;
    if (join->join.type == JOIN_FULL && !is_whole(&sides[!small].fragment))
        FS_TRY(fragment_gather(job, &sides[!small].fragment));
    FS_TRY(exchange_in_order(job, &sides[small].fragment, &sides[small].exchange));
    return broadcast(job, join, sides, small, out);
}

static FsStatus join_by_keys(Job *job, Plan *join, Side sides[2], int first, Fragment *out) {
    uint32_t bucket_count;
    FS_TRY(job_count_buckets(job, sides[0].fragment.input_bytes + sides[1].fragment.input_bytes, &bucket_count));
    for (int turn = 0; turn < 2; turn++) {
        int side = first ^ turn;
        FS_TRY(exchange_by_hash(job, &sides[side].fragment, sides[side].keys, bucket_count, &sides[side].exchange));
        if (sides[side].exchange->total.bytes > job->broadcast_bytes) continue;
        /* Of two sides that are both small, the smaller is the one to repeat. */
        if (can_repeat(join->join.type, side) &&
            (turn == 0 || sides[side].exchange->total.bytes <= sides[first].exchange->total.bytes))
            return broadcast(job, join, sides, side, out);
        if (turn == 1 || !can_repeat(join->join.type, !side)) continue;
        fragment_add_keys(job, &sides[!side].fragment, sides[!side].keys);
        narrow(job, join, &sides[side], &sides[!side]);
    }
    if (!sides[0].exchange->is_inline || !sides[1].exchange->is_inline) return join_buckets(job, join, sides, out);
    Fragment right = exchange_read_whole(job, sides[1].exchange);
    *out = joined(job, join, 1, &right, exchange_read_whole(job, sides[0].exchange));
    return FS_OK;
}

FsStatus place_join(Job *job, Plan *join, Fragment *out) {
    Side sides[2] = {{.keys = &join->join.left_keys}, {.keys = &join->join.right_keys}};
    double ratios[2];
    bool are_cheap[2];
    for (int side = 0; side < 2; side++) {
        double expected_rows = FS_MAX(join->inputs.items[side]->estimated_rows, 1);
        FS_TRY(place_plan(job, join->inputs.items[side], &sides[side].fragment));
        FS_TRY(is_cheap(job, &sides[side], &are_cheap[side]));
        ratios[side] = sides[side].fragment.plan->estimated_rows / expected_rows;
    }
    int small = estimated_bytes(&sides[1]) <= estimated_bytes(&sides[0]);
    join->estimated_rows *= ratios[join->join.type < JOIN_SEMI && !small];
    for (int turn = 0; turn < 2; turn++) {
        int side = small ^ turn;
        bool are_both_whole = is_whole(&sides[0].fragment) && is_whole(&sides[1].fragment);
        if (!are_both_whole && !(are_cheap[side] && can_repeat(join->join.type, side))) continue;
        *out = joined(job, join, side, &sides[side].fragment, sides[!side].fragment);
        return FS_OK;
    }
    return (join->join.left_keys.count > 0 ? join_by_keys : join_without_keys)(job, join, sides, small, out);
}
