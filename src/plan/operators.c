/* The operators that logical and physical plans have in common. */
#include "plan/operators.h"

#include <inttypes.h>

#include "plan/python_kinds.h"

Operator *operator_add(Describer *describer, const char *name, const char *format, ...) {
    assert(describer->chain.count < MAX_OPERATORS);
    Operator *added = &describer->chain.items[describer->chain.count++];
    va_list arguments;
    va_start(arguments, format);
    *added = (Operator){name, arena_vprintf(describer->arena, format, arguments)};
    va_end(arguments);
    return added;
}

const char *join_type_name(const Plan *join) {
    static const char *const names[] = {"Inner",    "LeftOuter", "RightOuter", "FullOuter",
                                        "LeftSemi", "LeftAnti",  "LeftSingle", "ExistenceJoin"};
    bool pairs_all = join->join.type == JOIN_INNER && !join->condition && join->join.left_keys.count == 0;
    return pairs_all ? "Cross" : names[join->join.type];
}

static const char *partition_function_name(const PythonFunction *function) {
    switch (function->eval_type) {
    case EVAL_PANDAS_MAP: return "MapInPandas";
    case EVAL_ARROW_MAP: return "MapInArrow";
    case EVAL_TABLE: return "BatchEvalPythonUDTF";
    case EVAL_TABLE_ARROW_OPTIMIZED:
    case EVAL_TABLE_ARROW: return "ArrowEvalPythonUDTF";
    default: return "ArrowEvalPython";
    }
}

static void describe_limit(Describer *describer, const Plan *plan) {
    if (plan->limit != NO_LIMIT) operator_add(describer, "GlobalLimit", "%" PRId64, plan->limit);
    if (plan->offset || plan->limit == NO_LIMIT) operator_add(describer, "Offset", "%" PRId64, plan->offset);
}

static void describe_window(Describer *describer, const Plan *plan) {
    const Expr *window = expr_unaliased(plan->exprs.items[0]);
    uint32_t partition_count = window->window->partition_count, order_count = window->window->order_count;
    const Expr **partition = window->args.items + window->args.count - partition_count;
    const char *keys = described_list(describer, (ExprList){partition, partition_count});
    const char *order = described_list(describer, (ExprList){partition - order_count, order_count});
    operator_add(describer, "Window", "[%s], [%s], [%s]", described_list(describer, plan->exprs), keys, order);
    if (plan->limit)
        operator_add(describer, "WindowGroupLimit", "[%s], [%s], %s(), %" PRId64, keys, order,
                     window->function->def->name, plan->limit);
}

static void describe_reread(Describer *describer, const Plan *plan) {
    const char *columns = described_list(describer, plan->output);
    if (plan->reread.source->kind == PLAN_SHARED)
        operator_add(describer, "ReusedSubplan", "%u, [%s]", plan->reread.source->shared.number, columns);
    else
        operator_add(describer, "UnionLoopRef", "[%s]", columns);
}

void describe_plain(Describer *describer, const Plan *plan) {
    static const char *const set_names[] = {"Union", "Intersect", "Except"};
    const char *name = plan->name ? plan->name : "";
    switch (plan->kind) {
    case PLAN_LIMIT: describe_limit(describer, plan); return;
    case PLAN_WINDOW: describe_window(describer, plan); return;
    case PLAN_REREAD: describe_reread(describer, plan); return;
    case PLAN_FILTER: operator_add(describer, "Filter", "%s", described(describer, plan->condition)); return;
    case PLAN_RANGE:
        operator_add(describer, "Range", "(%" PRId64 ", %" PRId64 ", step=%" PRId64 "%s), [%s]", plan->range.start,
                     plan->range.end, plan->range.step,
                     plan->range.partition_count
                         ? arena_printf(describer->arena, ", splits=%d", plan->range.partition_count)
                         : "",
                     described_list(describer, plan->output));
        return;
    default: break;
    }
    const char *exprs = described_list(describer, plan->exprs), *defined = described_list(describer, plan->defined);
    switch (plan->kind) {
    case PLAN_PROJECT: operator_add(describer, "Project", "[%s]", exprs); break;
    case PLAN_SORT: operator_add(describer, "Sort", "[%s], %s", exprs, plan->sort.is_local ? "false" : "true"); break;
    case PLAN_TAIL: operator_add(describer, "CollectTail", "%" PRId64, plan->limit); break;
    case PLAN_SET:
        operator_add(describer, set_names[plan->set.op], "%s", plan->set.all && plan->set.op != SET_UNION ? "All" : "");
        break;
    case PLAN_ALIAS: operator_add(describer, "SubqueryAlias", "%s", name); break;
    case PLAN_HINT: operator_add(describer, "ResolvedHint", "%s(%s)", name, exprs); break;
    case PLAN_OBSERVE: operator_add(describer, "CollectMetrics", "%s", name); break;
    case PLAN_SHOW: operator_add(describer, "Show", "%d", plan->show.row_count); break;
    case PLAN_PYTHON:
        operator_add(describer, partition_function_name(expr_unaliased(plan->exprs.items[0])->python), "%s, [%s]",
                     exprs, defined);
        break;
    case PLAN_GENERATE:
        operator_add(describer, "Generate", "%s, %s, [%s]", exprs, plan->is_outer ? "true" : "false", defined);
        break;
    case PLAN_EXPAND: operator_add(describer, "Expand", "[%s], [%s]", exprs, defined); break;
    case PLAN_RECURSION: operator_add(describer, "UnionLoop", "[%s]", described_list(describer, plan->output)); break;
    case PLAN_SHARED: operator_add(describer, "SharedSubplan", "%u", plan->shared.number); break;
    case PLAN_EXCHANGE:
        operator_add(describer, plan->inputs.count ? "Exchange" : "ShuffleQueryStage", "%s", name);
        break;
    case PLAN_WRITE: operator_add(describer, "WriteFiles", "%s", ""); break;
    default: operator_add(describer, "WithSharedSubplans", "%s", ""); break;
    }
}
