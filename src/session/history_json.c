/* The history as JSON. */
#include "base/clock.h"
#include "session/history_record.h"

enum { MAX_TITLE_BYTES = 200, MAX_CACHE_ENTRIES = 100 };

/* A request that ends sooner may have done no more than analyse a plan. */
#define LISTING_DELAY_NANOS ((int64_t)500 * 1000 * 1000)

static double milliseconds(int64_t nanos) { return (double)nanos / 1e6; }

static double duration_ms(int64_t start_nanos, int64_t end_nanos) {
    return milliseconds((end_nanos ? end_nanos : clock_nanos()) - start_nanos);
}

/* NULL leaves a field out. */
static json_t *unless_zero(uint64_t value) { return value ? json_integer((json_int_t)value) : NULL; }

static json_t *progress_json(const QueryRecord *record) {
    const QueryProgress *progress = record->query ? record->query->context.progress : NULL;
    if (!progress) return NULL;
    return json_pack("{sI sI sI}", "step", (json_int_t)progress->pipelines_started, "done",
                     (json_int_t)progress->morsels_done, "count", (json_int_t)progress->morsel_count);
}

static json_t *summary_json(Arena *arena, const QueryRecord *record) {
    static const char *const states[] = {"running", "done", "failed", "cancelled"};
    const char *title = record->sql           ? history_copy_text(arena, bytes_of(record->sql), MAX_TITLE_BYTES)
                        : record->plans.count ? record->plans.items[record->plans.count - 1].title
                                              : "A DataFrame";
    return json_pack("{sI ss ss sI sf so*}", "id", (json_int_t)record->id, "title", title, "state",
                     states[record->state], "started_at_ms", (json_int_t)(record->start_micros / 1000), "duration_ms",
                     duration_ms(record->start_nanos, record->end_nanos), "progress", progress_json(record));
}

static uint64_t running_spill_bytes(const QueryRecord *record) {
    uint64_t total = 0;
    LIST_EACH (plan, record->plans) {
        if (plan->end_nanos) continue;
        LIST_EACH (node, plan->nodes) total += recorded_figures(node).spill_bytes;
    }
    return total;
}

static json_t *cache_json(Engine *engine, Arena *arena) {
    json_t *entries = json_array();
    CacheSummaryList summaries = {0};
    cache_describe(engine, arena, &summaries);
    for (uint32_t i = 0; i < FS_MIN(summaries.count, MAX_CACHE_ENTRIES); i++) {
        const CacheSummary *entry = &summaries.items[i];
        json_array_append_new(entries,
                              json_pack("{ss sI sI sb}", "description",
                                        history_copy_text(arena, bytes_of(entry->description), MAX_TITLE_BYTES),
                                        "bytes", (json_int_t)entry->bytes, "rows", (json_int_t)entry->rows, "is_filled",
                                        entry->is_filled));
    }
    return entries;
}

json_t *history_overview(Engine *engine) {
    History *history = engine->history;
    Arena arena = arena_make(NULL);
    json_t *queries = json_array();
    pthread_mutex_lock(&history->lock);
    uint64_t spill_bytes = history->spill_bytes;
    QueryRecord *record;
    TAILQ_FOREACH(record, &history->records, link) {
        if (clock_nanos() - record->start_nanos > LISTING_DELAY_NANOS) record_assign_id(record);
        if (record->id) json_array_append_new(queries, summary_json(&arena, record));
        spill_bytes += running_spill_bytes(record);
    }
    pthread_mutex_unlock(&history->lock);

    json_t *overview =
        json_pack("{so sI sI sI so}", "queries", queries, "memory_bytes", (json_int_t)engine->budget.used_bytes,
                  "memory_limit_bytes", (json_int_t)engine->budget.limit_bytes, "spill_bytes", (json_int_t)spill_bytes,
                  "cache", cache_json(engine, &arena));
    arena_free(&arena);
    return overview;
}

static json_t *node_json(const RecordedNode *node, uint32_t id) {
    NodeFigures figures = recorded_figures(node);
    json_t *children = json_array();
    LIST_EACH (child, node->children) json_array_append_new(children, json_integer(*child));
    return json_pack("{si ss ss so so* so* so* so* so*}", "id", (int)id, "name", node->name, "detail", node->detail,
                     "children", children, "rows", figures.has_started ? json_integer((json_int_t)figures.rows) : NULL,
                     "time_ms", figures.has_started ? json_real(milliseconds((int64_t)figures.nanos)) : NULL, "bytes",
                     unless_zero(figures.bytes), "memory_bytes", unless_zero(figures.memory_bytes), "spill_bytes",
                     unless_zero(figures.spill_bytes));
}

static json_t *plan_json(const RecordedPlan *plan) {
    json_t *nodes = json_array(), *rewrites = json_array();
    for (uint32_t id = 0; id < plan->nodes.count; id++)
        json_array_append_new(nodes, node_json(&plan->nodes.items[id], id));
    LIST_EACH (rewrite, plan->rewrites)
        json_array_append_new(rewrites, json_pack("{ss ss}", "rule", rewrite->rule, "text", rewrite->text));
    return json_pack("{ss si so sf so}", "title", plan->title, "root", 0, "nodes", nodes, "duration_ms",
                     duration_ms(plan->start_nanos, plan->end_nanos), "rewrites", rewrites);
}

static json_t *stages_json(const QueryRecord *record) {
    int64_t origin = record->start_nanos;
    json_t *stages = json_array();
    LIST_EACH (stage, record->timeline.stages) {
        if (stage->morsel_count == 0) continue; /* the timeline filled up at its first */
        json_array_append_new(stages, json_pack("{si ss si si sf sf sI s[]}", "id", (int)json_array_size(stages) + 1,
                                                "name", record->plans.items[stage->plan].nodes.items[stage->node].name,
                                                "plan", (int)stage->plan, "node_id", (int)stage->node, "start_ms",
                                                milliseconds(stage->start_nanos - origin), "end_ms",
                                                milliseconds(stage->end_nanos - origin), "task_count",
                                                (json_int_t)stage->morsel_count, "tasks"));
    }
    LIST_EACH (span, record->timeline.spans)
        json_array_append_new(json_object_get(json_array_get(stages, span->stage), "tasks"),
                              json_pack("{sf sf si si sI}", "start_ms", milliseconds(span->start_nanos - origin),
                                        "end_ms", milliseconds(span->end_nanos - origin), "worker", (int)span->worker,
                                        "count", (int)span->morsel_count, "rows", (json_int_t)span->rows));
    return stages;
}

static json_t *report_json(Arena *arena, const QueryRecord *record) {
    json_t *plans = json_array(), *notes = json_array();
    LIST_EACH (plan, record->plans) json_array_append_new(plans, plan_json(plan));
    if (record->lacks_nodes) json_array_append_new(notes, json_string("The query has more operators than are kept."));
    if (record->timeline.is_full) json_array_append_new(notes, json_string("The timeline ends before the query."));
    return json_pack("{ss so ss* ss* so so so so}", "source", "query", "query", summary_json(arena, record), "sql",
                     record->sql, "error", record->error, "findings", record_findings(arena, record), "notes", notes,
                     "plans", plans, "stages", stages_json(record));
}

json_t *history_report(Engine *engine, uint64_t id) {
    Arena arena = arena_make(NULL);
    pthread_mutex_lock(&engine->history->lock);
    const QueryRecord *record = history_find(engine->history, id);
    json_t *report = record ? report_json(&arena, record) : NULL;
    pthread_mutex_unlock(&engine->history->lock);
    arena_free(&arena);
    return report;
}
