#include "doctor/rules/rule.h"

static bool is_order(Bytes items) {
    Bytes first;
    return next_item(&items, &first) && (text_ends(first, " ASC") || text_ends(first, " DESC") ||
                                         text_has(first, " ASC NULLS ") || text_has(first, " DESC NULLS "));
}

/* "[functions], [partition columns], [order]", without the lists that are empty. */
static bool lacks_partition(const SparkNode *window, Bytes *order) {
    Bytes rest = window->arguments, item, list;
    if (!next_item(&rest, &item) || !bracket_contents(item, &list)) return false;
    while (next_item(&rest, &item)) {
        bool is_closed = bracket_contents(item, order);
        if (is_order(*order)) return true;
        if (!is_closed || order->size > 0) return false;
    }
    return window->inputs.count > 0 && !text_ends(window->arguments, ",") && !text_ends(window->arguments, "...");
}

static void check(Exam *exam, const SparkNode *node) {
    Bytes order = {0};
    if (node->kind != NODE_WINDOW || node->contents.has_limit || !lacks_partition(node, &order)) return;
    bool is_aggregated = node->contents.has_aggregate;
    const char *columns = python_columns(exam->arena, order, "");
    exam_report(
        exam,
        (Finding){
            is_aggregated ? SEVERITY_LOW : SEVERITY_HIGH, node, brief(exam->arena, order),
            exam_printf(exam, "The window has no partition columns, so %s go to 1 task.%s", all_rows_words(exam, node),
                        is_aggregated ? " The rows are aggregated first, so they may be few." : ""),
            is_aggregated ? "Add partitionBy if there are many groups." : "Add partitionBy, or aggregate first.",
            *columns ? exam_printf(exam, "Window.partitionBy(...).orderBy(%s)", columns) : "Window.partitionBy(...)"});
}

const Rule window_without_partition_rule = {"window-without-partition", "A window runs in one task", 0.85, check};
