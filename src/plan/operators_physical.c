/* The operators of Spark's physical plans, wherever one means what the executor does. */
#include <inttypes.h>

#include "plan/join_search.h"
#include "plan/operators.h"
#include "plan/python_kinds.h"

static const char *build_side_name(const Plan *join) {
    BuildSide side = join->measures ? join->measures->build_side : BUILD_UNDECIDED;
    bool builds_left = side == BUILD_UNDECIDED
                           ? join_builds_left(join->join.type, join->inputs.items[0]->estimated_rows,
                                              join->inputs.items[1]->estimated_rows)
                           : side == BUILD_LEFT;
    return builds_left ? "BuildLeft" : "BuildRight";
}

/* "[a], [x]", or for an OR "[a] OR [b], [x] OR [y]". */
static const char *join_keys_text(const Describer *describer, const KeyPairs *alternatives, uint32_t count) {
    TextBuffer text = text_make(describer->arena);
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < count; i++)
            text_printf(&text, "%s[%s]",
                        i      ? " OR "
                        : side ? ", "
                               : "",
                        described_list(describer, alternatives[i].sides[side]));
    return text_string(&text);
}

static void describe_join(Describer *describer, const Plan *plan) {
    Arena *arena = describer->arena;
    JoinSearch search = join_search(arena, plan);
    if (plan->join.left_keys.count > 0)
        list_push(arena, &search.alternatives, (KeyPairs){{plan->join.left_keys, plan->join.right_keys}});
    const char *keys = join_keys_text(describer, search.alternatives.items, search.alternatives.count);
    const char *type = join_type_name(plan), *side = build_side_name(plan);
    const char *condition = plan->condition ? arena_printf(arena, ", %s", described(describer, plan->condition)) : "";
    Operator *join =
        *keys ? operator_add(describer, "BroadcastHashJoin", "%s, %s, %s%s", keys, type, side, condition)
              : operator_add(describer, search_has_range(&search) ? "BroadcastRangeJoin" : "BroadcastNestedLoopJoin",
                             "%s, %s%s", side, type, condition);
    join->variety = arena_printf(arena, "%s %s", type, side);
}

static void describe_aggregate(Describer *describer, const Plan *plan) {
    ExprList functions = {0};
    LIST_EACH (alias, plan->exprs) list_push(describer->arena, &functions, expr_unaliased(*alias));
    const char *keys = described_list(describer, plan->keys), *calls = described_list(describer, functions);
    operator_add(describer, "HashAggregate", "keys=[%s], functions=[%s], output=[%s]", keys, calls,
                 described_list(describer, plan->output))
        ->is_call = true;
}

const Plan *absorbed_input(const Plan *plan) {
    bool takes_top = plan->kind == PLAN_LIMIT && plan->limit != NO_LIMIT && plan->inputs.items[0]->kind == PLAN_SORT;
    return takes_top ? plan->inputs.items[0] : NULL;
}

static void describe_top_rows(Describer *describer, const Plan *limit, const Plan *sort) {
    const char *offset = limit->offset ? arena_printf(describer->arena, ", offset=%" PRId64, limit->offset) : "";
    const char *order = described_list(describer, sort->exprs);
    operator_add(describer, "TakeOrderedAndProject", "limit=%" PRId64 "%s, orderBy=[%s], output=[%s]", limit->limit,
                 offset, order, described_list(describer, limit->output))
        ->is_call = true;
}

/* The optimizer has turned the user's keys into the sort key `pmod(hash(keys), count)`. */
static const char *partitioning_by_id(const Describer *describer, const Plan *plan) {
    const Expr *id = plan->exprs.items[0]->args.items[0];
    if (expr_calls(id, "pmod")) id = id->args.items[0];
    bool is_hash = expr_calls(id, "hash");
    return arena_printf(describer->arena, "%s(%s, %d)", is_hash ? "hashpartitioning" : "shufflepartitionidpassthrough",
                        is_hash ? described_list(describer, id->args) : described(describer, id),
                        plan->partitions.count);
}

static void describe_repartition(Describer *describer, const Plan *plan) {
    int32_t count = plan->partitions.count;
    ExprList keys = plan->exprs;
    switch (plan->partitions.method) {
    case PARTITION_IN_TURN:
        operator_add(describer, "Exchange", "RoundRobinPartitioning(%d), REPARTITION_BY_NUM", count);
        break;
    case PARTITION_BY_RANGE:
        operator_add(describer, "Exchange", "rangepartitioning(%s, %d), REPARTITION_BY_COL",
                     described_list(describer, keys), count);
        break;
    case PARTITION_COALESCE: /* the keys after the partition's own number sort within it */
        if (keys.count > 1)
            operator_add(describer, "Sort", "[%s], false",
                         described_list(describer, (ExprList){keys.items + 1, keys.count - 1}));
        if (keys.count <= 1 || count > 0) operator_add(describer, "Coalesce", "%d", count);
        break;
    default: operator_add(describer, "Exchange", "%s, REPARTITION_BY_COL", partitioning_by_id(describer, plan));
    }
}

static void describe_values(Describer *describer, const Plan *plan) {
    const char *name = plan->values.is_stored ? "InMemoryTableScan" : "LocalTableScan";
    operator_add(describer, name, "[%s]", described_list(describer, plan->output));
    if (plan->inputs.count > 0)
        operator_add(describer, "InMemoryRelation", "[%s]", described_list(describer, plan->inputs.items[0]->output));
}

static const char *python_operator_name(const PythonFunction *function) {
    int32_t type = function->eval_type;
    switch (python_kind(function)) {
    case PYTHON_AGGREGATE: return "ArrowAggregatePython";
    case PYTHON_GROUPS:
        return type == EVAL_ARROW_GROUPS || type == EVAL_ARROW_GROUPS_ITERATOR ? "FlatMapGroupsInArrow"
                                                                               : "FlatMapGroupsInPandas";
    case PYTHON_COGROUPS: return type == EVAL_ARROW_COGROUPS ? "FlatMapCoGroupsInArrow" : "FlatMapCoGroupsInPandas";
    default: return type == EVAL_PLAIN ? "BatchEvalPython" : "ArrowEvalPython";
    }
}

typedef struct PythonCalls {
    Arena *arena;
    ExprList *found;
} PythonCalls;

static bool note_python_call(const Expr *expr, const void *context) {
    const PythonCalls *calls = context;
    if (expr->kind == EXPR_PYTHON_UDF && !expr->python->is_compiled) list_push(calls->arena, calls->found, expr);
    return false;
}

/* Spark runs such calls in an operator of their own. There is one for each way of calling, as far as the chain has
 * room. */
static void describe_python_calls(Describer *describer, const Plan *plan) {
    ExprList calls = {0};
    node_has(plan, note_python_call, &(PythonCalls){describer->arena, &calls});
    ExprStyle style = describer->style.exprs;
    style.hides_verdicts = true;
    while (calls.count > 0 && describer->chain.count < MAX_OPERATORS) {
        const PythonFunction *first = calls.items[0]->python;
        ExprList alike = {0}, others = {0};
        LIST_EACH (call, calls)
            list_push(describer->arena, (*call)->python->eval_type == first->eval_type ? &alike : &others, *call);
        const char *name = python_operator_name(first), *texts = exprs_text(describer->arena, alike, style);
        if (strcmp(name, "ArrowEvalPython") == 0)
            operator_add(describer, name, "[%s], %d", texts, first->eval_type);
        else
            operator_add(describer, name, "[%s]", texts);
        calls = others;
    }
}

void describe_physical(Describer *describer, const Plan *plan) {
    const Plan *sort = absorbed_input(plan);
    switch (plan->kind) {
    case PLAN_SCAN: describe_file_scan(describer, plan); break;
    case PLAN_VALUES: describe_values(describer, plan); break;
    case PLAN_JOIN: describe_join(describer, plan); break;
    case PLAN_AGGREGATE: describe_aggregate(describer, plan); break;
    case PLAN_REPARTITION: describe_repartition(describer, plan); break;
    default:
        if (sort)
            describe_top_rows(describer, plan, sort);
        else
            describe_plain(describer, plan);
    }
    /* A join has two inputs, and no line can stand between it and them. */
    if (plan->kind != PLAN_PYTHON && plan->inputs.count == 1) describe_python_calls(describer, sort ? sort : plan);
}
