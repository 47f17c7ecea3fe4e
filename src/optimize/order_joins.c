/* Orders inner joins greedily: of the inputs that a condition connects, the pair with the smallest result goes first
 * (Fegaras, 1998). The written order stays unless the new one is clearly cheaper, since it decides the order of rows.
 */
#include "base/nesting.h"
#include "optimize/estimate.h"

enum { MAX_INPUTS = 64, CLEARLY_CHEAPER_RATIO = 2, NEGLIGIBLE_ROWS = 1 << 14 };

typedef struct Conjunct {
    const Expr *expr;
    uint64_t inputs; /* a bit for each that it reads */
} Conjunct;

typedef struct JoinGraph {
    Estimator *estimator;
    Arena *arena;
    PlanList trees;
    uint64_t members[MAX_INPUTS]; /* the inputs in each tree */
    LIST_OF(Conjunct) conjuncts;
    double written_cost;
} JoinGraph;

static bool is_inner_join(const Plan *plan) { return plan->kind == PLAN_JOIN && plan->join.type == JOIN_INNER; }

static bool only_selects(const Plan *plan) {
    LIST_EACH (expr, plan->exprs)
        if ((*expr)->kind != EXPR_COLUMN) return false;
    return plan->kind == PLAN_PROJECT;
}

/* The inner join that the plan is, below projections that compute nothing; or NULL. */
static Plan *inner_join_in(Plan *plan) {
    while (only_selects(plan)) plan = plan->inputs.items[0];
    return is_inner_join(plan) ? plan : NULL;
}

static FsStatus order_tree(Estimator *estimator, Plan **slot);

/* `reserved` counts the inputs that are still to come. */
static FsStatus gather(JoinGraph *graph, Plan **slot, uint32_t reserved) {
    Plan *plan = *slot;
    if (!inner_join_in(plan) || graph->trees.count + reserved + 2 > MAX_INPUTS) {
        FS_TRY(order_tree(graph->estimator, slot));
        graph->members[graph->trees.count] = UINT64_C(1) << graph->trees.count;
        list_push(graph->arena, &graph->trees, *slot);
        return FS_OK;
    }
    FS_TRY(nesting_check(0, graph->estimator->typer->err));
    for (uint32_t i = 0; i < plan->inputs.count; i++)
        FS_TRY(gather(graph, &plan->inputs.items[i], reserved + plan->inputs.count - 1 - i));
    FS_TRY(estimate_node(graph->estimator, plan));
    ExprList own = {0};
    expr_split_conjuncts(graph->arena, plan->condition, &own);
    LIST_EACH (expr, own) list_push(graph->arena, &graph->conjuncts, (Conjunct){*expr});
    if (plan->kind == PLAN_JOIN) graph->written_cost += plan->estimated_rows;
    return FS_OK;
}

static void locate_conjuncts(JoinGraph *graph) {
    LIST_EACH (conjunct, graph->conjuncts) {
        ExprList read = {0};
        expr_collect_columns(graph->arena, conjunct->expr, &read);
        LIST_EACH (column, read)
            for (uint32_t i = 0; i < graph->trees.count; i++)
                if (columns_find(graph->trees.items[i]->output, (*column)->id) >= 0)
                    conjunct->inputs |= graph->members[i];
        if (__builtin_popcountll(conjunct->inputs) < 2)
            conjunct->inputs = UINT64_MAX >> (MAX_INPUTS - graph->trees.count);
    }
}

/* The conjuncts that can first be tested when the two trees meet. */
static ExprList connecting(const JoinGraph *graph, uint32_t a, uint32_t b) {
    uint64_t left = graph->members[a], right = graph->members[b];
    ExprList found = {0};
    LIST_EACH (conjunct, graph->conjuncts)
        if (conjunct->inputs & left && conjunct->inputs & right && !(conjunct->inputs & ~(left | right)))
            list_push(graph->arena, &found, conjunct->expr);
    return found;
}

static bool has_key(ExprList conjuncts, const Plan *left, const Plan *right) {
    const Expr *keys[2];
    LIST_EACH (conjunct, conjuncts)
        if (match_join_key(*conjunct, left, right, keys)) return true;
    return false;
}

/* Joins the best pair of trees, and returns its estimated rows. */
static double join_best_pair(JoinGraph *graph) {
    Plan **trees = graph->trees.items;
    struct {
        uint32_t a, b;
        bool has_key;
        double rows;
    } best = {0}, pair;
    for (pair.a = 0; pair.a < graph->trees.count; pair.a++) {
        for (pair.b = pair.a + 1; pair.b < graph->trees.count; pair.b++) {
            ExprList conjuncts = connecting(graph, pair.a, pair.b);
            pair.has_key = has_key(conjuncts, trees[pair.a], trees[pair.b]);
            pair.rows = estimate_join(graph->estimator, trees[pair.a], trees[pair.b], conjuncts);
            if (best.b == 0 || (pair.has_key == best.has_key ? pair.rows < best.rows : pair.has_key)) best = pair;
        }
    }
    const Expr *condition = expr_conjunction(graph->arena, connecting(graph, best.a, best.b));
    trees[best.a] = join_above(graph->arena, JOIN_INNER, trees[best.a], trees[best.b], condition);
    trees[best.a]->estimated_rows = best.rows;
    graph->members[best.a] |= graph->members[best.b];
    graph->trees.count--;
    memmove(&trees[best.b], &trees[best.b + 1], (graph->trees.count - best.b) * sizeof(Plan *));
    memmove(&graph->members[best.b], &graph->members[best.b + 1], (graph->trees.count - best.b) * sizeof(uint64_t));
    return best.rows;
}

static FsStatus order_inner_joins(Estimator *estimator, Plan **slot) {
    JoinGraph *graph = arena_new(estimator->typer->arena, JoinGraph);
    *graph = (JoinGraph){estimator, estimator->typer->arena};
    FS_TRY(gather(graph, slot, 0));
    /* The last join has the same rows in any order. */
    double written_cost = graph->written_cost - (*slot)->estimated_rows, cost = 0;
    if (written_cost < NEGLIGIBLE_ROWS) return FS_OK;
    locate_conjuncts(graph);
    while (graph->trees.count > 2) cost += join_best_pair(graph);
    if (cost * CLEARLY_CHEAPER_RATIO > written_cost) return FS_OK;
    join_best_pair(graph);
    note_rewrite(estimator->typer, "OrderJoins", "Reordered joins, so that those with the fewest rows run first.", NULL,
                 NULL);
    graph->trees.items[0]->output = (*slot)->output;
    *slot = graph->trees.items[0];
    return FS_OK;
}

static FsStatus order_tree(Estimator *estimator, Plan **slot) {
    FS_TRY(nesting_check(0, estimator->typer->err));
    Plan *plan = *slot;
    if (is_inner_join(plan)) return order_inner_joins(estimator, slot);
    LIST_EACH (input, plan->inputs) FS_TRY(order_tree(estimator, input));
    return estimate_node(estimator, plan);
}

FsStatus order_joins(const Typer *typer, Plan **plan) {
    Estimator estimator = estimator_make(typer, *plan);
    return estimator.reads_statistics ? order_tree(&estimator, plan) : FS_OK;
}
