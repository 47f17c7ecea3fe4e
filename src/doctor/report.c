#include "doctor/report.h"

#include <stdlib.h>

#include "doctor/report_json.h"
#include "doctor/rules/rule.h"
#include "doctor/shortlist.h"

enum { MAX_FINDINGS_OF_RULE = 100, MAX_PLANS = 100, MAX_NODES = 20000, MAX_STAGES = 200, MAX_NOTES = 20 };
enum { MAX_OPERATOR_NAMES = 500, MAX_OPERATOR_NAME_BYTES = 80 };

struct Report {
    Arena *arena;
    Lookup findings_by_rule, operator_counts;
    LIST_OF(Shortlist *) findings;
    Shortlist *plans, *stages;
    NameList notes;
    int64_t plan_count, stage_count, finding_count;
    StageTotals totals;
    Severity plan_severity, stage_severity; /* the worst so far of those to be added next */
};

Report *report_new(Arena *arena) {
    Report *report = arena_new(arena, Report);
    *report =
        (Report){arena, lookup_make(arena), lookup_make(arena), .plans = shortlist_new(arena, MAX_PLANS, MAX_NODES),
                 .stages = shortlist_new(arena, MAX_STAGES, 0)};
    return report;
}

static void add_note(Report *report, const char *note) { list_push(report->arena, &report->notes, note); }

void report_note(Report *report, const char *format, ...) {
    if (report->notes.count >= MAX_NOTES) return;
    va_list arguments;
    va_start(arguments, format);
    add_note(report, arena_vprintf(report->arena, format, arguments));
    va_end(arguments);
}

static Shortlist *findings_of(Report *report, const Rule *rule) {
    Shortlist *list = lookup_get(report->findings_by_rule, KEY_OF(rule));
    if (list) return list;
    list = shortlist_new(report->arena, MAX_FINDINGS_OF_RULE, 0);
    lookup_put(report->findings_by_rule, KEY_OF(rule), list);
    list_push(report->arena, &report->findings, list);
    return list;
}

/* A job that runs one query many times gets one finding, from its worst execution. */
static Entry *earlier_occurrence(const Shortlist *list, const Entry *entry) {
    LIST_EACH (other, list->entries)
        if (entry->shape && other->shape == entry->shape && other->last_plan != entry->plan) return other;
    return NULL;
}

void report_add_finding(Report *report, Arena *scratch, const SparkPlan *plan, Origin origin, const Finding *finding) {
    Shortlist *list = findings_of(report, origin.rule);
    Entry entry = {.rank = {finding->severity, origin.cost}, .id = report->finding_count++};
    entry.plan = entry.last_plan = plan ? report->plan_count : UNKNOWN;
    if (plan && plan->is_from_log && !origin.stage) entry.shape = finding->is_about_settings ? 1 : finding->node->shape;
    Entry *kept = earlier_occurrence(list, &entry);
    int64_t count = 1;
    if (kept) {
        count += json_integer_value(json_object_get(kept->json, "count"));
        json_set_figure(kept->json, "count", count);
        kept->last_plan = entry.plan;
        if (rank_compare(entry.rank, kept->rank) <= 0) return;
        json_decref(kept->json);
        *kept = entry;
    } else if (!(kept = shortlist_admit(list, entry))) {
        return;
    }
    kept->json = finding_to_json(scratch, origin, finding);
    json_set_figure(kept->json, "count", count);
    if (plan) report->plan_severity = FS_MAX(report->plan_severity, finding->severity);
    if (origin.stage) report->stage_severity = FS_MAX(report->stage_severity, finding->severity);
}

void report_add_stage(Report *report, Arena *scratch, const SparkPlan *plan, const Stage *stage) {
    Entry entry = {.rank = {report->stage_severity, (double)(stage->end_ms - stage->start_ms)},
                   .id = stage->id,
                   .plan = plan ? report->plan_count : UNKNOWN};
    Entry *kept = shortlist_admit(report->stages, entry);
    if (kept) kept->json = stage_to_json(scratch, stage);
    stage_totals_add(&report->totals, &stage->totals);
    report->stage_count++;
    report->stage_severity = SEVERITY_NONE;
}

static void count_operators(Report *report, Arena *scratch, const SparkPlan *plan) {
    LIST_EACH (node, plan->nodes) {
        bool is_scan = (*node)->kind == NODE_SCAN; /* its name differs between the modes */
        Bytes name = bytes_of(is_scan ? "Scan" : shortened(scratch, (*node)->name, MAX_OPERATOR_NAME_BYTES));
        if (lookup_size(report->operator_counts) < MAX_OPERATOR_NAMES || lookup_get(report->operator_counts, name))
            lookup_count(report->operator_counts, name);
    }
}

void report_add_plan(Report *report, Arena *scratch, const SparkPlan *plan) {
    Entry entry = {.rank = {report->plan_severity, (double)plan->duration_ms},
                   .size = plan->nodes.count,
                   .id = report->plan_count++};
    Entry *kept = shortlist_admit(report->plans, entry);
    if (kept) kept->json = plan_to_json(scratch, plan);
    count_operators(report, scratch, plan);
    report->plan_severity = SEVERITY_NONE;
}

static int by_id(const void *a, const void *b) {
    int64_t first = ((const Entry *)a)->id, second = ((const Entry *)b)->id;
    return (first > second) - (first < second);
}

static int worst_first(const void *a, const void *b) {
    int order = rank_compare(((const Entry *)b)->rank, ((const Entry *)a)->rank);
    return order ? order : by_id(a, b);
}

static json_t *sorted_array(EntryList entries, int (*compare)(const void *, const void *)) {
    json_t *array = json_array();
    if (entries.count > 1) qsort(entries.items, entries.count, sizeof(Entry), compare);
    LIST_EACH (entry, entries) json_array_append(array, entry->json);
    return array;
}

/* The plans are in their final order. */
static void refer_to_plans(const Report *report, EntryList entries) {
    EntryList plans = report->plans->entries;
    LIST_EACH (entry, entries) {
        const Entry key = {.id = entry->plan};
        const Entry *plan = plans.count ? bsearch(&key, plans.items, plans.count, sizeof(Entry), by_id) : NULL;
        if (plan)
            json_set_figure(entry->json, "plan", plan - plans.items);
        else
            json_object_del(entry->json, "node_id");
    }
}

static void note_dropped(Report *report, int64_t count, const char *what) {
    if (count > 0)
        add_note(report, arena_printf(report->arena, "To keep the report small, it leaves out %s of the %s.",
                                      count_words(report->arena, count), what));
}

static json_t *totals_to_json(const Report *report, int64_t duration_ms) {
    json_t *json = json_object();
    json_set_figure(json, "plans", report->plan_count);
    if (duration_ms == UNKNOWN) return json;
    json_set_figure(json, "stages", report->stage_count);
    json_set_figure(json, "tasks", report->totals.task_count);
    json_set_figure(json, "duration_ms", duration_ms);
    json_set_figure(json, "task_time_ms", report->totals.run_ms);
    json_set_figure(json, "input_bytes", report->totals.input_bytes);
    json_set_figure(json, "shuffle_bytes", report->totals.shuffle_write_bytes);
    json_set_figure(json, "spill_bytes", report->totals.spill_bytes);
    return json;
}

json_t *report_finish(Report *report, int64_t duration_ms) {
    EntryList findings = {0};
    int64_t dropped_count = 0;
    LIST_EACH (list, report->findings) {
        LIST_EACH (entry, (*list)->entries) list_push(report->arena, &findings, *entry);
        dropped_count += (*list)->dropped_count;
    }
    note_dropped(report, dropped_count, "findings");
    note_dropped(report, report->plans->dropped_count, "plans, all of which were examined");
    note_dropped(report, report->stages->dropped_count, "stages, all of which were examined");
    json_t *plans = sorted_array(report->plans->entries, by_id), *notes = json_array();
    refer_to_plans(report, findings);
    refer_to_plans(report, report->stages->entries);
    LIST_EACH (note, report->notes) json_array_append_new(notes, json_of_text(report->arena, *note));
    return json_pack("{ss so so so sO so so}", "source", duration_ms == UNKNOWN ? "plan" : "log", "findings",
                     sorted_array(findings, worst_first), "notes", notes, "totals", totals_to_json(report, duration_ms),
                     "operators", report->operator_counts.entries, "plans", plans, "stages",
                     sorted_array(report->stages->entries, by_id));
}
