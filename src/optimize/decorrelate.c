/* Rids a subquery of its parameters, so that it runs once, as one side of a join.
 *
 * Projections and filters at its top simply move into the join. Below them, each node is rewritten to compute its rows
 * for all values of the parameters at once, which it carries as extra columns (Neumann and Kemper, "Unnesting Arbitrary
 * Queries", 2015). Those columns start where a filter equates every parameter with a value of its input, or else at a
 * cross join with the domain: the distinct values that the outer rows have. */
#include "base/nesting.h"
#include "eval/typed_window.h"
#include "optimize/lowering.h"
#include "plan/python_kinds.h"

typedef struct Decorrelation {
    Lowering *lowering;
    const Typer *typer;
    Arena *arena;
    Plan **outer;
    const Plan *outer_rows; /* set once the domain is used */
    ExprList parameters, values;
} Decorrelation;

/* Adds the values that are not columns yet, and returns a column for each. */
static ExprList add_columns(Arena *arena, Plan **plan, ExprList values) {
    ExprList named = {(*plan)->output.items, (*plan)->output.count}, columns = {0};
    LIST_EACH (value, values) {
        if ((*value)->kind != EXPR_COLUMN) list_push(arena, &named, expr_alias(arena, *value, "parameter"));
        list_push(arena, &columns,
                  (*value)->kind == EXPR_COLUMN ? *value : expr_reference(arena, named.items[named.count - 1]));
    }
    if (named.count > (*plan)->output.count) *plan = project_above(arena, *plan, named);
    return columns;
}

const Expr *add_presence(Arena *arena, Plan **plan) {
    Expr *column = expr_copy(arena, add_columns(arena, plan, ARGS(typed_integer(arena, &type_boolean, true))).items[0]);
    column->nullable = true;
    return column;
}

static FsStatus domain_of(Decorrelation *job, Plan **out) {
    if (!job->outer_rows && plan_is_correlated(*job->outer))
        return fs_unsupported(job->typer->err, "This nesting of correlated subqueries");
    if (!job->outer_rows) job->outer_rows = share(job->lowering, job->outer);
    Plan *rows = reread_of(job->arena, job->outer_rows);
    ColumnMap columns = column_map_pairs(job->arena, job->outer_rows->output, rows->output);
    *out = plan_new(job->arena, PLAN_AGGREGATE, rows);
    LIST_EACH (value, job->values)
        list_push(job->arena, &(*out)->keys, expr_alias(job->arena, expr_substitute(&columns, *value), "parameter"));
    (*out)->output = exprs_references(job->arena, (*out)->keys);
    return FS_OK;
}

/* Only the domain can hold nulls. */
static FsStatus equate(const Decorrelation *job, ExprList a, ExprList b, ExprList *out) {
    return compare_pairs(job->typer, job->outer_rows ? "<=>" : "=", a, b, out);
}

static void substitute_in(const Decorrelation *job, Plan *plan, ExprList columns) {
    ColumnMap map = column_map_pairs(job->arena, job->parameters, columns);
    plan->exprs = exprs_substitute(&map, plan->exprs);
    plan->condition = expr_substitute(&map, plan->condition);
    if (plan->kind == PLAN_AGGREGATE) plan->keys = exprs_substitute(&map, plan->keys);
}

static FsStatus bind(Decorrelation *job, Plan **slot, ExprList *columns);

/* Finds `value = parameter` for every parameter, and takes those conjuncts out. */
static bool take_equalities(const Decorrelation *job, ExprList *conjuncts, ExprList *values) {
    ExprList rest = {0};
    *values = (ExprList){arena_new_array(job->arena, const Expr *, job->parameters.count), job->parameters.count};
    LIST_EACH (conjunct, *conjuncts) {
        bool is_taken = false;
        for (int side = 0; side < 2 && !is_taken && expr_is_equality(*conjunct); side++) {
            const Expr *parameter = (*conjunct)->args.items[side], *value = (*conjunct)->args.items[!side];
            int32_t position = parameter->kind == EXPR_OUTER ? columns_find(job->parameters, parameter->id) : -1;
            is_taken = position >= 0 && !values->items[position] && !expr_contains(value, EXPR_OUTER) &&
                       type_equal(parameter->type, value->type) && expr_is_deterministic(value);
            if (is_taken) values->items[position] = value;
        }
        if (!is_taken) list_push(job->arena, &rest, *conjunct);
    }
    LIST_EACH (value, *values)
        if (!*value) return false;
    *conjuncts = rest;
    return true;
}

/* `*columns` stays empty if the filter does not equate all parameters. */
static FsStatus bind_by_equalities(Decorrelation *job, Plan **slot, ExprList *columns) {
    Plan *filter = *slot, *input = filter->inputs.items[0];
    ExprList conjuncts = {0}, values;
    expr_split_conjuncts(job->arena, filter->condition, &conjuncts);
    if (plan_is_correlated(input) || !take_equalities(job, &conjuncts, &values)) return FS_OK;
    *columns = add_columns(job->arena, &input, values);
    LIST_EACH (column, *columns) {
        const Expr *has_value;
        FS_TRY(typed_call(job->typer, "isnotnull", ARGS(*column), &has_value));
        list_push(job->arena, &conjuncts, has_value);
    }
    *slot = filter_above(job->arena, input, conjuncts);
    substitute_in(job, *slot, *columns);
    return FS_OK;
}

static FsStatus value_without_rows(const Typer *typer, const Expr *call, const Expr **out) {
    const AggregateOps *ops = call->function->aggregate;
    AggregateCall finish = {call->function, typer->arena, typer->arena, arena_zalloc(typer->arena, ops->state_bytes),
                            1};
    const Vector *value;
    FS_TRY(ops->finish(&finish, &value, typer->err));
    *out = expr_literal(typer->arena, value);
    return FS_OK;
}

static FsStatus bind_aggregate(Decorrelation *job, Plan *aggregate, ExprList *columns) {
    FS_TRY(bind(job, &aggregate->inputs.items[0], columns));
    substitute_in(job, aggregate, *columns);
    aggregate->keys = exprs_concatenate(job->arena, aggregate->keys, *columns);
    aggregate->output = exprs_concatenate(job->arena, aggregate->output, *columns);
    return FS_OK;
}

/* An aggregate without keys has a row even for values that no input row has: `count` is then 0. This adds its columns,
 * under their ids, to each row of `*left`. */
static FsStatus join_totals(Decorrelation *job, Plan **left, ExprList left_values, Plan *aggregate) {
    Arena *arena = job->arena;
    ExprList wanted = aggregate->exprs, columns, conditions = {0}, totals = {0};
    aggregate->exprs = (ExprList){0};
    LIST_EACH (item, wanted)
        list_push(arena, &aggregate->exprs, expr_alias(arena, expr_unaliased(*item), (*item)->name));
    aggregate->output = exprs_references(arena, aggregate->exprs);
    FS_TRY(bind_aggregate(job, aggregate, &columns));
    FS_TRY(equate(job, left_values, columns, &conditions));
    Plan *right = aggregate;
    const Expr *is_present = NULL;
    for (uint32_t i = 0; i < wanted.count; i++) {
        const Expr *total = aggregate->output.items[i], *empty;
        FS_TRY(value_without_rows(job->typer, expr_unaliased(wanted.items[i]), &empty));
        if (!empty->nullable && !is_present) is_present = add_presence(arena, &right);
        if (!empty->nullable) FS_TRY(typed_form(job->typer, EXPR_CASE, ARGS(is_present, total, empty), &total));
        list_push(arena, &totals, expr_with_args(arena, wanted.items[i], exprs_of(arena, total)));
    }
    Plan *join = join_above(arena, JOIN_LEFT, *left, right, expr_conjunction(arena, conditions));
    *left = project_above(arena, join, exprs_concatenate(arena, (*left)->output, totals));
    return FS_OK;
}

static FsStatus bind_join(Decorrelation *job, Plan *join, ExprList *columns, Plan **out) {
    JoinType type = join->join.type;
    Plan **sides = join->inputs.items;
    bool binds_right = plan_is_correlated(sides[1]) || type == JOIN_RIGHT || type == JOIN_FULL;
    bool binds_left = plan_is_correlated(sides[0]) || !binds_right || (type != JOIN_INNER && type != JOIN_RIGHT);
    ExprList left = {0}, right = {0}, conditions = {0};
    if (binds_left) FS_TRY(bind(job, &sides[0], &left));
    if (binds_right) FS_TRY(bind(job, &sides[1], &right));
    *columns = !binds_left || type == JOIN_RIGHT ? right : left;
    substitute_in(job, join, *columns);
    if (binds_left && binds_right) FS_TRY(equate(job, left, right, &conditions));
    expr_split_conjuncts(job->arena, join->condition, &conditions);
    join->condition = expr_conjunction(job->arena, conditions);
    join->output = exprs_concatenate(job->arena, join->output, *columns);
    if (type != JOIN_FULL) return FS_OK;
    join->output = exprs_concatenate(job->arena, join->output, right);
    ExprList merged = {arena_array(job->arena, const Expr *, left.count), left.count};
    for (uint32_t i = 0; i < left.count; i++)
        FS_TRY(typed_form(job->typer, EXPR_COALESCE, ARGS(left.items[i], right.items[i]), &merged.items[i]));
    *columns = add_columns(job->arena, out, merged);
    return FS_OK;
}

static FsStatus bind_union(Decorrelation *job, Plan *plan, ExprList *columns) {
    LIST_EACH (input, plan->inputs) {
        ExprList own = (*input)->output;
        FS_TRY(bind(job, input, columns));
        *input = project_above(job->arena, *input, exprs_concatenate(job->arena, own, *columns));
    }
    *columns = fresh_columns(job->arena, job->parameters);
    plan->output = exprs_concatenate(job->arena, plan->output, *columns);
    return FS_OK;
}

/* The first rows for each value of the parameters. */
static FsStatus bind_limit(Decorrelation *job, Plan **slot, ExprList *columns) {
    Arena *arena = job->arena;
    const Plan *limit = *slot;
    Plan *input = limit->inputs.items[0], *sort = input->kind == PLAN_SORT ? input : NULL;
    if (sort) input = sort->inputs.items[0];
    FS_TRY(bind(job, &input, columns));
    if (sort) substitute_in(job, sort, *columns);
    const Expr *number;
    FS_TRY(number_rows(job->typer, &input, *columns, sort ? sort->exprs : (ExprList){0}, &number));
    int64_t last = FS_MIN(limit->limit, INT32_MAX) + limit->offset;
    ExprList tests = {0};
    FS_TRY(compare_pairs(job->typer, "<=", ARGS(typed_integer(arena, &type_long, limit->offset + 1), number),
                         ARGS(number, typed_integer(arena, &type_long, last)), &tests));
    *slot = filter_above(arena, input, tests);
    return FS_OK;
}

/* Makes the plan yield its rows for all values of the parameters, which are then `*columns`. */
static FsStatus bind(Decorrelation *job, Plan **slot, ExprList *columns) {
    FS_TRY(nesting_check(0, job->typer->err));
    Plan *plan = *slot;
    *columns = (ExprList){0};
    if (!plan_is_correlated(plan) || (plan->kind == PLAN_AGGREGATE && plan->keys.count == 0)) {
        FS_TRY(domain_of(job, slot));
        *columns = (*slot)->output;
        if (plan_is_correlated(plan)) return join_totals(job, slot, *columns, plan);
        *slot = join_above(job->arena, JOIN_INNER, plan, *slot, NULL);
        return FS_OK;
    }
    switch (plan->kind) {
    case PLAN_AGGREGATE: return bind_aggregate(job, plan, columns);
    case PLAN_JOIN: return bind_join(job, plan, columns, slot);
    case PLAN_SET: return bind_union(job, plan, columns);
    case PLAN_LIMIT: return bind_limit(job, slot, columns);
    case PLAN_FILTER: FS_TRY(bind_by_equalities(job, slot, columns)); break;
    case PLAN_PROJECT:
    case PLAN_SORT:
    case PLAN_WINDOW:
    case PLAN_GENERATE:
    case PLAN_EXPAND: break;
    default:
        if (node_calls_for_each_row(plan)) break;
        return fs_unsupported(job->typer->err, "An outer column below this kind of step");
    }
    if (columns->count > 0) return FS_OK;
    FS_TRY(bind(job, &plan->inputs.items[0], columns));
    substitute_in(job, plan, *columns);
    plan->output = exprs_concatenate(job->arena, plan->output, *columns);
    plan->exprs = exprs_concatenate(job->arena, plan->exprs, plan->kind == PLAN_PROJECT ? *columns : (ExprList){0});
    for (uint32_t i = 0; plan->kind == PLAN_WINDOW && i < plan->exprs.count; i++) {
        const Expr *window = window_with_more_partition(job->arena, expr_unaliased(plan->exprs.items[i]), *columns);
        plan->exprs.items[i] = expr_with_args(job->arena, plan->exprs.items[i], exprs_of(job->arena, window));
    }
    return FS_OK;
}

static bool is_random(const Expr *expr, const void *unused) { return !expr_is_deterministic(expr); }

static void move_top_into_join(Arena *arena, Joinable *subquery) {
    for (Plan *top; plan_is_correlated(top = subquery->plan); subquery->plan = top->inputs.items[0]) {
        if ((top->kind != PLAN_PROJECT && top->kind != PLAN_FILTER && top->kind != PLAN_SORT) ||
            node_has(top, is_random, NULL))
            return;
        ColumnMap values = column_map_of(arena, top->kind == PLAN_PROJECT ? top->exprs : (ExprList){0});
        ExprList own = {0};
        expr_split_conjuncts(arena, top->condition, &own);
        subquery->results = exprs_substitute(&values, subquery->results);
        subquery->conditions = exprs_concatenate(arena, own, exprs_substitute(&values, subquery->conditions));
    }
}

FsStatus decorrelate(Lowering *lowering, Plan **outer, Plan *subquery, ExprList parameters, ExprList values,
                     Joinable *out) {
    Arena *arena = lowering->typer->arena;
    Decorrelation job = {lowering, lowering->typer, arena, outer, NULL, parameters, values};
    if (parameters.count > 0) FS_TRY(push_limits(job.typer, &subquery));
    *out = (Joinable){subquery, .results = subquery->output};
    if (parameters.count == 0) return FS_OK;
    move_top_into_join(arena, out);
    ColumnMap outer_values = column_map_pairs(arena, parameters, values);
    out->results = exprs_substitute(&outer_values, out->results);
    out->conditions = exprs_substitute(&outer_values, out->conditions);
    if (!plan_is_correlated(out->plan)) return FS_OK;
    if (out->plan->kind == PLAN_AGGREGATE && out->plan->keys.count == 0) {
        FS_TRY(join_totals(&job, outer, values, out->plan));
        out->plan = plan_one_row(arena);
        return FS_OK;
    }
    ExprList columns;
    FS_TRY(bind(&job, &out->plan, &columns));
    return equate(&job, values, columns, &out->conditions);
}
