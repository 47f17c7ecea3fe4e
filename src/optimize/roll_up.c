/* Computes each level of a rollup from the level before it, which has fewer rows than the first. */
#include "optimize/lowering.h"

static ExprList set_at(const Plan *expand, uint32_t index) {
    return (ExprList){expand->exprs.items + (size_t)index * expand->defined.count, expand->defined.count};
}

static ExprList columns_in(Arena *arena, ExprList set) {
    ExprList columns = {0};
    LIST_EACH (key, set) expr_collect_columns(arena, *key, &columns);
    return columns;
}

static bool is_rollup(Arena *arena, const Plan *aggregate, ExprList keys) {
    const Plan *expand = aggregate->inputs.items[0];
    LIST_EACH (key, aggregate->keys)
        if ((*key)->kind != EXPR_COLUMN || !expr_reads_only(*key, expand->defined)) return false;
    LIST_EACH (call, aggregate->exprs)
        if (!expr_reads_only(*call, expand->inputs.items[0]->output)) return false;
    if (columns_in(arena, aggregate->keys).count != expand->defined.count ||
        columns_in(arena, set_at(expand, 0)).count != keys.count)
        return false;
    for (uint32_t i = 0; i < expand->exprs.count / expand->defined.count; i++) {
        ExprList set = set_at(expand, i);
        LIST_EACH (key, set)
            if (!expr_reads_only(*key, keys)) return false;
        keys = columns_in(arena, set);
    }
    return true;
}

/* Its rows have the keys of its set, and then a value for each aggregate. */
typedef struct Level {
    Plan *rows;
    ExprList keys; /* as the sets name them */
} Level;

static ExprList values_of(Level level) {
    return (ExprList){level.rows->output.items + level.keys.count, level.rows->output.count - level.keys.count};
}

static ColumnMap key_map(Arena *arena, Level level) {
    return column_map_pairs(arena, level.keys, (ExprList){level.rows->output.items, level.keys.count});
}

static FsStatus add_values(const Typer *typer, Level *level, ExprList named_keys, ExprList values, ExprList calls) {
    for (uint32_t i = 0; i < calls.count; i++) {
        const Expr *value;
        FS_TRY(typed_coerce(typer, values.items[i], calls.items[i]->type, &value));
        list_push(typer->arena, &named_keys, expr_alias(typer->arena, value, calls.items[i]->name));
    }
    level->rows = project_above(typer->arena, level->rows, named_keys);
    return FS_OK;
}

/* A constant key keeps an empty input from giving a row. */
static FsStatus coarsen(const Typer *typer, Level *level, ExprList keys, ExprList calls) {
    Arena *arena = typer->arena;
    ColumnMap held = key_map(arena, *level);
    ExprList values = values_of(*level), own_keys = exprs_substitute(&held, keys);
    Plan *step = plan_new(arena, PLAN_AGGREGATE, level->rows);
    step->keys = keys.count ? own_keys : exprs_of(arena, expr_alias(arena, typed_integer(arena, &type_int, 0), "all"));
    for (uint32_t i = 0; i < calls.count; i++) {
        const char *name = expr_unaliased(calls.items[i])->function->def->name;
        const Expr *call;
        FS_TRY(typed_call(typer, name, ARGS(values.items[i]), &call));
        list_push(arena, &step->exprs, expr_alias(arena, call, name));
    }
    step->output = exprs_references(arena, exprs_concatenate(arena, step->keys, step->exprs));
    *level = (Level){step, keys};
    return add_values(typer, level, (ExprList){own_keys.items, own_keys.count}, exprs_references(arena, step->exprs),
                      calls);
}

static Plan *rows_of_set(Arena *arena, Level level, const Plan *aggregate, ExprList set) {
    ColumnMap held = key_map(arena, level);
    ColumnMap chosen = column_map_pairs(arena, aggregate->inputs.items[0]->defined, exprs_substitute(&held, set));
    ExprList values = exprs_concatenate(arena, exprs_substitute(&chosen, aggregate->keys), values_of(level)),
             named = {0};
    for (uint32_t i = 0; i < values.count; i++)
        list_push(arena, &named, expr_alias(arena, values.items[i], aggregate->output.items[i]->name));
    return project_above(arena, level.rows, named);
}

FsStatus roll_up_in_steps(const Typer *typer, PlanList *shared, ExprList keys, Plan **slot) {
    Arena *arena = typer->arena;
    const Plan *aggregate = *slot, *expand = aggregate->inputs.items[0];
    if (!is_rollup(arena, aggregate, keys)) return FS_OK;
    Level level = {expand->inputs.items[0], keys};
    ExprList values = {0};
    LIST_EACH (call, aggregate->exprs) list_push(arena, &values, expr_unaliased(*call)->args.items[0]);
    FS_TRY(add_values(typer, &level, (ExprList){keys.items, keys.count}, values, aggregate->exprs));
    Plan *all = *slot = plan_new(arena, PLAN_SET, NULL);
    all->set.op = SET_UNION;
    all->set.all = true;
    all->output = aggregate->output;
    for (uint32_t i = 0, count = expand->exprs.count / expand->defined.count; i < count; i++) {
        if (i > 0) FS_TRY(coarsen(typer, &level, columns_in(arena, set_at(expand, i)), aggregate->exprs));
        const Plan *kept = i + 1 < count ? share_in(arena, shared, &level.rows) : NULL;
        list_push(arena, &all->inputs, rows_of_set(arena, level, aggregate, set_at(expand, i)));
        if (kept) level.rows = reread_of(arena, kept);
    }
    note_rewrite(typer, "AggregateEarly", "Computed each level of a rollup from the level before it.", NULL, NULL);
    return FS_OK;
}
