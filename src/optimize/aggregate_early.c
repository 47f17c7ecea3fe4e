/* Aggregates the large side of a join before the join, where that leaves few rows (Yan and Larson, 1995). The rows are
 * grouped by all of their columns that anything above reads, so each group meets the joins just as each of its rows
 * would have. The aggregate above then adds up the groups' results. */
#include "base/nesting.h"
#include "data/collation.h"
#include "optimize/estimate.h"
#include "optimize/lowering.h"

enum { MIN_ROWS = 1 << 17, ROWS_A_GROUP = 16, MAX_GROUPS = 1 << 14, EXPLODING_RATIO = 4 };

typedef enum Split { SPLIT_NONE, SPLIT_COUNT, SPLIT_SUM, SPLIT_AVERAGE, SPLIT_EXTREME, SPLIT_IGNORES_REPEATS } Split;

static Split split_of(const Typer *typer, const Expr *call) {
    const char *name = call->function->def ? call->function->def->name : "";
    if (call->has_filter || call->function->mode == CAST_TRY || call->function->settings.ansi != typer->settings->ansi)
        return SPLIT_NONE;
    if (strcmp(name, "min") == 0 || strcmp(name, "max") == 0)
        return type_has_collation(call->type) ? SPLIT_NONE : SPLIT_EXTREME;
    Split split =
        strcmp(name, "count") == 0 ? SPLIT_COUNT
        : strcmp(name, "sum") == 0 && type_is_numeric(call->type) && call->type->precision < DECIMAL_MAX_PRECISION
            ? SPLIT_SUM
        : (strcmp(name, "avg") == 0 || strcmp(name, "mean") == 0) && call->type->kind == TYPE_DOUBLE ? SPLIT_AVERAGE
                                                                                                     : SPLIT_NONE;
    return split && call->is_distinct ? SPLIT_IGNORES_REPEATS : split;
}

typedef struct Move {
    const Typer *typer;
    Plan *aggregate;
    Split *splits;
    PlanList path;       /* from below the aggregate to above the new one */
    Plan **slot;         /* of the new one's input */
    ExprList calls;      /* the aggregates over that input's columns, as far as they have any */
    const Expr **guards; /* for each call, a CASE that stays above while its value is summed below; or NULL */
} Move;

static bool adds_nothing(const Expr *value) {
    return value->constant && (vector_is_null(value->constant, 0) ||
                               (!type_is_floating(value->type) && vector_integer_at(value->constant, 0) == 0));
}

/* `sum(CASE WHEN c THEN x END)` can sum x below the join that c waits for. */
static bool lift_guards(Move *move) {
    bool has_lifted = false;
    for (uint32_t i = 0; i < move->calls.count; i++) {
        const Expr *call = move->calls.items[i], *choice = move->splits[i] == SPLIT_SUM ? call->args.items[0] : NULL;
        if (!choice || choice->kind != EXPR_CASE || choice->args.count > 3 || expr_is_interpreted(choice) ||
            expr_can_fail(choice->args.items[1]) || (choice->args.count == 3 && !adds_nothing(choice->args.items[2])))
            continue;
        move->guards[i] = choice;
        move->calls.items[i] =
            expr_with_args(move->typer->arena, call, exprs_of(move->typer->arena, choice->args.items[1]));
        has_lifted = true;
    }
    return has_lifted;
}

static bool can_take_calls(const Move *move, ExprList calls, const Plan *input) {
    for (uint32_t i = 0; i < calls.count; i++)
        if (move->splits[i] < SPLIT_EXTREME && !expr_reads_only(calls.items[i], input->output)) return false;
    return true;
}

/* Goes down the larger sides for as long as they hold all that is counted or summed. */
static void find_place(Move *move) {
    enum { MAX_CALL_NODES = 64 };
    Arena *arena = move->typer->arena;
    PlanList path = {0};
    ExprList calls = move->calls;
    for (Plan *plan = move->aggregate->inputs.items[0], **next; !node_is_random(plan); plan = *next) {
        JoinType type = plan->join.type;
        if (plan->kind == PLAN_JOIN ? type != JOIN_INNER && type != JOIN_LEFT
                                    : plan->kind != PLAN_PROJECT && plan->kind != PLAN_FILTER)
            return;
        next = plan->inputs.items;
        if (plan->kind == PLAN_JOIN && type == JOIN_INNER && next[1]->estimated_rows > next[0]->estimated_rows) next++;
        if (plan->kind == PLAN_PROJECT) {
            ColumnMap values = column_map_of(arena, plan->exprs);
            calls = exprs_substitute(&values, calls);
        }
        LIST_EACH (call, calls)
            if (expr_node_count(*call, MAX_CALL_NODES) > MAX_CALL_NODES) return;
        if (!can_take_calls(move, calls, *next)) return;
        list_push(arena, &path, plan);
        if (plan->kind == PLAN_JOIN)
            *move = (Move){move->typer, move->aggregate, move->splits, path, next, calls, move->guards};
    }
}

/* The new aggregate's keys, and the columns that the path must keep. False if it cannot be made. */
static bool find_keys(Move *move, bool keeps_all_rows, ColumnMap *read, ExprList *keys) {
    const Plan *input = *move->slot;
    LIST_EACH (key, move->aggregate->keys) column_map_add_reads(read, *key);
    for (uint32_t i = 0; i < move->calls.count; i++) {
        if (move->guards[i]) column_map_add_reads(read, move->guards[i]->args.items[0]);
        bool is_safe = expr_reads_only(move->calls.items[i], input->output);
        LIST_EACH (arg, move->calls.items[i]->args)
            is_safe &= (keeps_all_rows || !expr_can_fail(*arg)) && !expr_is_interpreted(*arg);
        if (move->splits[i] == SPLIT_EXTREME && !is_safe) move->splits[i] = SPLIT_IGNORES_REPEATS;
        if (move->splits[i] == SPLIT_IGNORES_REPEATS)
            column_map_add_reads(read, move->aggregate->exprs.items[i]);
        else if (!is_safe)
            return false; /* it would also meet the rows that the join drops */
    }
    LIST_EACH (node, move->path) {
        column_map_add_reads(read, (*node)->condition);
        LIST_EACH (named, (*node)->exprs)
            if ((*node)->kind == PLAN_EXPAND || column_map_get(read, (*named)->id)) column_map_add_reads(read, *named);
    }
    LIST_EACH (node, move->path) /* a Python function may count its calls */
        LIST_EACH (named, (*node)->exprs)
            if (expr_is_interpreted(*named)) return false;
    LIST_EACH (column, input->output)
        if (column_map_get(read, (*column)->id)) list_push(read->arena, keys, *column);
    return keys->count > 0;
}

static bool is_cheaper(const Estimator *estimator, const Move *move, ExprList keys) {
    double rows = (*move->slot)->estimated_rows, joined_rows = move->aggregate->inputs.items[0]->estimated_rows;
    double groups = estimate_combinations(estimator, keys);
    return groups > 0 && rows >= MIN_ROWS && groups * ROWS_A_GROUP <= FS_MIN(rows, joined_rows) &&
           (groups <= MAX_GROUPS || joined_rows >= rows * EXPLODING_RATIO);
}

/* Adds the aggregate to a node that lacks it, and gives its column. */
static FsStatus add_call(const Typer *typer, Plan *node, const char *name, ExprList args, const Expr **column) {
    FS_TRY(typed_call(typer, name, args, column));
    uint32_t index = 0;
    while (index < node->exprs.count && !expr_equal(expr_unaliased(node->exprs.items[index]), *column)) index++;
    if (index == node->exprs.count) list_push(typer->arena, &node->exprs, expr_alias(typer->arena, *column, name));
    *column = expr_reference(typer->arena, node->exprs.items[index]);
    return FS_OK;
}

/* A group's sum may overflow though the join then drops the group, so the error is raised only above. */
static FsStatus sum_checked_later(const Typer *typer, Plan *early, ExprList args, const Expr **out) {
    const Expr *sum, *count, *has_rows, *overflow;
    FS_TRY(add_call(typer, early, "try_sum", args, &sum));
    FS_TRY(add_call(typer, early, "count", args, &count));
    FS_TRY(typed_call(typer, ">", ARGS(count, typed_integer(typer->arena, &type_long, 0)), &has_rows));
    FS_TRY(typed_call(typer, "+", ARGS(count, typed_integer(typer->arena, &type_long, INT64_MAX)), &overflow));
    FS_TRY(typed_form(typer, EXPR_CASE, ARGS(has_rows, overflow), &overflow));
    return typed_form(typer, EXPR_COALESCE, ARGS(sum, overflow), out);
}

static FsStatus split_call(const Typer *typer, Split split, const Expr *call, const Expr *guard, Plan *early,
                           Plan *late, const Expr **out) {
    const char *name = split == SPLIT_AVERAGE ? "count" : call->function->def->name;
    const Expr *part, *value;
    if (split == SPLIT_SUM && typer->settings->ansi && call->args.items[0]->type->kind == TYPE_LONG)
        FS_TRY(sum_checked_later(typer, early, call->args, &part));
    else
        FS_TRY(add_call(typer, early, name, call->args, &part));
    if (guard) {
        const Expr *otherwise = typed_null(typer->arena, part->type);
        if (guard->args.count == 3) FS_TRY(typed_coerce(typer, guard->args.items[2], part->type, &otherwise));
        FS_TRY(typed_form(typer, EXPR_CASE, ARGS(guard->args.items[0], part, otherwise), &part));
    }
    FS_TRY(add_call(typer, late, split == SPLIT_EXTREME ? name : "sum", ARGS(part), out));
    if (split == SPLIT_COUNT)
        return typed_form(typer, EXPR_COALESCE, ARGS(*out, typed_integer(typer->arena, &type_long, 0)), out);
    if (split != SPLIT_AVERAGE) return typed_coerce(typer, *out, call->type, out);
    FS_TRY(typed_coerce(typer, call->args.items[0], &type_double, &value));
    FS_TRY(add_call(typer, early, "sum", ARGS(value), &part));
    FS_TRY(add_call(typer, late, "sum", ARGS(part), &part));
    return typed_call(typer, "try_divide", ARGS(part, *out), out);
}

static ExprList read_and_added(const ColumnMap *read, ExprList named, ExprList added) {
    ExprList kept = {0};
    LIST_EACH (item, named)
        if (column_map_get(read, (*item)->id)) list_push(read->arena, &kept, *item);
    return exprs_concatenate(read->arena, kept, added);
}

static FsStatus make_move(const Move *move, const ColumnMap *read, ExprList keys, Plan **top) {
    Arena *arena = move->typer->arena;
    Plan *early = *move->slot = plan_new(arena, PLAN_AGGREGATE, *move->slot), *late = move->aggregate;
    ExprList aliases = late->exprs, results = exprs_references(arena, late->keys);
    late->exprs = (ExprList){0};
    for (uint32_t i = 0; i < aliases.count; i++) {
        const Expr *result = expr_reference(arena, aliases.items[i]);
        if (move->splits[i] == SPLIT_IGNORES_REPEATS) {
            list_push(arena, &late->exprs, aliases.items[i]);
        } else {
            FS_TRY(split_call(move->typer, move->splits[i], expr_unaliased(move->calls.items[i]), move->guards[i],
                              early, late, &result));
            result = expr_with_args(arena, aliases.items[i], exprs_of(arena, result));
        }
        list_push(arena, &results, result);
    }
    ExprList added = exprs_references(arena, early->exprs);
    early->keys = keys;
    early->output = exprs_concatenate(arena, keys, added);
    LIST_EACH (node, move->path) {
        if ((*node)->kind == PLAN_PROJECT) (*node)->exprs = read_and_added(read, (*node)->exprs, added);
        (*node)->output = read_and_added(read, (*node)->output, added);
    }
    late->output = exprs_references(arena, exprs_concatenate(arena, late->keys, late->exprs));
    *top = project_above(arena, late, results);
    (*top)->estimated_rows = late->estimated_rows;
    return FS_OK;
}

/* Grouping sets repeat each row for each set, so one grouping by all the keys first costs little even if it fails. */
static bool pays_below_sets(Move *move, Plan *expand) {
    enum { MIN_SETS = 3 };
    move->slot = expand->inputs.items;
    list_push(move->typer->arena, &move->path, expand);
    LIST_EACH (key, expand->exprs)
        if (((*key)->kind != EXPR_COLUMN && (*key)->kind != EXPR_LITERAL) || type_has_collation((*key)->type))
            return false;
    for (uint32_t i = 0; i < move->calls.count; i++)
        if (move->splits[i] == SPLIT_IGNORES_REPEATS) return false;
    return expand->exprs.count >= MIN_SETS * expand->defined.count &&
           (*move->slot)->estimated_rows >= BATCH_ROWS * ROWS_A_GROUP;
}

typedef struct Walk {
    Estimator estimator;
    PlanList shared;
    bool is_in_recursion; /* where nothing is shared */
} Walk;

static FsStatus move_down(Walk *walk, Plan **slot) {
    Estimator *estimator = &walk->estimator;
    const Typer *typer = estimator->typer;
    Plan *plan = *slot;
    if (plan->kind != PLAN_AGGREGATE || node_is_random(plan)) return FS_OK;
    Move move = {typer, plan, arena_array(typer->arena, Split, plan->exprs.count),
                 .guards = arena_new_array(typer->arena, const Expr *, plan->exprs.count)};
    for (uint32_t i = 0; i < plan->exprs.count; i++) {
        list_push(typer->arena, &move.calls, expr_unaliased(plan->exprs.items[i]));
        if (!(move.splits[i] = split_of(typer, move.calls.items[i]))) return FS_OK;
    }
    bool has_sets = plan->inputs.items[0]->kind == PLAN_EXPAND;
    if (has_sets && !pays_below_sets(&move, plan->inputs.items[0])) return FS_OK;
    if (!has_sets) find_place(&move);
    if (!move.slot && lift_guards(&move)) find_place(&move);
    ColumnMap read = column_map_make(typer->arena);
    ExprList keys = {0};
    if (!move.slot || !find_keys(&move, has_sets, &read, &keys) || (!has_sets && !is_cheaper(estimator, &move, keys)))
        return FS_OK;
    FS_TRY(make_move(&move, &read, keys, slot));
    note_rewrite(typer, "AggregateEarly",
                 has_sets ? "Aggregated once by all the keys, and made the grouping sets from that."
                          : "Aggregated below a join, since few groups are cheaper to join than many rows.",
                 keys.items[0], NULL);
    if (!has_sets) return FS_OK;
    FS_TRY(estimate_node(estimator, *move.slot));
    bool has_many_groups = (*move.slot)->estimated_rows > MAX_GROUPS;
    FS_TRY(move_down(walk, move.slot));
    return has_many_groups && !walk->is_in_recursion
               ? roll_up_in_steps(typer, &walk->shared, keys, (*slot)->inputs.items)
               : FS_OK;
}

static FsStatus visit(void *context, Plan **slot) {
    Walk *walk = context;
    bool was_in_recursion = walk->is_in_recursion;
    FS_TRY(nesting_check(0, walk->estimator.typer->err));
    walk->is_in_recursion |=
        (*slot)->kind == PLAN_RECURSION || ((*slot)->kind == PLAN_SHARED && (*slot)->shared.varies);
    LIST_EACH (input, (*slot)->inputs) FS_TRY(visit(walk, input));
    walk->is_in_recursion = was_in_recursion;
    FS_TRY(estimate_node(&walk->estimator, *slot));
    return move_down(walk, slot);
}

FsStatus aggregate_early(const Typer *typer, Plan **plan) {
    Walk walk = {estimator_make(typer, *plan)};
    return share_within(typer->arena, plan, &walk.shared, visit, &walk);
}
