/* Rows that are computed once and read in several places. */
#include "formats/source.h"
#include "functions/file_facts.h"
#include "optimize/lowering.h"
#include "plan/partitions.h"

static bool reads_previous_step(const Plan *plan, const Plan *recursion) {
    if (plan->kind == PLAN_REREAD) {
        const Plan *source = plan->reread.source;
        return source->kind == PLAN_RECURSION ? source != recursion : source->shared.varies;
    }
    LIST_EACH (input, plan->inputs)
        if (reads_previous_step(*input, recursion)) return true;
    return false;
}

/* The first node that was seen to compute the same rows. */
static const Plan *first_alike(const Lowering *lowering, const Plan *analyzed) {
    const Plan *first = node_note(&lowering->firsts, analyzed);
    return first ? first : analyzed;
}

static bool is_python(const Expr *expr, const void *unused) { return expr->kind == EXPR_PYTHON_UDF; }

static bool reaches_cross_join(const Plan *plan) {
    while (plan->inputs.count == 1 && node_keeps_partitions(plan)) plan = plan->inputs.items[0];
    return plan->kind == PLAN_JOIN && !plan->condition;
}

/* Scans, and what is cheaply computed from them, are quicker to repeat than to keep. A join may be waiting for its
 * condition from above, so joins are shared later, by share_joins.c. */
static bool is_costly(const Plan *plan) {
    return plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_RECURSION || plan->kind == PLAN_WINDOW ||
           plan->kind == PLAN_LIMIT || (node_has(plan, is_python, NULL) && !reaches_cross_join(plan));
}

bool is_worth_sharing(const Lowering *lowering, const Plan *analyzed) {
    const Plan *first = first_alike(lowering, analyzed);
    bool forgets_origins = analyzed->kind == PLAN_AGGREGATE || analyzed->kind == PLAN_RECURSION;
    return node_note(&lowering->visits, first) == lowering && is_costly(analyzed) &&
           (forgets_origins || !lowering->asks_origins) && !plan_is_correlated(analyzed) &&
           !reads_previous_step(analyzed, analyzed->kind == PLAN_RECURSION ? analyzed->recursion.self : NULL);
}

static bool is_subquery(const Expr *expr, const void *unused) { return expr->kind == EXPR_SUBQUERY; }

static bool is_file_fact(const Expr *expr, const void *unused) {
    return expr->kind == EXPR_CALL && function_file_fact(expr->function);
}

/* Nodes of a recursion differ by what they reread, which fingerprints do not show. */
static void note_first_alike(Lowering *lowering, const Plan *analyzed) {
    Fingerprint own, other;
    FsError ignored; /* it is then only shared with itself */
    if (!lowering->fingerprinter || lowering->has_recursion || analyzed->kind == PLAN_RECURSION ||
        !is_costly(analyzed) || plan_fingerprint(lowering->fingerprinter, analyzed, &own, &ignored) != FS_OK)
        return;
    const Plan *first = (const Plan *)column_map_get(&lowering->by_fingerprint, own.low | 1);
    if (!first)
        column_map_put(&lowering->by_fingerprint, own.low | 1, (const Expr *)analyzed);
    else if (plan_fingerprint(lowering->fingerprinter, first, &other, &ignored) == FS_OK &&
             fingerprints_equal(own, other))
        node_note_put(&lowering->firsts, analyzed, first);
}

static bool visit_subquery(const Expr *expr, const void *lowering) {
    if (expr->kind == EXPR_SUBQUERY) count_visits((Lowering *)lowering, expr->subquery->plan);
    return false;
}

/* A node is marked with itself when first reached, and with `lowering` from then on. */
void count_visits(Lowering *lowering, const Plan *analyzed) {
    note_first_alike(lowering, analyzed);
    const Plan *first = first_alike(lowering, analyzed);
    const void *mark = node_note(&lowering->visits, first);
    node_note_put(&lowering->visits, first, mark ? (const void *)lowering : first);
    if ((mark == lowering && first == analyzed) || is_worth_sharing(lowering, analyzed)) return;
    if (!lowering->fingerprinter && (analyzed->inputs.count > 1 || node_has(analyzed, is_subquery, NULL)))
        lowering->fingerprinter = fingerprinter_of_versions(lowering->typer->arena, source_listing);
    lowering->has_recursion |= analyzed->kind == PLAN_RECURSION;
    lowering->asks_origins |= node_has(analyzed, is_file_fact, NULL) ||
                              (analyzed->kind != PLAN_PYTHON && node_observes_partitions(analyzed)) ||
                              (analyzed->kind == PLAN_PYTHON && plan_chooses_partitions(analyzed));
    LIST_EACH (input, analyzed->inputs) count_visits(lowering, *input);
    node_has(analyzed, visit_subquery, lowering);
}

const Plan *source_for(const Lowering *lowering, const Plan *analyzed) {
    return node_note(&lowering->sources, first_alike(lowering, analyzed));
}

void set_source(Lowering *lowering, const Plan *analyzed, const Plan *source) {
    node_note_put(&lowering->sources, first_alike(lowering, analyzed), source);
}

Plan *reread_of(Arena *arena, const Plan *source) {
    Plan *reread = plan_new(arena, PLAN_REREAD, NULL);
    reread->reread.source = source;
    reread->reread.columns = source->kind == PLAN_RECURSION ? source->defined : source->output;
    reread->output = fresh_columns(arena, reread->reread.columns);
    return reread;
}

const Plan *share_in(Arena *arena, PlanList *all, Plan **plan) {
    Plan *shared = node_over(arena, PLAN_SHARED, *plan);
    shared->shared.number = all->count;
    shared->shared.varies = reads_previous_step(*plan, NULL);
    list_push(arena, all, shared);
    *plan = reread_of(arena, shared);
    (*plan)->output = (ExprList){shared->output.items, shared->output.count};
    return shared;
}

const Plan *share(Lowering *lowering, Plan **plan) { return share_in(lowering->typer->arena, &lowering->shared, plan); }

Plan *root_above(Arena *arena, PlanList shared, Plan *plan) {
    if (shared.count == 0) return plan;
    list_push(arena, &shared, plan);
    Plan *root = node_over(arena, PLAN_ROOT, plan);
    root->inputs = shared;
    return root;
}

FsStatus share_within(Arena *arena, Plan **plan, PlanList *all, FsStatus (*visit)(void *context, Plan **part),
                      void *context) {
    PlanList parts = (*plan)->kind == PLAN_ROOT ? (*plan)->inputs : (PlanList){plan, 1};
    for (uint32_t i = 0; i < parts.count; i++) {
        FS_TRY(visit(context, &parts.items[i]));
        if (i + 1 == parts.count) break;
        parts.items[i]->shared.number = all->count;
        list_push(arena, all, parts.items[i]);
    }
    *plan = root_above(arena, *all, parts.items[parts.count - 1]);
    return FS_OK;
}
