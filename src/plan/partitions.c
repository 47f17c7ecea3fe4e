#include "plan/partitions.h"

#include "plan/python_kinds.h"

/* PySpark draws a 63-bit seed where the script gives none. Nobody can expect certain numbers of such a seed. */
#define LARGEST_CHOSEN_SEED (INT64_C(1) << 48)

static bool observes_partitions(const Expr *expr, const void *unused) {
    if (expr_is_python(expr, PYTHON_ITERATOR)) return true;
    if (expr->kind != EXPR_CALL || !(expr->function->flags & FN_NONDETERMINISTIC)) return false;
    if (!function_is_seeded(expr->function)) return true;
    int64_t seed = *(const int64_t *)expr->function->data;
    return seed >= -LARGEST_CHOSEN_SEED && seed <= LARGEST_CHOSEN_SEED;
}

bool node_observes_partitions(const Plan *plan) {
    if (plan->kind == PLAN_PYTHON) return true;
    if (plan->kind == PLAN_WRITE) return plan->write.part_count == PART_FOR_EACH_PARTITION;
    return (plan->kind == PLAN_SORT && plan->sort.is_local) || node_has(plan, observes_partitions, NULL);
}

bool node_keeps_partitions(const Plan *plan) {
    switch (plan->kind) {
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_ALIAS:
    case PLAN_HINT:
    case PLAN_OBSERVE:
    case PLAN_GENERATE:
    case PLAN_PYTHON:
    case PLAN_EXPAND: return true;
    case PLAN_SORT: return plan->sort.is_local;
    case PLAN_SET: return plan->set.op == SET_UNION;
    default: return false;
    }
}

bool plan_chooses_partitions(const Plan *plan) {
    for (; node_keeps_partitions(plan); plan = plan->inputs.items[0])
        if (plan->kind == PLAN_SET && plan_chooses_partitions(plan->inputs.items[1])) return true;
    return plan->kind == PLAN_REPARTITION || (plan->kind == PLAN_RANGE && plan->range.partition_count > 0);
}

ExprList node_shuffle_keys(const Plan *plan) {
    ExprList keys = {0};
    if (plan->kind == PLAN_AGGREGATE) keys = (ExprList){plan->output.items, plan->keys.count};
    if (plan->kind == PLAN_WINDOW) {
        const Expr *window = expr_unaliased(plan->exprs.items[0]);
        uint32_t count = window->window->partition_count;
        keys = (ExprList){window->args.items + window->args.count - count, count};
    }
    return keys;
}

Plan *plan_shuffle(Arena *arena, Plan *input, ExprList keys, int32_t count) {
    Plan *plan = plan_new(arena, PLAN_REPARTITION, input);
    if (input) plan->output = (ExprList){input->output.items, input->output.count};
    plan->exprs = (ExprList){keys.items, keys.count};
    plan->partitions.method = keys.count == 0 ? PARTITION_IN_TURN : PARTITION_BY_HASH;
    plan->partitions.count = count;
    return plan;
}
