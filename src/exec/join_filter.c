#include "exec/join_filter.h"

#include "base/nesting.h"
#include "data/compare.h"
#include "eval/typed_window.h"
#include "exec/key_set.h"
#include "exec/sort_order.h"
#include "formats/key_hint.h"
#include "plan/column_map.h"

enum {
    MIN_LEAF_ROWS = BATCH_ROWS,
    LEAF_ROWS_A_KEY = 4,
    LEAF_ROWS_A_SORTED_KEY = 64,
    ALWAYS_SORTED_KEYS = 1 << 10,
    MAX_SORTED_KEYS = 1 << 16
};

typedef struct JoinFilter {
    struct JoinFilter *next;
    const Plan *leaf;
    const Expr *value, *hint; /* the hint may be NULL */
    const KeySet *keys;       /* NULL: not worth testing the rows */
} JoinFilter;

/* One key on its way down. The forms of its values are made when a leaf first wants them. */
typedef struct Descent {
    Execution *execution;
    Arena *arena;
    const Vector *keys, *sorted;
    const KeySet *set;
    FsError *err;
} Descent;

static FsStatus sort_keys(Descent *descent) {
    const Vector *keys = descent->keys;
    uint32_t *order, count = 0;
    FS_TRY(sort_order(descent->execution->query, descent->arena, &(SortColumn){keys}, 1, keys->length, &order,
                      descent->err));
    for (uint32_t i = 0; i < keys->length; i++)
        if (!vector_is_null(keys, order[i]) && (count == 0 || !value_equal(keys, order[count - 1], keys, order[i])))
            order[count++] = order[i];
    descent->sorted = vector_take(descent->arena, keys, order, count);
    return FS_OK;
}

static FsStatus make_hint(Descent *descent, const Expr *value, double leaf_rows, const Expr **out) {
    const Vector *keys = descent->keys;
    if (type_is_floating(keys->type) || type_is_nested(keys->type) || !type_same(keys->type, value->type)) return FS_OK;
    bool lists_keys =
        keys->length <= FS_MIN(FS_MAX(leaf_rows / LEAF_ROWS_A_SORTED_KEY, ALWAYS_SORTED_KEYS), MAX_SORTED_KEYS);
    if (lists_keys && !descent->sorted) FS_TRY(sort_keys(descent));
    Bounds bounds = descent->sorted ? (Bounds){0} : vector_bounds(keys);
    if (descent->sorted) *out = key_hint_among(descent->arena, value, descent->sorted);
    if (bounds.known) *out = key_hint_between(descent->arena, value, bounds);
    return FS_OK;
}

static FsStatus add_filter(Descent *descent, const Plan *leaf, const Expr *value, bool has_work_between) {
    Execution *execution = descent->execution;
    JoinFilter filter = {execution->join_filters, leaf, value};
    if (leaf->kind == PLAN_SCAN)
        FS_TRY(make_hint(descent, value, (double)leaf->scan.source->estimated_rows, &filter.hint));
    if (leaf->estimated_rows >= FS_MAX((double)descent->keys->length * LEAF_ROWS_A_KEY, MIN_LEAF_ROWS) &&
        (has_work_between || key_set_beats_probe(descent->keys))) {
        if (!descent->set) FS_TRY(key_set_new(descent->arena, descent->keys, &descent->set, descent->err));
        filter.keys = descent->set;
    }
    if (!filter.hint && !filter.keys) return FS_OK;
    leaf->measures->join_filters++;
    execution->join_filters = arena_copy(execution->arena, &filter, sizeof(filter));
    return FS_OK;
}

/* Whether dropping the input's rows by `value` changes none of the node's other rows. */
static bool lets_pass(const Plan *plan, uint32_t input, const Expr *value) {
    if (!expr_reads_only(value, plan->inputs.items[input]->output) || node_is_random(plan)) return false;
    switch (plan->kind) {
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_GENERATE:
    case PLAN_EXPAND:
    case PLAN_AGGREGATE: return true;
    case PLAN_JOIN:
        return plan->join.type == JOIN_INNER ||
               (plan->join.type != JOIN_FULL && input == (plan->join.type == JOIN_RIGHT));
    case PLAN_WINDOW: {
        ExprList keys = window_partition(expr_unaliased(plan->exprs.items[0]));
        LIST_EACH (key, keys)
            if (expr_equal(expr_unaliased(*key), value)) return true;
        return false;
    }
    default: return false;
    }
}

static FsStatus descend(Descent *descent, const Plan *plan, const Expr *value, bool has_work_between) {
    enum { MAX_VALUE_NODES = 16 };
    Arena *arena = descent->execution->arena;
    if (stack_is_low() || expr_node_count(value, MAX_VALUE_NODES) > MAX_VALUE_NODES || expr_can_fail(value) ||
        !expr_is_deterministic(value) || expr_contains(value, EXPR_AGGREGATE) || !expr_contains(value, EXPR_COLUMN))
        return FS_OK;
    if (plan->inputs.count == 0) return add_filter(descent, plan, value, has_work_between);
    ExprList named = plan->kind == PLAN_PROJECT     ? plan->exprs
                     : plan->kind == PLAN_AGGREGATE ? plan->keys
                                                    : (ExprList){0};
    if (plan->kind == PLAN_AGGREGATE && !expr_reads_only(value, named)) return FS_OK;
    has_work_between |= plan->kind == PLAN_PROJECT ? exprs_contain(named, EXPR_ALIAS) : plan->kind != PLAN_SET;
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        const Plan *input = plan->inputs.items[i];
        ColumnMap columns =
            plan->kind == PLAN_SET ? column_map_pairs(arena, plan->output, input->output) : column_map_of(arena, named);
        const Expr *below = expr_substitute(&columns, value);
        if (plan->kind == PLAN_SET || lets_pass(plan, i, below))
            FS_TRY(descend(descent, input, below, has_work_between));
    }
    return FS_OK;
}

FsStatus join_filter_add(Execution *execution, Arena *arena, const Vector *keys, uint32_t count, const Plan *probe,
                         const Expr *key, FsError *err) {
    return descend(&(Descent){execution, arena, vector_slice(arena, keys, 0, count), .err = err}, probe, key, false);
}

ExprList join_filter_hints(const Execution *execution, const Plan *scan) {
    ExprList hints = {0};
    for (const JoinFilter *filter = execution->join_filters; filter; filter = filter->next)
        if (filter->leaf == scan && filter->hint) list_push(execution->arena, &hints, filter->hint);
    return hints;
}

void stream_apply_join_filters(Stream *stream, const Plan *leaf) {
    for (const JoinFilter *filter = stream->execution->join_filters; filter; filter = filter->next)
        if (filter->leaf == leaf && filter->keys) stream_filter_by_keys(stream, filter->value, filter->keys);
}
