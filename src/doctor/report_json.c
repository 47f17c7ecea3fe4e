#include "doctor/report_json.h"

#include "doctor/rules/rule.h"

enum { NODE_TEXT_BYTES = 400, DETAIL_BYTES = 1000, MAX_STRING_BYTES = 4000 };

void json_set_figure(json_t *object, const char *key, int64_t figure) {
    if (figure != UNKNOWN) json_object_set_new(object, key, json_integer(figure));
}

json_t *json_of_text(Arena *scratch, const char *text) {
    return json_string(shortened(scratch, bytes_of(text), MAX_STRING_BYTES));
}

static const char *place_of(Arena *scratch, const Stage *stage, const SparkNode *node) {
    const char *text = node ? node_text(scratch, node, NODE_TEXT_BYTES) : "";
    if (!stage) return text;
    bool names_script = *stage->name && !text_has(bytes_of(stage->name), ".java:");
    const char *name = names_script ? arena_printf(scratch, " (%s)", stage->name) : "";
    return arena_printf(scratch, "Stage %ld%s%s%s", (long)stage->id, name, node ? ": " : "", text);
}

json_t *finding_to_json(Arena *scratch, Origin origin, const Finding *finding) {
    static const char *const severities[] = {[SEVERITY_LOW] = "low", "medium", "high"};
    const SparkNode *node = finding->node;
    json_t *json = json_pack(
        "{ss ss ss so so so so so si}", "rule", origin.rule->name, "severity", severities[finding->severity], "title",
        origin.rule->title, "node", json_of_text(scratch, place_of(scratch, origin.stage, node)), "evidence",
        json_of_text(scratch, finding->evidence), "fix", json_of_text(scratch, finding->fix), "code",
        json_of_text(scratch, finding->code), "subject", json_of_text(scratch, finding->subject), "count", 1);
    if (node) json_set_figure(json, "node_id", node->id);
    json_set_figure(json, "stage", origin.stage ? origin.stage->id : node ? node->figures.stage : UNKNOWN);
    return json;
}

static json_t *node_to_json(Arena *scratch, const SparkNode *node) {
    json_t *children = json_array();
    LIST_EACH (input, node->inputs) json_array_append_new(children, json_integer((*input)->id));
    LIST_EACH (subquery, node->subqueries) json_array_append_new(children, json_integer((*subquery)->id));
    json_t *json = json_pack("{si ss ss so}", "id", (int)node->id, "name", shortened(scratch, node->name, DETAIL_BYTES),
                             "detail", shortened(scratch, node->arguments, DETAIL_BYTES), "children", children);
    const Figures *figures = &node->figures;
    json_set_figure(json, "rows", figures->rows);
    json_set_figure(json, "bytes", node_bytes(node));
    json_set_figure(json, "time_ms", figures->time_ms);
    json_set_figure(json, "spill_bytes", figures->spill_bytes);
    json_set_figure(json, "memory_bytes", figures->memory_bytes);
    json_set_figure(json, "stage", figures->stage);
    return json;
}

json_t *plan_to_json(Arena *scratch, const SparkPlan *plan) {
    json_t *nodes = json_array();
    LIST_EACH (node, plan->nodes) json_array_append_new(nodes, node_to_json(scratch, *node));
    json_t *json = json_pack("{so si so}", "title", json_of_text(scratch, plan->title), "root", 0, "nodes", nodes);
    json_set_figure(json, "duration_ms", plan->duration_ms);
    return json;
}

json_t *stage_to_json(Arena *scratch, const Stage *stage) {
    json_t *tasks = json_array();
    for (const Task *task = stage->tasks; task < stage->tasks + stage->sample_count; task++)
        json_array_append_new(tasks, json_pack("{sI sI sI}", "start_ms", (json_int_t)task->start_ms, "end_ms",
                                               (json_int_t)task->end_ms, "bytes",
                                               (json_int_t)add_saturating(task->input_bytes, task->shuffle_bytes)));
    return json_pack("{sI so sI sI sI so}", "id", (json_int_t)stage->id, "name", json_of_text(scratch, stage->name),
                     "start_ms", (json_int_t)stage->start_ms, "end_ms", (json_int_t)stage->end_ms, "task_count",
                     (json_int_t)stage->totals.task_count, "tasks", tasks);
}
