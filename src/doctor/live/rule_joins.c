/* missed-broadcast, cartesian-product and nested-loop-join */
#include "doctor/live/visit.h"
#include "doctor/wording.h"
#include "plan/join_search.h"

#define MAX_BROADCAST_BYTES (100.0 * MIB)
enum { BROADCAST_RATIO = 10 };

static bool is_single_row(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER || node_is_transparent(plan))
        plan = plan->inputs.items[0];
    if (plan->kind == PLAN_VALUES)
        return plan->values.batches.count == 1 && plan->values.batches.items[0]->row_count == 1;
    return (plan->kind == PLAN_AGGREGATE && plan->keys.count == 0) || (plan->kind == PLAN_LIMIT && plan->limit <= 1);
}

static void report_missed_broadcast(Examination *examination, const Visit *visit, int small) {
    Arena *arena = examination->arena;
    const JoinModel *join = &visit->join;
    const char *table = source_words(examination, visit->plan->inputs.items[small]);
    int64_t threshold = setting_number(examination, CONFIG_BROADCAST_THRESHOLD);
    const char *cause = threshold < 0
                            ? "Broadcasting is switched off"
                            : arena_printf(arena, "The broadcast threshold is %s", size_words(arena, threshold));
    const Expr *key = join->keys[small].items[0];
    bool shares_name = key->kind == EXPR_COLUMN && join->keys[0].count == 1 &&
                       strcmp(expr_words(examination, join->keys[!small].items[0]), key->name) == 0;
    add_finding(
        examination,
        (LiveFinding){
            "missed-broadcast", join->size_bytes[!small] >= (double)GIB ? "high" : "medium",
            "A small table is not broadcast",
            arena_printf(arena, "SortMergeJoin [%s], [%s]", exprs_words(examination, join->keys[0]),
                         exprs_words(examination, join->keys[1])),
            table,
            arena_printf(arena,
                         "%s, so Spark shuffles and sorts both sides, although %s has %s and the other side reads %s.",
                         cause, table, size_words(arena, (int64_t)join->size_bytes[small]),
                         size_words(arena, (int64_t)join->size_bytes[!small])),
            "Broadcast the small side, or raise " CONFIG_BROADCAST_THRESHOLD ".",
            arena_printf(arena, "large.join(F.broadcast(%s), %s)", python_variable(arena, bytes_of(table), "small"),
                         shares_name ? python_string(arena, bytes_of(key->name)) : "condition"),
            "Firesteel built one hash table from the smaller side and shared it among the cores, whatever the threshold.",
            visit->frame, .setting = CONFIG_BROADCAST_THRESHOLD});
}

static const char *search_words(Arena *arena, const Visit *visit) {
    Plan *join = plan_copy(arena, visit->plan);
    join->condition = visit->join.rest;
    JoinSearch search = join_search(arena, join);
    if (search.alternatives.count > 0) return "Firesteel looked each branch of the OR up in a hash table of its own.";
    return search_has_range(&search) ? "Firesteel searched sorted ranges instead of trying every pair."
                                     : "Firesteel tried every pair too.";
}

static void report_keyless(Examination *examination, const Visit *visit) {
    Arena *arena = examination->arena;
    const JoinModel *join = &visit->join;
    bool is_product = visit->plan->join.type == JOIN_INNER && (!join->rest || !join->is_broadcast);
    const char *condition = join->rest ? expr_words(examination, join->rest) : "";
    const char *left = source_words(examination, visit->plan->inputs.items[0]),
               *right = source_words(examination, visit->plan->inputs.items[1]);
    add_finding(
        examination,
        (LiveFinding){
            is_product ? "cartesian-product" : "nested-loop-join", is_product ? "high" : "medium",
            "A join tries every pair of rows",
            arena_printf(arena, "%s%s%s", is_product ? "CartesianProduct" : "BroadcastNestedLoopJoin",
                         *condition ? " " : "", condition),
            condition,
            arena_printf(arena,
                         "The join has no equality, so Spark pairs every row of %s (%s) with every row of %s (%s).",
                         left, size_words(arena, (int64_t)join->size_bytes[0]), right,
                         size_words(arena, (int64_t)join->size_bytes[1])),
            join->rest ? "Add an equality: put a range into bins, or split an OR into a union of joins."
                       : "Join on an equality.",
            "left.join(right, left.key == right.key)", search_words(arena, visit), visit->frame});
}

FsStatus check_join(Examination *examination, const Visit *visit) {
    const Plan *plan = visit->plan;
    if (plan->kind != PLAN_JOIN || plan->join.parameters.count > 0) return FS_OK;
    const JoinModel *join = &visit->join;
    if (join->keys[0].count == 0 && !is_single_row(plan->inputs.items[0]) && !is_single_row(plan->inputs.items[1]))
        report_keyless(examination, visit);
    int small = join->size_bytes[1] <= join->size_bytes[0];
    if (needs_shuffle(visit) && side_can_be_broadcast(plan->join.type, small) &&
        join->size_bytes[small] <= MAX_BROADCAST_BYTES &&
        join->size_bytes[!small] >= BROADCAST_RATIO * join->size_bytes[small])
        report_missed_broadcast(examination, visit, small);
    return FS_OK;
}
