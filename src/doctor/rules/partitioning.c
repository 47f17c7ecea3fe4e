/* Reads that one task does alone, and the repartitions that do or do not help. */
#include "doctor/rules/rule.h"

static bool is_users_shuffle(const SparkNode *node) {
    return node && node->kind == NODE_SHUFFLE && node->shuffle.is_users;
}

static bool is_unsplittable(const Exam *exam, const SparkNode *node) {
    if (!node->scan || !scan_is_of_text(node->scan)) return false;
    if (!exam->plan->is_from_log) return scan_is_one_gzip_file(node->scan);
    int64_t split_bytes = exam->settings.max_partition_bytes;
    return node->figures.largest_task_bytes > add_saturating(split_bytes, split_bytes);
}

static const char *repartition_call(Exam *exam, const SparkNode *shuffle) {
    const char *columns = python_columns(exam->arena, shuffle->keys, NULL);
    if (columns) return exam_printf(exam, "repartition(%s)", columns);
    int64_t count = shuffle->shuffle.partition_count;
    return count == UNKNOWN ? "repartition(...)" : exam_printf(exam, "repartition(%ld)", (long)count);
}

static void check_needless(Exam *exam, const SparkNode *node) {
    if (!is_users_shuffle(node)) return;
    const SparkNode *above = node->parent, *below = node->contents.plain_scan, *aggregate = NULL;
    for (; above && (kind_is_row_wise(above->kind) || above->is_partial); above = above->parent)
        if (above->is_partial) aggregate = above;
    if (!above || above->kind != NODE_SHUFFLE) return;
    if (below &&
        (below->is_serial_jdbc || is_unsplittable(exam, below) || (below->scan && scan_is_one_gzip_file(below->scan))))
        return;
    const char *call = repartition_call(exam, node);
    const char *next_step =
        aggregate ? exam_printf(exam, ".groupBy(%s)", python_columns(exam->arena, aggregate->keys, "")) : "";
    exam_report(exam, (Finding){SEVERITY_MEDIUM, node, call,
                                exam_printf(exam, "%s shuffles %s, and the next shuffle, %s, undoes it.", call,
                                            all_rows_words(exam, node),
                                            brief(exam->arena, text_before(text_before(above->arguments, ", ENSURE"),
                                                                           ", REPARTITION"))),
                                "Remove the repartition.", exam_printf(exam, "df%s  # without .%s", next_step, call)});
}

static void report_jdbc(Exam *exam, const SparkNode *node) {
    Bytes table, columns;
    bracket_contents(node->arguments, &table);
    bracket_contents(text_after(node->arguments, "[numPartitions=1]"), &columns);
    exam_report(
        exam,
        (Finding){SEVERITY_MEDIUM, node, brief(exam->arena, table),
                  exam_printf(exam, "All of %s%s comes through 1 connection, in 1 task.", brief(exam->arena, table),
                              volume_words(exam, node)),
                  "Give JDBC a partitionColumn that is a number or a date, its bounds, and numPartitions.",
                  exam_printf(exam,
                              "spark.read.jdbc(url, %s, column=%s, lowerBound=..., upperBound=..., numPartitions=16)",
                              python_string(exam->arena, table), python_column(exam->arena, columns, "..."))});
}

static void check_too_few(Exam *exam, const SparkNode *node) {
    if (node->is_serial_jdbc) report_jdbc(exam, node);
    bool is_coalesce = node->kind == NODE_COALESCE && leading_number(node->arguments) == 1 && node->inputs.count > 0;
    if (!is_coalesce && !(is_users_shuffle(node) && node->shuffle.partition_count == 1)) return;
    if (node->contents.has_aggregate || node->contents.has_limit) return;
    const char *call = is_coalesce ? "coalesce(1)" : "repartition(1)";
    exam_report(
        exam,
        (Finding){SEVERITY_MEDIUM, node, call,
                  exam_printf(exam, "%s puts %s into 1 partition. One core does the work %s, and the others wait.",
                              call, all_rows_words(exam, node), is_coalesce ? "before and after it" : "after it"),
                  exam_printf(exam, "Remove %s.", call),
                  exam_printf(exam, "%s.write.parquet(path)  # without .%s", table_variable(exam, node, "df"), call)});
}

static void check_unsplittable(Exam *exam, const SparkNode *node) {
    if (!is_unsplittable(exam, node)) return;
    const SparkNode *above = node->parent;
    while (above && kind_is_row_wise(above->kind)) above = above->parent;
    if (is_users_shuffle(above) && above->shuffle.partition_count != 1) return;
    const char *name = table_words(exam, node, "the input");
    const char *evidence =
        exam->plan->is_from_log
            ? exam_printf(exam, "One task read %s of %s, where a split is %s.",
                          size_words(exam->arena, node->figures.largest_task_bytes), name,
                          size_words(exam->arena, exam->settings.max_partition_bytes))
            : exam_printf(exam, "%s is 1 gzip file, which cannot be split. One task reads all of it.", name);
    Bytes path = node->scan->only_path;
    exam_report(exam,
                (Finding){SEVERITY_MEDIUM, node, name, evidence,
                          "Store it as Parquet or as many files, or repartition right after the read.",
                          exam_printf(exam, "spark.read.%s(%s).repartition(64)", brief(exam->arena, node->scan->format),
                                      path.size ? python_string(exam->arena, path) : "path")});
}

const Rule needless_repartition_rule = {"needless-repartition", "A repartition is undone at once", 0.3, check_needless};
const Rule too_few_partitions_rule = {"too-few-partitions", "One task does all the work", 0.65, check_too_few};
const Rule unsplittable_file_rule = {"unsplittable-file", "A file cannot be split", 0.6, check_unsplittable};
