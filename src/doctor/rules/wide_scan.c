#include "doctor/rules/rule.h"

enum { MIN_COLUMNS = 30 };

/* One whose columns are cut off may do so too. */
static bool narrows(const SparkNode *node) {
    Bytes columns;
    if (node->kind == NODE_AGGREGATE) return item_count(node->keys) < MIN_COLUMNS;
    if (node->kind != NODE_PROJECT && node->kind != NODE_CACHE_SCAN) return false;
    bracket_contents(node->arguments, &columns);
    return item_count(columns) < MIN_COLUMNS;
}

/* Remembers the answer for each node on the way, since scans share their ancestors. */
static bool reaches_shuffle(Exam *exam, const SparkNode *node) {
    if (!node || node->kind == NODE_SUBQUERY) return false;
    if (node->kind == NODE_SHUFFLE) return true;
    const bool *known = lookup_get(exam->memory, KEY_OF(node));
    if (known) return *known;
    bool reaches = !narrows(node) && reaches_shuffle(exam, node->parent);
    lookup_put(exam->memory, KEY_OF(node), arena_copy(exam->arena, &reaches, sizeof(reaches)));
    return reaches;
}

static void check(Exam *exam, const SparkNode *node) {
    int64_t count = node->scan ? item_count(node->scan->output) : 0;
    if (count < MIN_COLUMNS || !reaches_shuffle(exam, node->parent)) return;
    const char *table = table_words(exam, node, "the table");
    exam_report(exam, (Finding){SEVERITY_LOW, node, table,
                                exam_printf(exam, "%s columns of %s%s are read and go through a shuffle.",
                                            count_words(exam->arena, count), table, volume_words(exam, node)),
                                "Select the columns that you need first.",
                                exam_printf(exam, "%s.select(%s, ...)", table_variable(exam, node, "df"),
                                            python_columns(exam->arena, node->scan->output, "..."))});
}

const Rule wide_scan_rule = {"wide-scan", "Many columns are shuffled", 0.2, check};
