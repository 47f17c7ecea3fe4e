/* Runs a join once if the query has it twice. By now each has its own filters, so equal joins have equal rows. */
#include "base/nesting.h"
#include "formats/source.h"
#include "optimize/lowering.h"

typedef struct Occurrences {
    Fingerprint fingerprint;
    uint32_t count;
    const Plan *shared;
} Occurrences;

typedef struct Sharing {
    const Typer *typer;
    Fingerprinter *fingerprinter;
    ColumnMap by_fingerprint, by_node;
    PlanList shared;
} Sharing;

/* Returns false for a plan with a recursion, whose joins differ from step to step. */
static bool count_joins(const Plan *plan, uint32_t *count) {
    *count += plan->kind == PLAN_JOIN;
    LIST_EACH (input, plan->inputs)
        if (stack_is_low() || !count_joins(*input, count)) return false;
    return plan->kind != PLAN_RECURSION;
}

static FsStatus find_repeats(Sharing *sharing, const Plan *plan) {
    FS_TRY(nesting_check(0, sharing->typer->err));
    if (plan->kind == PLAN_JOIN) {
        Occurrences own = {0};
        FS_TRY(plan_fingerprint(sharing->fingerprinter, plan, &own.fingerprint, sharing->typer->err));
        Occurrences *known = (Occurrences *)column_map_get(&sharing->by_fingerprint, own.fingerprint.low | 1);
        if (!known || !fingerprints_equal(known->fingerprint, own.fingerprint))
            known = arena_copy(sharing->typer->arena, &own, sizeof(own));
        column_map_put(&sharing->by_fingerprint, own.fingerprint.low | 1, (const Expr *)known);
        node_note_put(&sharing->by_node, plan, known);
        if (++known->count > 1) return FS_OK;
    }
    LIST_EACH (input, plan->inputs) FS_TRY(find_repeats(sharing, *input));
    return FS_OK;
}

/* A join to a small table is quicker to repeat than to keep, unless it drops most of the rows. */
static bool is_worth_keeping(const Plan *join) {
    enum { SMALL_RATIO = 16 };
    double left = join->inputs.items[0]->estimated_rows, right = join->inputs.items[1]->estimated_rows;
    return join->estimated_rows <= (double)MORSEL_ROWS * SMALL_RATIO ||
           FS_MIN(left, right) * SMALL_RATIO > FS_MAX(left, right) ||
           join->estimated_rows * SMALL_RATIO < FS_MAX(left, right);
}

static FsStatus replace_repeats(void *context, Plan **slot) {
    Sharing *sharing = context;
    Arena *arena = sharing->typer->arena;
    Plan *plan = *slot;
    Occurrences *known = plan->kind == PLAN_JOIN ? (Occurrences *)node_note(&sharing->by_node, plan) : NULL;
    if (known && known->shared) {
        *slot = reread_of(arena, known->shared);
        (*slot)->output = plan->output;
        note_rewrite(sharing->typer, "ShareJoins", "Computed a join once, where the query has it several times.", NULL,
                     NULL);
        return FS_OK;
    }
    LIST_EACH (input, plan->inputs) FS_TRY(replace_repeats(sharing, input));
    if (known && known->count > 1 && is_worth_keeping(plan)) known->shared = share_in(arena, &sharing->shared, slot);
    if (known && !known->shared) known->count = 0;
    return FS_OK;
}

FsStatus share_joins(const Typer *typer, Plan **plan) {
    uint32_t join_count = 0;
    if (!count_joins(*plan, &join_count) || join_count < 2) return FS_OK;
    Arena *arena = typer->arena;
    Sharing sharing = {typer, fingerprinter_of_versions(arena, source_listing), column_map_make(arena),
                       column_map_make(arena)};
    FS_TRY(find_repeats(&sharing, *plan));
    return share_within(arena, plan, &sharing.shared, replace_repeats, &sharing);
}
