#include "plan/plan.h"

#include "plan/expr_tools.h"

Plan *plan_new(Arena *arena, PlanKind kind, Plan *input) {
    Plan *plan = arena_new(arena, Plan);
    plan->kind = kind;
    if (input) list_push(arena, &plan->inputs, input);
    return plan;
}

Plan *plan_one_row(Arena *arena) {
    Plan *values = plan_new(arena, PLAN_VALUES, NULL);
    list_push(arena, &values->values.batches, batch_new(arena, 1, 0));
    return values;
}

Plan *plan_of_rows(Arena *arena, const Type *schema, BatchList batches) {
    Plan *plan = plan_new(arena, PLAN_VALUES, NULL);
    plan->values.schema = schema;
    plan->values.batches = batches;
    plan->output = columns_of_schema(arena, schema);
    return plan;
}

Plan *plan_copy(Arena *arena, const Plan *plan) {
    Plan *copy = arena_copy(arena, plan, sizeof(*plan));
    copy->inputs =
        (PlanList){arena_copy(arena, plan->inputs.items, plan->inputs.count * sizeof(Plan *)), plan->inputs.count};
    copy->output.capacity = copy->hidden.capacity = copy->exprs.capacity = copy->defined.capacity = 0;
    return copy;
}

const Type *plan_schema(Arena *arena, const Plan *plan) {
    Field *fields = arena_array(arena, Field, plan->output.count);
    for (uint32_t i = 0; i < plan->output.count; i++) {
        const Expr *column = plan->output.items[i];
        fields[i] = (Field){column->name, column->type, column->nullable, column->metadata};
    }
    return type_struct(arena, fields, plan->output.count);
}

uint32_t node_expr_lists(Plan *plan, ExprList *lists[MAX_EXPR_LISTS]) {
    uint32_t count = 0;
    lists[count++] = &plan->exprs;
    if (plan->kind == PLAN_AGGREGATE) lists[count++] = &plan->keys;
    if (plan->kind == PLAN_JOIN) {
        lists[count++] = &plan->join.left_keys;
        lists[count++] = &plan->join.right_keys;
    }
    return count;
}

bool node_has(const Plan *plan, ExprTest *test, const void *context) {
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists((Plan *)plan, lists); i-- > 0;)
        LIST_EACH (expr, *lists[i])
            if (expr_any(*expr, test, context)) return true;
    return plan->condition && expr_any(plan->condition, test, context);
}

uint64_t range_row_count(int64_t start, int64_t end, int64_t step) {
    Int128 distance = step > 0 ? (Int128)end - start : (Int128)start - end, stride = step > 0 ? step : -(Int128)step;
    return distance > 0 ? (uint64_t)((distance + stride - 1) / stride) : 0;
}
