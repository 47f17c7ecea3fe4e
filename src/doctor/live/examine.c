/* Walks a query, and shows each node to the rules. */
#include "base/nesting.h"
#include "doctor/live/visit.h"

/* Frames share nodes, so the tree may be exponentially large. */
enum { MAX_VISITS = 20000 };

static LiveRule *const rules[] = {check_python, check_scan,     check_join,  check_repartition,
                                  check_window, check_settings, check_cache, check_skew};

static bool is_needed(const Examination *examination, const Expr *named) {
    return column_map_get(&examination->needed, named->id) != NULL;
}

static void note_reads(Examination *examination, const Plan *plan) {
    ColumnMap *needed = &examination->needed;
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists((Plan *)plan, lists); i-- > 0;) {
        bool is_prunable = lists[i] == &plan->exprs &&
                           (plan->kind == PLAN_PROJECT || plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_WINDOW);
        LIST_EACH (expr, *lists[i])
            if (!is_prunable || is_needed(examination, *expr)) column_map_add_reads(needed, *expr);
    }
    column_map_add_reads(needed, plan->condition);
    if (plan->kind != PLAN_SET && plan->kind != PLAN_SHOW && plan->kind != PLAN_RECURSION) return;
    bool is_union = plan->kind == PLAN_SET && plan->set.op == SET_UNION && plan->set.all;
    LIST_EACH (input, plan->inputs)
        for (uint32_t i = 0; i < (*input)->output.count; i++)
            if (!is_union || is_needed(examination, plan->output.items[i]))
                column_map_add_reads(needed, (*input)->output.items[i]);
}

static void add_terms(Arena *arena, const Expr *condition, FrameTag frame, TermList *terms) {
    ExprList conjuncts = {0};
    expr_split_conjuncts(arena, condition, &conjuncts);
    LIST_EACH (conjunct, conjuncts) list_push(arena, terms, (FilterTerm){*conjunct, frame});
}

static bool is_movable(const Expr *expr) {
    return !expr_contains(expr, EXPR_PYTHON_UDF) && !expr_contains(expr, EXPR_SUBQUERY) && expr_is_deterministic(expr);
}

static TermList terms_for_input(Arena *arena, const Plan *plan, TermList terms, uint32_t index) {
    const Plan *input = plan->inputs.items[index];
    ColumnMap sources = plan->kind == PLAN_PROJECT     ? column_map_of(arena, plan->exprs)
                        : plan->kind == PLAN_AGGREGATE ? column_map_of(arena, plan->keys)
                        : plan->kind == PLAN_SET       ? column_map_pairs(arena, plan->output, input->output)
                                                       : column_map_make(arena);
    TermList passed = {0};
    LIST_EACH (term, terms) {
        const Expr *expr = expr_substitute(&sources, term->expr);
        if (is_movable(expr) && expr_reads_only(expr, input->output))
            list_push(arena, &passed, (FilterTerm){expr, term->frame});
    }
    return passed;
}

static void pass_through_join(Examination *examination, Visit *visit) {
    Arena *arena = examination->arena;
    const Plan *plan = visit->plan;
    JoinType type = plan->join.type;
    TermList terms = {visit->terms.items, visit->terms.count};
    ExprList conditions = {0};
    if (type == JOIN_INNER) {
        add_terms(arena, plan->condition, visit->frame, &terms);
        LIST_EACH (term, terms) list_push(arena, &conditions, term->expr);
    } else {
        expr_split_conjuncts(arena, plan->condition, &conditions);
    }
    visit->join = model_join(examination, visit, conditions);
    if (type != JOIN_RIGHT && type != JOIN_FULL) visit->passed[0] = terms_for_input(arena, plan, terms, 0);
    if (type == JOIN_INNER || type == JOIN_RIGHT) visit->passed[1] = terms_for_input(arena, plan, terms, 1);
}

static void pass_terms(Examination *examination, Visit *visit) {
    const Plan *plan = visit->plan;
    /* Spark fills a cache with all of its rows. */
    if (visit->is_cached) visit->terms = (TermList){0};
    visit->terms.capacity = 0;
    if (plan->kind == PLAN_FILTER) add_terms(examination->arena, plan->condition, visit->frame, &visit->terms);
    if (plan->kind == PLAN_JOIN) pass_through_join(examination, visit);
    bool stops = plan->kind == PLAN_JOIN || plan->kind == PLAN_LIMIT || plan->kind == PLAN_TAIL ||
                 plan->kind == PLAN_WINDOW || plan->kind == PLAN_RECURSION;
    for (uint32_t i = 0; !stops && i < FS_MIN(plan->inputs.count, 2); i++)
        visit->passed[i] = terms_for_input(examination->arena, plan, visit->terms, i);
}

typedef struct Subqueries {
    Arena *arena;
    PlanList *plans;
} Subqueries;

static bool note_subquery(const Expr *expr, const void *context) {
    const Subqueries *found = context;
    if (expr->kind == EXPR_SUBQUERY) list_push(found->arena, found->plans, (Plan *)expr->subquery->plan);
    return false;
}

static FsStatus visit_node(Examination *examination, Visit visit) {
    const Examiner *examiner = examination->examiner;
    const Plan *plan = visit.plan;
    if (++examination->visit_count > MAX_VISITS) return FS_OK;
    FS_TRY(nesting_check(0, examiner->typer.err));
    FS_TRY(query_check_cancelled(examiner->typer.query, examiner->typer.err));
    if (plan->frame_tag) visit.frame = plan->frame_tag;
    if (!node_is_transparent(plan)) FS_TRY(examiner->is_cached(examiner, plan, &visit.is_cached));
    pass_terms(examination, &visit);
    for (size_t i = 0; i < FS_COUNT_OF(rules); i++) FS_TRY(rules[i](examination, &visit));
    if (visit.is_cached)
        LIST_EACH (column, plan->output) column_map_add_reads(&examination->needed, *column);
    note_reads(examination, plan);

    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        bool depends = plan->kind == PLAN_RECURSION || (plan->kind == PLAN_JOIN && plan->join.parameters.count > 0);
        Visit below = {plan->inputs.items[i], &visit, visit.frame, i < 2 ? visit.passed[i] : (TermList){0},
                       .is_dependent = visit.is_dependent || (depends && i > 0)};
        FS_TRY(visit_node(examination, below));
    }
    PlanList subqueries = {0};
    node_has(plan, note_subquery, &(Subqueries){examination->arena, &subqueries});
    LIST_EACH (subquery, subqueries) {
        LIST_EACH (column, (*subquery)->output) column_map_add_reads(&examination->needed, *column);
        FS_TRY(visit_node(examination, (Visit){*subquery, NULL, visit.frame, .is_dependent = true}));
    }
    return FS_OK;
}

FsStatus job_examine(const Examiner *examiner, const Plan *plan, json_t **out) {
    Arena *arena = examiner->typer.arena;
    Examination examination = {examiner, arena, .fingerprinter = fingerprinter_new(arena), column_map_make(arena)};
    FS_TRY(examiner->optimize(examiner, plan, true, &examination.optimized));
    LIST_EACH (column, plan->output) column_map_add_reads(&examination.needed, *column);
    *out = examination.result = json_pack("{s[]s[]s[]s[]s[]}", "findings", "notes", "scans", "caches", "probed");
    if (visit_node(&examination, (Visit){plan}) == FS_OK) return FS_OK;
    json_decref(examination.result);
    return FS_FAILED;
}
