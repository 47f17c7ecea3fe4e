/* `explain()` and EXPLAIN. */
#include "plan/plan_print.h"
#include "session/state.h"

FsStatus query_explain(Query *query, const Plan *plan, ExplainMode mode, const char **out, FsError *err) {
    const Plan *optimized;
    RewriteList rewrites = {0};
    FS_TRY(cache_substitute(query, &query->arena, plan, false, &optimized, err));
    FS_TRY(query_optimize(query, &query->arena, optimized, &optimized, &rewrites, err));
    TextBuffer text = text_make(&query->arena);
    if (mode == EXPLAIN_EXTENDED) {
        text_puts(&text, "== Analyzed Logical Plan ==\n");
        plan_print(&text, plan, (PlanStyle){query->settings});
        text_putc(&text, '\n');
    }
    text_puts(&text, "== Physical Plan ==\n");
    plan_print(&text, optimized, (PlanStyle){query->settings, mode == EXPLAIN_COST, mode == EXPLAIN_FORMATTED});
    *out = text_string(&text);
    return FS_OK;
}
