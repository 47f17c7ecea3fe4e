#include "doctor/rules/rule.h"

enum { MIN_ROWS = 1000000, MIN_GROWTH = 10 };

static void check(Exam *exam, const SparkNode *node) {
    if ((node->kind != NODE_SHUFFLED_JOIN && node->kind != NODE_BROADCAST_JOIN) || node->inputs.count != 2) return;
    int64_t rows = node->figures.rows, left = node_input(node, 0)->contents.rows,
            right = node_input(node, 1)->contents.rows;
    if (rows < MIN_ROWS || left == UNKNOWN || right == UNKNOWN || rows / MIN_GROWTH < FS_MAX(left, right)) return;
    const char *keys = brief(exam->arena, node->keys), *variable = table_variable(exam, node_input(node, 1), "right");
    exam_report(exam,
                (Finding){SEVERITY_HIGH, node, keys,
                          exam_printf(exam, "%s and %s rows join into %s. Both sides repeat values of %s.",
                                      count_words(exam->arena, left), count_words(exam->arena, right),
                                      count_words(exam->arena, rows), keys),
                          "Deduplicate or aggregate one side before the join, or add the columns that the key lacks.",
                          exam_printf(exam, "%s = %s.dropDuplicates([%s])", variable, variable,
                                      python_columns(exam->arena, node->join.right_keys, "..."))});
}

const Rule exploding_join_rule = {"exploding-join", "A join multiplies rows", 0.9, check};
