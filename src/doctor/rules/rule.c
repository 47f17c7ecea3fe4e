#include "doctor/rules/rule.h"

static const Rule *const rules[] = {
    &python_udf_rule,
    &filter_blocked_by_udf_rule,
    &no_partition_pruning_rule,
    &filter_not_pushed_rule,
    &missed_broadcast_rule,
    &broadcast_too_large_rule,
    &cartesian_product_rule,
    &nested_loop_join_rule,
    &needless_repartition_rule,
    &window_without_partition_rule,
    &too_few_partitions_rule,
    &unsplittable_file_rule,
    &repeated_scan_rule,
    &fragmented_cache_rule,
    &wide_scan_rule,
    &aqe_disabled_rule,
    &small_files_rule,
    &exploding_join_rule,
    &data_skew_rule,
    &spill_rule,
    &gc_pressure_rule,
    &too_many_partitions_rule,
    &large_collect_rule,
};

static void examine_subtree(Exam *exam, const SparkNode *node) {
    LIST_EACH (input, node->inputs) examine_subtree(exam, *input);
    LIST_EACH (subquery, node->subqueries) examine_subtree(exam, *subquery);
    exam->rule->check_node(exam, node);
}

void examine_nodes(Exam *exam) {
    exam->stage = NULL;
    for (size_t i = 0; i < FS_COUNT_OF(rules); i++) {
        if (!rules[i]->check_node) continue;
        ArenaMark mark = arena_mark(exam->arena);
        exam->rule = rules[i];
        exam->memory = lookup_make(exam->arena);
        exam->reported = lookup_make(exam->arena);
        examine_subtree(exam, exam->plan->root);
        arena_rewind(exam->arena, mark);
    }
}

void examine_stage(Exam *exam, const Stage *stage) {
    exam->stage = stage;
    for (size_t i = 0; i < FS_COUNT_OF(rules); i++) {
        exam->rule = rules[i];
        if (exam->rule->check_stage) exam->rule->check_stage(exam, stage);
    }
}

/* Without times, the rule's weight decides, and sizes break ties. */
static double cost_of(const Exam *exam, const SparkNode *node) {
    double time_ms = (double)(exam->stage ? exam->stage->totals.run_ms : node->stage_run_ms);
    double bytes = node ? (double)node_bytes(node) : 0;
    return exam->rule->weight * (1 + time_ms) + bytes / 0x1p63 / 100;
}

void exam_report(Exam *exam, Finding finding) {
    /* A cached plan or a subquery is printed wherever it is used. */
    if (!exam->stage && lookup_count(exam->reported, KEY_OF(finding.node->identity)) > 1) return;
    Origin origin = {exam->rule, exam->stage, cost_of(exam, finding.node)};
    report_add_finding(exam->report, exam->arena, exam->plan, origin, &finding);
}

static Bytes table_of(const SparkNode *node) {
    return node && node->contents.first_scan ? node->contents.first_scan->table : (Bytes){0};
}

const char *table_words(const Exam *exam, const SparkNode *node, const char *placeholder) {
    return table_of(node).size ? brief(exam->arena, table_of(node)) : placeholder;
}

const char *table_variable(const Exam *exam, const SparkNode *node, const char *placeholder) {
    return node && node->contents.has_join ? placeholder : python_variable(exam->arena, table_of(node), placeholder);
}

const char *volume_words(const Exam *exam, const SparkNode *node) {
    int64_t rows = node ? node->contents.rows : UNKNOWN, bytes = node ? node_bytes(node) : UNKNOWN;
    const char *size = bytes == UNKNOWN ? NULL : size_words(exam->arena, bytes);
    if (rows == UNKNOWN) return size ? exam_printf(exam, " (%s)", size) : "";
    return exam_printf(exam, " (%s rows%s%s)", count_words(exam->arena, rows), size ? ", " : "", size ? size : "");
}

const char *all_rows_words(const Exam *exam, const SparkNode *node) {
    int64_t rows = node->contents.rows, bytes = node_bytes(node);
    const char *size = bytes == UNKNOWN ? "" : exam_printf(exam, " (%s)", size_words(exam->arena, bytes));
    return rows == UNKNOWN ? exam_printf(exam, "all rows%s", size)
                           : exam_printf(exam, "all %s rows%s", count_words(exam->arena, rows), size);
}
