/* The operators of Spark's logical plans. */
#include "plan/operators.h"

/* The optimizer has moved the equalities out of the condition. */
static void describe_join(Describer *describer, const Plan *plan) {
    TextBuffer terms = text_make(describer->arena);
    for (uint32_t i = 0; i < plan->join.left_keys.count; i++) {
        const char *left = described(describer, plan->join.left_keys.items[i]);
        text_printf(&terms, "%s(%s %s %s)", i ? " AND " : ", ", left, plan->join.null_safe.items[i] ? "<=>" : "=",
                    described(describer, plan->join.right_keys.items[i]));
    }
    if (plan->condition)
        text_printf(&terms, "%s%s", terms.size ? " AND " : ", ", described(describer, plan->condition));
    operator_add(describer, "Join", "%s%s", join_type_name(plan), text_string(&terms));
}

static void describe_repartition(Describer *describer, const Plan *plan) {
    int32_t count = plan->partitions.count;
    if (plan->exprs.count == 0 || plan->partitions.method == PARTITION_IN_TURN)
        operator_add(describer, "Repartition", "%d, %s", count,
                     plan->partitions.method == PARTITION_COALESCE ? "false" : "true");
    else
        operator_add(describer, "RepartitionByExpression", "[%s]%s", described_list(describer, plan->exprs),
                     count ? arena_printf(describer->arena, ", %d", count) : "");
}

void describe_logical(Describer *describer, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_JOIN: describe_join(describer, plan); break;
    case PLAN_REPARTITION: describe_repartition(describer, plan); break;
    case PLAN_VALUES:
        operator_add(describer, plan->values.is_stored ? "InMemoryRelation" : "LocalRelation", "[%s]",
                     described_list(describer, plan->output));
        break;
    case PLAN_SCAN:
        if (plan->condition) operator_add(describer, "Filter", "%s", described(describer, plan->condition));
        operator_add(describer, "Relation", "[%s] %s", described_list(describer, plan->output),
                     source_format_word(describer->arena, plan->scan.source));
        break;
    case PLAN_AGGREGATE: {
        const char *keys = described_list(describer, plan->keys);
        ExprList results =
            exprs_concatenate(describer->arena, exprs_references(describer->arena, plan->keys), plan->exprs);
        operator_add(describer, "Aggregate", "[%s], [%s]", keys, described_list(describer, results));
        break;
    }
    default: describe_plain(describer, plan);
    }
}
