#include "doctor/rules/rule.h"

/* Databricks may broadcast through a shuffle. */
static bool is_broadcast(const SparkNode *node) {
    const SparkNode *join = node->parent;
    return node->kind == NODE_BROADCAST || (node->kind == NODE_SHUFFLE && join && join->kind == NODE_BROADCAST_JOIN &&
                                            node == node_input(join, !join->join.builds_left));
}

static void check(Exam *exam, const SparkNode *node) {
    if (!is_broadcast(node) || node->original || node->figures.bytes < GIB) return;
    const char *table = table_words(exam, node, "one side"), *variable = table_variable(exam, node, "other");
    Bytes keys = {0};
    if (node->parent && kind_is_join(node->parent->kind))
        keys = node->parent->join.builds_left ? node->parent->keys : node->parent->join.right_keys;
    exam_report(
        exam,
        (Finding){
            SEVERITY_HIGH, node, table,
            exam_printf(exam,
                        "The broadcast of %s is %s%s. The driver collects it whole, and every executor holds a copy.",
                        table, node->is_estimate ? "estimated at " : "", size_words(exam->arena, node->figures.bytes)),
            "Drop the hint or lower spark.sql.autoBroadcastJoinThreshold. Or filter that side, and select fewer of its columns.",
            exam_printf(exam, "df.join(%s, [%s])  # not F.broadcast(%s)", variable,
                        python_columns(exam->arena, keys, "..."), variable)});
}

const Rule broadcast_too_large_rule = {"broadcast-too-large", "A broadcast is too large", 0.75, check};
