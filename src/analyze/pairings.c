/* Joins that pair rows by something other than a condition alone: `zip`, `nearestByJoin` and the as-of join. */
#include "analyze/windows.h"
#include "eval/typed_window.h"
#include "functions/coercion.h"
#include "plan/fingerprint.h"

/* Lists the projections at the top of a plan, outermost first, and returns what they rest on. */
static Plan *below_projections(Arena *arena, Plan *plan, PlanList *projections) {
    for (; plan->kind == PLAN_PROJECT || plan->kind == PLAN_ALIAS; plan = plan->inputs.items[0])
        if (plan->kind == PLAN_PROJECT) list_push(arena, projections, plan);
    return plan;
}

/* Computes the right side's projections above the left side, which keeps the common rows' columns for them. */
FsStatus analyze_zip(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Arena *arena = analyzer->arena;
    PlanList projections[2] = {0};
    Plan *bases[2];
    Fingerprint fingerprints[2];
    Fingerprinter *fingerprinter = fingerprinter_new(arena);
    for (int side = 0; side < 2; side++) {
        bases[side] = below_projections(arena, inputs[side], &projections[side]);
        FS_TRY(plan_fingerprint(fingerprinter, bases[side], &fingerprints[side], analyzer->err));
    }
    if (!fingerprints_equal(fingerprints[0], fingerprints[1]))
        return fs_fail(analyzer->err, "ZIP_PLANS_NOT_MERGEABLE",
                       "`zip` needs two frames that only select from the same rows.");
    Plan *plan = bases[0];
    ExprList results = {0};
    for (int side = 0; side < 2; side++) {
        ColumnMap current = column_map_pairs(arena, bases[side]->output, bases[0]->output);
        for (uint32_t i = projections[side].count; i-- > 0;) {
            ExprList named = exprs_concatenate(arena, bases[0]->output, results), own = {0};
            LIST_EACH (item, projections[side].items[i]->exprs)
                list_push(arena, &own,
                          expr_alias(arena, expr_substitute(&current, expr_unaliased(*item)), (*item)->name));
            current = column_map_pairs(arena, projections[side].items[i]->output, exprs_references(arena, own));
            plan = project_of(analyzer, plan, exprs_concatenate(arena, named, own));
        }
        LIST_EACH (column, inputs[side]->output) {
            Expr *result = expr_copy(arena, expr_substitute(&current, *column));
            result->name = (*column)->name;
            list_push(arena, &results, result);
        }
    }
    *out = project_of(analyzer, plan, results);
    return FS_OK;
}

static FsStatus append_column(Analyzer *analyzer, Plan **plan, const Expr *value, const Expr **column) {
    const Expr *alias = expr_alias(analyzer->arena, value, "#pairing");
    FS_TRY(select_from(analyzer, *plan, exprs_concatenate(analyzer->arena, (*plan)->output, ARGS(alias)), plan));
    *column = (*plan)->output.items[(*plan)->output.count - 1];
    return FS_OK;
}

/* The condition, and the equality of the columns `names`. */
static FsStatus match_condition(Analyzer *analyzer, const Plan *node, Plan **sides, const Expr **out) {
    Arena *arena = analyzer->arena;
    *out = node->condition;
    LIST_EACH (name, node->names) {
        const Expr *left, *right;
        FS_TRY(resolve_column_name(analyzer, sides[0], *name, &left));
        FS_TRY(resolve_column_name(analyzer, sides[1], *name, &right));
        const Expr *equality =
            syntax_call(arena, "=", ARGS(syntax_resolved(arena, left), syntax_resolved(arena, right)));
        *out = *out ? syntax_call(arena, "and", ARGS(*out, equality)) : equality;
    }
    return FS_OK;
}

/* Numbers the left rows, joins, and ranks the matches of each. */
FsStatus analyze_nearest(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Arena *arena = analyzer->arena;
    Plan *sides[2] = {inputs[0], renumbered(analyzer, inputs[1])}, join = {PLAN_JOIN, .join.type = node->join.type},
         *plan;
    const Expr *number, *rank, *is_near;
    FS_TRY(typed_call(analyzer->typer, "monotonically_increasing_id", (ExprList){0}, &number));
    FS_TRY(append_column(analyzer, &sides[0], number, &number));
    FS_TRY(match_condition(analyzer, node, sides, &join.condition));
    FS_TRY(analyze_join(analyzer, &join, sides, &plan));
    ExprList shown = {0}, order = {0};
    LIST_EACH (column, plan->output)
        if ((*column)->id != number->id) list_push(arena, &shown, *column);
    FS_TRY(resolve_all(analyzer, &(Scope){{plan}}, node->exprs, &order));
    FS_TRY(check_orderable(arena, "sortorder", order.items[0]->type, analyzer->err));
    FS_TRY(typed_row_number(analyzer->typer, ARGS(number), order, &rank));
    FS_TRY(append_column(analyzer, &plan, rank, &rank));
    FS_TRY(expand_template(analyzer, "$1 <= $2", ARGS(rank, typed_integer(arena, &type_int, node->join.match_limit)),
                           &is_near));
    FS_TRY(filter_by(analyzer, plan, is_near, &plan));
    *out = project_of(analyzer, plan, shown);
    return FS_OK;
}
