#include "doctor/rules/rule.h"

enum { MIN_SCANS = 3, MAX_REMEMBERED_SCANS = 100000 };

typedef struct ScanGroup {
    const SparkNode *first;
    int64_t count;
} ScanGroup;

static uint64_t hash_field(Exam *exam, Bytes field, uint64_t seed) {
    return hash_text(without_ids(exam->arena, field), seed);
}

static bool is_comparable(const SparkNode *node) {
    return node->scan && !node->is_cached && node->scan->source.size > 0 &&
           list_is_complete(node->scan->partition_filters);
}

static uint64_t hash_partitions(Exam *exam, const FileScan *scan) {
    return hash_field(exam, scan->partition_filters, hash_text(scan->source, 0));
}

static void report(Exam *exam, const SparkNode *node, const char *evidence, const char *fix, const char *code) {
    exam_report(exam, (Finding){SEVERITY_MEDIUM, node, table_words(exam, node, "a table"), evidence, fix, code});
}

static void group_scans(Exam *exam) {
    Lookup seen = lookup_make(exam->arena);
    LIST_EACH (node, exam->plan->nodes) {
        if (!is_comparable(*node)) continue;
        const FileScan *scan = (*node)->scan;
        uint64_t key = hash_partitions(exam, scan), print = hash_field(exam, scan->output, key);
        print = hash_field(exam, scan->data_filters, hash_field(exam, scan->pushed_filters, print));
        print = hash_field(exam, scan->read_schema, print);
        if (lookup_count(seen, KEY_OF(print)) > 1) continue;
        ScanGroup *group = lookup_get(exam->memory, KEY_OF(key));
        if (!group) lookup_put(exam->memory, KEY_OF(key), group = arena_new(exam->arena, ScanGroup));
        if (group->count++ == 0) group->first = *node;
    }
}

static void check_within_plan(Exam *exam, const SparkNode *node) {
    if (lookup_size(exam->memory) == 0) group_scans(exam);
    uint64_t key = hash_partitions(exam, node->scan);
    const ScanGroup *group = lookup_get(exam->memory, KEY_OF(key));
    if (!group || group->first != node || group->count < MIN_SCANS) return;
    report(exam, node,
           exam_printf(exam, "The plan scans the same partitions of %s %ld times.", table_words(exam, node, "a table"),
                       (long)group->count),
           "Make one pass with conditional aggregates, or cache() what the branches share.",
           exam_printf(exam, "%s.agg(*(F.sum(F.when(condition, F.col(...))) for condition in conditions))  # of %s",
                       table_variable(exam, node, "df"),
                       python_columns(exam->arena, node->scan->output, "its columns")));
}

static void check_across_executions(Exam *exam, const SparkNode *node) {
    const FileScan *scan = node->scan;
    if (!node->exchange_above || node->exchange_above->kind != NODE_SHUFFLE || !list_is_complete(scan->pushed_filters))
        return;
    uint64_t key = hash_field(exam, scan->pushed_filters, hash_partitions(exam, scan));
    bool has_room = lookup_size(exam->log_memory) < MAX_REMEMBERED_SCANS || lookup_get(exam->log_memory, KEY_OF(key));
    if (lookup_count(exam->memory, KEY_OF(key)) > 1 || !has_room) return;
    if (lookup_count(exam->log_memory, KEY_OF(key)) != MIN_SCANS) return;
    report(exam, node,
           exam_printf(exam, "At least %d queries each scan and shuffle %s%s with the same filters.", MIN_SCANS,
                       table_words(exam, node, "a table"), volume_words(exam, node)),
           "cache() the result that the actions share, or compute them all in one pass.",
           exam_printf(exam, "shared = %s.select(%s).cache()  # or later, after the shuffle",
                       table_variable(exam, node, "df"), python_columns(exam->arena, scan->output, "...")));
}

static void check(Exam *exam, const SparkNode *node) {
    if (!is_comparable(node)) return;
    check_within_plan(exam, node);
    if (exam->plan->is_from_log && !exam->plan->is_streaming) check_across_executions(exam, node);
}

const Rule repeated_scan_rule = {"repeated-scan", "A table is scanned again and again", 0.55, check};
