/* Joins that try every pair of rows. */
#include "doctor/rules/rule.h"

static bool has_single_row_side(const SparkNode *join) {
    LIST_EACH (input, join->inputs)
        if ((*input)->contents.is_single_row) return true;
    return false;
}

static bool is_cartesian(const SparkNode *node) {
    return node->kind == NODE_CARTESIAN || (node->kind == NODE_NESTED_LOOP_JOIN && node->join.lacks_condition &&
                                            text_is_among(node->join.type, "Inner Cross"));
}

static Finding describe_pairing(Exam *exam, const SparkNode *join, Severity severity) {
    const SparkNode *left = node_input(join, 0), *right = node_input(join, 1);
    const char *left_name = table_words(exam, left, "one side"),
               *right_name = table_words(exam, right, "the other side");
    const char *test =
        join->join.condition.size ? exam_printf(exam, ", to test `%s`", brief(exam->arena, join->join.condition)) : "";
    return (Finding){
        severity, join, exam_printf(exam, "%s, %s", left_name, right_name),
        exam_printf(exam,
                    "The join has no equality to match rows by. Each row of %s%s is paired with each row of %s%s%s.",
                    left_name, volume_words(exam, left), right_name, volume_words(exam, right), test)};
}

static void check_cartesian(Exam *exam, const SparkNode *node) {
    if (!is_cartesian(node) || has_single_row_side(node)) return;
    Finding finding = describe_pairing(exam, node, SEVERITY_HIGH);
    finding.fix = "Join on an equality. Any other condition can stay beside it.";
    finding.code = exam_printf(exam, "%s.join(%s, on=[...])  # the columns that must be equal",
                               table_variable(exam, node_input(node, 0), "left"),
                               table_variable(exam, node_input(node, 1), "right"));
    exam_report(exam, finding);
}

/* The first three different columns of the condition. In a range, they tend to be the value and its bounds. */
static void name_columns(Exam *exam, Bytes condition, const char *names[3]) {
    Lookup seen = lookup_make(exam->arena);
    bool has_ids = text_has(condition, "#");
    for (Mention column; lookup_size(seen) < 3 && next_mention(&condition, has_ids, &column);)
        if (!text_is_among(column.text, "AND OR NOT") && lookup_count(seen, mention_key(column)) == 1)
            names[lookup_size(seen) - 1] = python_string(exam->arena, column.name);
}

static void check_nested_loop(Exam *exam, const SparkNode *node) {
    if (node->kind != NODE_NESTED_LOOP_JOIN || is_cartesian(node) || has_single_row_side(node)) return;
    Finding finding = describe_pairing(exam, node, SEVERITY_MEDIUM);
    Bytes condition = node->join.condition;
    const char *left = table_variable(exam, node_input(node, 0), "left"),
               *right = table_variable(exam, node_input(node, 1), "right");
    const char *names[3] = {"...", "...", "..."};
    name_columns(exam, condition, names);
    if (text_is(node->join.type, "LeftAnti") && text_has(condition, "isnull(")) {
        finding.fix =
            "Replace NOT IN with NOT EXISTS, which is an anti join. Mind nulls: NOT IN drops a row that may match.";
        finding.code =
            exam_printf(exam, "%s.join(%s, %s[%s] == %s[%s], \"anti\")", left, right, left, names[0], right, names[1]);
    } else if (text_has(condition, " OR ") || text_has(condition, " || ")) {
        finding.fix = "Split the OR into a union of joins, each on one equality.";
        finding.code = exam_printf(exam,
                                   "first, second = %s[%s] == %s[%s], ...\n"
                                   "%s.join(%s, first).union(%s.join(%s, second & ~first.eqNullSafe(True)))",
                                   left, names[0], right, names[1], left, right, left, right);
    } else {
        finding.fix = "Add an equality. For a range, put both sides into bins and join on the bin too.";
        finding.code = exam_printf(exam,
                                   "def bin_of(name): return F.floor(F.col(name) / width)  # about as wide as a range\n"
                                   "values = %s.withColumn(\"bin\", bin_of(%s))\n"
                                   "ranges = %s.withColumn(\"bin\", F.explode(F.sequence(bin_of(%s), bin_of(%s))))\n"
                                   "values.join(ranges, \"bin\").where(condition)",
                                   left, names[0], right, names[1], names[2]);
    }
    exam_report(exam, finding);
}

const Rule cartesian_product_rule = {"cartesian-product", "A join pairs every row with every row", 0.95,
                                     check_cartesian};
const Rule nested_loop_join_rule = {"nested-loop-join", "A join compares every pair of rows", 0.85, check_nested_loop};
