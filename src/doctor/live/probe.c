/* Small queries of the doctor's own. */
#include "doctor/live/visit.h"

static bool is_interpreted(const Expr *expr, const void *unused) {
    return expr->kind == EXPR_PYTHON_UDF && !expr->python->is_compiled;
}

/* It may have side effects, which the job must not see twice. */
static bool calls_python(const Plan *node) { return node_has(node, is_interpreted, NULL); }

static FsStatus claim(Examination *examination, const Plan *plan, TermList terms, ExprList keys, bool *is_new) {
    const char *key;
    terms.capacity = 0;
    LIST_EACH (expr, keys) list_push(examination->arena, &terms, (FilterTerm){*expr});
    FS_TRY(rows_key(examination, plan, terms, &key));
    *is_new = true;
    LIST_EACH (earlier, examination->examiner->probed) *is_new &= strcmp(*earlier, key) != 0;
    const json_t *own = json_object_get(examination->result, "probed");
    for (size_t i = 0; i < json_array_size(own); i++)
        *is_new &= strcmp(json_string_value(json_array_get(own, i)), key) != 0;
    if (*is_new) add_item(examination, "probed", json_string(key));
    return FS_OK;
}

static const Plan *counting_plan(Arena *arena, const Plan *input, TermList terms, ExprList keys) {
    Plan *plan = plan_resolved(arena, input);
    LIST_EACH (term, terms) {
        plan = plan_new(arena, PLAN_FILTER, plan);
        plan->condition = syntax_resolved(arena, term->expr);
    }
    plan = plan_new(arena, PLAN_AGGREGATE, plan);
    LIST_EACH (key, keys) list_push(arena, &plan->keys, syntax_resolved(arena, *key));
    const Expr *one = syntax_resolved(arena, typed_integer(arena, &type_int, 1));
    plan->exprs = exprs_of(arena, syntax_call(arena, "count", ARGS(one)));
    return plan;
}

FsStatus probe_counts(Examination *examination, const Plan *input, TermList terms, ExprList keys, RowVisitor *visit,
                      void *context, const Plan **ran) {
    const Examiner *examiner = examination->examiner;
    bool is_new;
    *ran = NULL;
    FS_TRY(claim(examination, input, terms, keys, &is_new));
    if (!is_new) return FS_OK;
    const Plan *plan = counting_plan(examination->arena, input, terms, keys);
    FsStatus status = examiner->analyze(examiner, plan, &plan);
    if (status == FS_OK) status = examiner->optimize(examiner, plan, false, &plan);
    if (status == FS_OK && has_node(plan, calls_python)) return FS_OK;
    if (status == FS_OK) status = examiner->run(examiner, plan, visit, context);
    if (status == FS_OK) *ran = plan;
    /* The job may never reach the rows on which the count failed. */
    return status == FS_OK ? FS_OK : query_check_cancelled(examiner->typer.query, examiner->typer.err);
}
