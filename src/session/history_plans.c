/* Copies what the history needs out of a query's plans, which do not last. */
#include "base/clock.h"
#include "plan/python_kinds.h"
#include "session/explain.h"
#include "session/history_record.h"

enum { MAX_PLANS = 50, MAX_NODES = 2000, MAX_REWRITES = 200, MAX_DETAIL_BYTES = 1000, MAX_TITLE_BYTES = 200 };

static NodeFigures figures_of(const Measures *measures) {
    return (NodeFigures){measures->has_started,  measures->rows,
                         measures->nanos,        measures->bytes_read + measures->bytes_cached,
                         measures->memory_bytes, measures->spill_bytes};
}

NodeFigures recorded_figures(const RecordedNode *node) {
    return node->running ? figures_of(node->running->measures) : node->figures;
}

static void set_text(QueryRecord *record, RecordedNode *node) {
    Arena scratch = arena_make(NULL);
    NodeText text = plan_node_text(&scratch, node->running, explain_style(record->query->settings));
    node->name = history_copy_text(&record->arena, bytes_of(text.name), MAX_TITLE_BYTES);
    node->detail = history_copy_text(&record->arena, bytes_of(text.detail), MAX_DETAIL_BYTES);
    arena_free(&scratch);
}

static bool is_python_by_row(const Expr *expr, const void *context) {
    return expr_is_python(expr, PYTHON_ROW) && !expr->python->is_compiled;
}

static void add_nodes(QueryRecord *record, RecordedPlan *recorded, const Plan *plan) {
    Arena *arena = &record->arena;
    uint32_t id = recorded->nodes.count;
    list_push(arena, &recorded->nodes,
              (RecordedNode){.calls_python_by_row = node_has(plan, is_python_by_row, NULL), .running = plan});
    set_text(record, &recorded->nodes.items[id]);
    record->node_count++;
    LIST_EACH (input, plan->inputs) {
        if (record->node_count == MAX_NODES) {
            record->lacks_nodes = true;
            return;
        }
        list_push(arena, &recorded->nodes.items[id].children, recorded->nodes.count);
        add_nodes(record, recorded, *input);
    }
}

static void add_once(TextBuffer *out, NameList *seen, const char *name) {
    if (out->size > MAX_TITLE_BYTES) return;
    LIST_EACH (other, *seen)
        if (strcmp(*other, name) == 0) return;
    text_printf(out, "%s%s", seen->count ? ", " : "", name);
    list_push(out->arena, seen, name);
}

static const char *source_name(const RecordedNode *leaf) {
    if (leaf->running->kind != PLAN_SCAN) return leaf->name;
    const char *location = leaf->running->scan.source->location, *slash = strrchr(location, '/');
    return slash && slash[1] ? slash + 1 : location;
}

/* Such as "Show, Sort, HashAggregate of trips, zones.csv". */
static Bytes describe(Arena *arena, const RecordedPlan *plan) {
    TextBuffer title = text_make(arena), sources = text_make(arena);
    NameList seen_steps = {0}, seen_sources = {0};
    LIST_EACH (node, plan->nodes) {
        PlanKind kind = node->running->kind;
        if (node->running->inputs.count > 0 && kind != PLAN_PROJECT && kind != PLAN_ROOT && kind != PLAN_SHARED)
            add_once(&title, &seen_steps, node->name);
        if (node->running->inputs.count == 0 && kind != PLAN_REREAD)
            add_once(&sources, &seen_sources, source_name(node));
    }
    text_printf(&title, "%s%s", title.size && sources.size ? " of " : "", text_string(&sources));
    return text_bytes(&title);
}

static void add_plan(QueryRecord *record, const Plan *plan, RewriteList rewrites) {
    Arena *arena = &record->arena, scratch = arena_make(NULL);
    RecordedPlan recorded = {.start_nanos = clock_nanos()};
    add_nodes(record, &recorded, plan);
    recorded.title = history_copy_text(arena, describe(&scratch, &recorded), MAX_TITLE_BYTES);
    for (uint32_t i = 0; i < FS_MIN(rewrites.count, MAX_REWRITES); i++)
        list_push(arena, &recorded.rewrites,
                  (RecordedRewrite){rewrites.items[i].rule,
                                    history_copy_text(arena, bytes_of(rewrites.items[i].text), MAX_DETAIL_BYTES)});
    list_push(arena, &record->plans, recorded);
    arena_free(&scratch);
}

static void on_plan_started(Watcher *watcher, const Plan *plan, RewriteList rewrites) {
    QueryRecord *record = (QueryRecord *)watcher;
    pthread_mutex_lock(&record->history->lock);
    record_assign_id(record);
    if (record->plans.count == MAX_PLANS || record->node_count == MAX_NODES)
        record->lacks_nodes = true;
    else
        add_plan(record, plan, rewrites);
    pthread_mutex_unlock(&record->history->lock);
}

static void on_plan_ended(Watcher *watcher, const Plan *plan, RewriteList rewrites) {
    QueryRecord *record = (QueryRecord *)watcher;
    pthread_mutex_lock(&record->history->lock);
    LIST_EACH (recorded, record->plans) {
        if (recorded->nodes.items[0].running != plan) continue;
        recorded->end_nanos = clock_nanos();
        LIST_EACH (node, recorded->nodes) {
            PlanKind kind = node->running->kind; /* a join has chosen its build side, and a stage has its sizes */
            if (kind == PLAN_JOIN || kind == PLAN_EXCHANGE) set_text(record, node);
            node->figures = recorded_figures(node);
            node->running = NULL;
            record->history->spill_bytes += node->figures.spill_bytes;
        }
    }
    pthread_mutex_unlock(&record->history->lock);
}

/* The top, if the node was not recorded. */
static uint32_t position_of(const RecordedPlan *plan, const Plan *node) {
    for (uint32_t i = 0; i < plan->nodes.count; i++)
        if (plan->nodes.items[i].running == node) return i;
    return 0;
}

static void add_morsel(QueryRecord *record, const MorselRun *run) {
    if (record->plans.count == 0 || record->timeline.is_full) return;
    uint32_t index = record->plans.count - 1;
    const RecordedPlan *plan = &record->plans.items[index];
    if (plan->end_nanos) return; /* the one that runs was not recorded */
    if (!timeline_is_at(&record->timeline, index, run->pipeline))
        timeline_add_stage(&record->timeline, &record->arena, index, run->pipeline, position_of(plan, run->node));
    timeline_add_morsel(&record->timeline, &record->arena, run);
}

static void on_morsel_ended(Watcher *watcher, const MorselRun *run) {
    QueryRecord *record = (QueryRecord *)watcher;
    pthread_mutex_lock(&record->history->lock);
    add_morsel(record, run);
    pthread_mutex_unlock(&record->history->lock);
}

Watcher record_watcher(void) {
    return (Watcher){.plan_started = on_plan_started, .plan_ended = on_plan_ended, .morsel_ended = on_morsel_ended};
}
