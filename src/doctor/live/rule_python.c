/* python-udf and filter-blocked-by-udf */
#include "doctor/live/builtin_form.h"
#include "doctor/live/visit.h"
#include "plan/python_kinds.h"
#include "udf/python_function.h"

typedef struct Calls {
    Arena *arena;
    ExprList *found;
} Calls;

static bool note_call(const Expr *expr, const void *context) {
    const Calls *calls = context;
    if (expr_is_python(expr, PYTHON_ROW) || expr_is_python(expr, PYTHON_BATCH) || expr_is_python(expr, PYTHON_ITERATOR))
        list_push(calls->arena, calls->found, expr);
    return false;
}

static ExprList calls_in(Arena *arena, const Expr *expr) {
    ExprList found = {0};
    if (expr) expr_any(expr, note_call, &(Calls){arena, &found});
    return found;
}

static const char *operator_words(const Examination *examination, const Expr *call) {
    const char *name = call->python->eval_type == EVAL_PLAIN ? "BatchEvalPython" : "ArrowEvalPython";
    return arena_printf(examination->arena, "%s [%s]", name, expr_words(examination, call));
}

/* An argument that is more than a column stands as a variable, which a comment explains. */
static void advise_on_compiled(const Examination *examination, const Expr *call, LiveFinding *finding) {
    Arena *arena = examination->arena;
    NameList arguments = {0};
    TextBuffer code = text_make(arena);
    LIST_EACH (arg, call->args) {
        bool is_column = (*arg)->kind == EXPR_COLUMN;
        const char *text = is_column ? python_column_code(arena, (*arg)->name)
                                     : arena_printf(arena, "argument%u", arguments.count + 1);
        if (!is_column) text_printf(&code, "# %s is the column %s\n", text, expr_words(examination, *arg));
        list_push(arena, &arguments, text);
    }
    BuiltinForm form = builtin_form(arena, python_function_program(call), arguments);
    if (!form.code) {
        finding->fix =
            arena_printf(arena, "No built-in expression is shown, since none is known to be exactly equal: %s. %s",
                         form.obstacle, finding->fix);
        return;
    }
    finding->fix = arena_printf(
        arena,
        "Put this equal expression in place of the call. It need not raise where the function does, and takes integers to be below 2^53 and to fit their column%s.",
        form.needs_utc ? ", and spark.sql.session.timeZone to be UTC" : "");
    text_puts(&code, form.code);
    finding->code = text_string(&code);
}

static FsStatus report_call(Examination *examination, const Visit *visit, const Expr *call) {
    Arena *arena = examination->arena;
    bool takes_rows = expr_is_python(call, PYTHON_ROW);
    const char *name = call->python->name;
    FS_TRY(python_function_compile(&examination->examiner->typer, call, &call));
    LiveFinding finding = {
        "python-udf",
        takes_rows ? "high" : "low",
        "A function runs in Python",
        operator_words(examination, call),
        expr_words(examination, call),
        arena_printf(arena, "Spark sends every row to a Python worker, which calls %s %s.", name,
                     takes_rows ? "once for each" : "on batches of them"),
        takes_rows ? "Use built-in functions; failing that, a pandas UDF."
                   : "Use built-in functions where they can do the same.",
        takes_rows ? "@F.pandas_udf(result_type)\ndef vectorised(values: pd.Series) -> pd.Series: ..." : "",
        call->python->is_compiled ? "Firesteel compiled it, so that it runs as a built-in function does."
                                  : arena_printf(arena, "Firesteel did not compile it. It %s.", call->python->verdict),
        visit->frame};
    if (call->python->is_compiled) advise_on_compiled(examination, call, &finding);
    add_finding(examination, finding);
    return FS_OK;
}

/* `written` is the term before the functions took the place of their columns. */
static FsStatus report_blocked(Examination *examination, FilterTerm written, const Expr *condition) {
    Arena *arena = examination->arena;
    ExprList calls = calls_in(arena, condition);
    if (calls.count == 0) return FS_OK;
    bool is_compiled = true;
    LIST_EACH (call, calls) {
        FS_TRY(python_function_compile(&examination->examiner->typer, *call, call));
        is_compiled &= (*call)->python->is_compiled;
    }
    const char *name = calls.items[0]->python->name;
    add_finding(
        examination,
        (LiveFinding){
            "filter-blocked-by-udf", "medium", "A filter waits for a Python function",
            arena_printf(arena, "Filter %s", expr_words(examination, written.expr)), name,
            arena_printf(
                arena,
                "The filter tests the result of %s, so Spark cannot move it to the scan, and calls Python for rows that it then drops.",
                name),
            "Write the condition with built-in functions, on the columns that the function reads.", "",
            is_compiled ? "Firesteel compiled the function, and moved the filter as it would any other."
                        : "Firesteel did not compile the function, so it cannot move the filter either.",
            written.frame});
    return FS_OK;
}

FsStatus check_python(Examination *examination, const Visit *visit) {
    Arena *arena = examination->arena;
    const Plan *plan = visit->plan;
    if (plan->kind == PLAN_PYTHON) return FS_OK;
    ExprList calls = calls_in(arena, plan->condition), *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists((Plan *)plan, lists); i-- > 0;) {
        LIST_EACH (expr, *lists[i]) {
            bool is_dropped =
                plan->kind == PLAN_PROJECT && !visit->is_cached && !column_map_get(&examination->needed, (*expr)->id);
            if (!is_dropped) calls = exprs_concatenate(arena, calls, calls_in(arena, *expr));
        }
    }
    LIST_EACH (call, calls) FS_TRY(report_call(examination, visit, *call));
    if (calls.count == 0) return FS_OK;
    ColumnMap sources = column_map_of(arena, plan->kind == PLAN_PROJECT ? plan->exprs : (ExprList){0});
    LIST_EACH (term, visit->terms) FS_TRY(report_blocked(examination, *term, expr_substitute(&sources, term->expr)));
    return FS_OK;
}
