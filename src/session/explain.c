/* `explain()` and EXPLAIN. */
#include "session/explain.h"

#include "base/nesting.h"
#include "formats/format.h"
#include "plan/rewrite_print.h"
#include "session/state.h"

static bool is_partition_field(const Source *source, uint32_t field) {
    return ((const FileSource *)source)->origins[field].is_partition;
}

PlanStyle explain_style(const SqlSettings *settings) { return (PlanStyle){{settings}, is_partition_field}; }

#define STAGE_TITLE "Stage on the Cluster"

typedef struct Explanation {
    Watcher watcher; /* for EXPLAIN ANALYZE */
    Query *query;
    TextBuffer text;
    PlanStyle style;
    RewriteList rewrites;
    OptionList runs; /* a title and the text of each plan that has run; the query's own is the last */
} Explanation;

static void print_section(Explanation *explanation, const char *title, const Plan *plan, PlanStyle style) {
    text_printf(&explanation->text, "%s== %s ==\n", explanation->text.size ? "\n" : "", title);
    plan_print(&explanation->text, plan, style);
}

static FsStatus optimize_for_show(Explanation *explanation, const Plan *plan, Plan **out, FsError *err);

/* Puts the plan that fills each cache below the node that reads it. */
static FsStatus attach_cached_plans(Explanation *explanation, Plan *plan, FsError *err) {
    Query *query = explanation->query;
    FS_TRY(nesting_check(0, err));
    LIST_EACH (input, plan->inputs) FS_TRY(attach_cached_plans(explanation, *input, err));
    if (plan->kind != PLAN_VALUES || !plan->values.origin) return FS_OK;
    Plan *filling = plan_copy(&query->arena, plan->values.origin);
    LIST_EACH (input, filling->inputs)
        FS_TRY(cache_substitute(query, &query->arena, *input, false, (const Plan **)input, err));
    FS_TRY(optimize_for_show(explanation, filling, &filling, err));
    plan->inputs = (PlanList){0};
    list_push(&query->arena, &plan->inputs, filling);
    return FS_OK;
}

static FsStatus optimize_for_show(Explanation *explanation, const Plan *plan, Plan **out, FsError *err) {
    Query *query = explanation->query;
    FS_TRY(query_optimize(query, &query->arena, plan, (const Plan **)out, &explanation->rewrites, err));
    return attach_cached_plans(explanation, *out, err);
}

/* Each step of a frame is resolved as it is made, so the parsed plan is the analysed one with bare names. */
static void print_analysis(Explanation *explanation, const Plan *plan, PlanStyle style) {
    TextBuffer *text = &explanation->text;
    PlanStyle parsed = style;
    parsed.exprs.numbers = NULL;
    print_section(explanation, "Parsed Logical Plan", plan, parsed);
    text_puts(text, "\n== Analyzed Logical Plan ==\n");
    LIST_EACH (column, plan->output) {
        const char *type = type_simple_name(text->arena, (*column)->type);
        text_printf(text, "%s%s: %s", column == plan->output.items ? "" : ", ", (*column)->name, type);
    }
    text_putc(text, '\n');
    plan_print(text, plan, style);
}

static FsStatus print_physical(Explanation *explanation, Plan *optimized, PlanStyle style, FsError *err) {
    Query *query = explanation->query;
    ClusterQuery remote = query_on_cluster(query, &query->arena, err);
    const Plan *rest = optimized;
    PlanList stages = {0};
    if (remote.cluster) {
        pool_acquire_core(query->context.pool);
        FsStatus status = cluster_foresee(&remote, optimized, &rest, &stages);
        pool_release_core(query->context.pool);
        FS_TRY(status);
    }
    print_section(explanation, "Physical Plan", rest, style);
    for (uint32_t i = stages.count; i-- > 0;) print_section(explanation, STAGE_TITLE, stages.items[i], style);
    return FS_OK;
}

static FsStatus explain_planned(Explanation *explanation, const Plan *plan, ExplainMode mode, FsError *err) {
    Query *query = explanation->query;
    const Plan *reading;
    Plan *optimized;
    FS_TRY(cache_substitute(query, &query->arena, plan, false, &reading, err));
    FS_TRY(optimize_for_show(explanation, reading, &optimized, err));

    PlanStyle logical = explanation->style, physical = explanation->style;
    logical.is_logical = true;
    physical.details_apart = mode == EXPLAIN_FORMATTED;
    if (mode == EXPLAIN_CODEGEN)
        text_puts(
            &explanation->text,
            "Found 0 WholeStageCodegen subtrees.\nFiresteel generates no code: it runs this plan with precompiled vector kernels.\n");
    if (mode == EXPLAIN_EXTENDED) print_analysis(explanation, plan, logical);
    logical.shows_estimates = mode == EXPLAIN_COST;
    if (mode == EXPLAIN_EXTENDED || mode == EXPLAIN_COST)
        print_section(explanation, "Optimized Logical Plan", optimized, logical);
    TextBuffer rewrites = text_make(&query->arena);
    rewrites_print(&rewrites, explanation->rewrites, optimized, query->settings);
    FS_TRY(print_physical(explanation, optimized, physical, err));
    text_append(&explanation->text, text_bytes(&rewrites));
    return FS_OK;
}

static void keep_measured(Watcher *watcher, const Plan *plan, RewriteList rewrites) {
    Explanation *explanation = (Explanation *)watcher;
    TextBuffer text = text_make(explanation->text.arena);
    plan_print(&text, plan, explanation->style);
    rewrites_print(&text, rewrites, plan, explanation->query->settings);
    bool is_stage = plan->kind == PLAN_EXCHANGE && plan->inputs.count > 0;
    list_push(text.arena, &explanation->runs,
              (Option){is_stage ? STAGE_TITLE : "Plan Run Beforehand, for a Cache", text_string(&text)});
}

static FsStatus discard(void *context, Batch *batch, FsError *err) { return FS_OK; }

static FsStatus explain_measured(Explanation *explanation, const Plan *plan, FsError *err) {
    Query *query = explanation->query;
    explanation->style.shows_measures = true;
    explanation->watcher.plan_ended = keep_measured;
    query_add_watcher(query, &explanation->watcher);
    FsStatus status = query_execute(query, plan, discard, NULL, err);
    explanation->watcher.plan_ended = NULL; /* the query goes on to yield the text */
    for (uint32_t i = explanation->runs.count; i-- > 0;) {
        const Option *run = &explanation->runs.items[i];
        bool is_first = explanation->text.size == 0;
        text_printf(&explanation->text, "%s== %s ==\n%s", is_first ? "" : "\n", is_first ? "Physical Plan" : run->key,
                    run->value);
    }
    return status;
}

FsStatus query_explain(Query *query, const Plan *plan, ExplainMode mode, const char **out, FsError *err) {
    Arena *arena = &query->arena;
    Explanation *explanation = arena_new(arena, Explanation);
    *explanation = (Explanation){.query = query, text_make(arena), explain_style(query->settings)};
    ColumnMap numbers = column_map_make(arena);
    explanation->style.exprs.numbers = &numbers;
    FS_TRY(mode == EXPLAIN_ANALYZE ? explain_measured(explanation, plan, err)
                                   : explain_planned(explanation, plan, mode, err));
    *out = text_string(&explanation->text);
    return arena_check(arena, err);
}
