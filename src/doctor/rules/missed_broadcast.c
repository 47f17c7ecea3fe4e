#include "doctor/rules/rule.h"

#define MAX_SMALL_BYTES (100 * MIB)

enum { MIN_RATIO = 10, NO_SIDE = -1 };

static bool may_broadcast(Bytes join_type, int side) {
    if (join_type.size == 0 || text_is(join_type, "FullOuter")) return false;
    return text_is(join_type, "Inner") || text_is(join_type, "RightOuter") == (side == 0);
}

static bool seems_small(const SparkNode *side, const SparkNode *other) {
    int64_t bytes = side->figures.bytes, other_bytes = other->figures.bytes;
    if (bytes > MAX_SMALL_BYTES) return false;
    if (bytes == UNKNOWN || other_bytes == UNKNOWN) return !side->contents.has_join;
    return other_bytes > 0 && other_bytes >= MIN_RATIO * bytes;
}

/* Of two that may be small, one that is known to be goes first, and then the side that Spark builds on. */
static int small_side(const SparkNode *join, const SparkNode *const sides[2]) {
    int chosen = NO_SIDE;
    for (int tried = 0, side = !join->join.builds_left; tried < 2; tried++, side = !side)
        if (may_broadcast(join->join.type, side) && seems_small(sides[side], sides[!side]) &&
            (chosen == NO_SIDE || sides[side]->figures.bytes != UNKNOWN))
            chosen = side;
    return chosen;
}

static const char *join_code(Exam *exam, const SparkNode *join, const SparkNode *const sides[2], int small) {
    static const char *const hows[][2] = {
        {"LeftOuter", "left"}, {"RightOuter", "right"}, {"LeftSemi", "semi"}, {"LeftAnti", "anti"}};
    const char *names[2] = {table_variable(exam, sides[0], "left"), table_variable(exam, sides[1], "right")}, *how = "";
    if (strcmp(names[0], names[1]) == 0) {
        names[0] = "left";
        names[1] = "right";
    }
    for (size_t i = 0; i < FS_COUNT_OF(hows); i++)
        if (text_is(join->join.type, hows[i][0])) how = exam_printf(exam, ", \"%s\"", hows[i][1]);
    const char *keys = python_columns(exam->arena, join->keys, "..."), *on = exam_printf(exam, "[%s]", keys);
    if (strcmp(keys, python_columns(exam->arena, join->join.right_keys, "...")) != 0)
        on = exam_printf(exam, "%s[%s] == %s[%s]%s", names[0], python_column(exam->arena, join->keys, "..."), names[1],
                         python_column(exam->arena, join->join.right_keys, "..."),
                         item_count(join->keys) > 1 ? " & ..." : "");
    names[small] = exam_printf(exam, "F.broadcast(%s)", names[small]);
    return exam_printf(exam, "%s.join(%s, %s%s)", names[0], names[1], on, how);
}

static void check(Exam *exam, const SparkNode *node) {
    if (node->kind != NODE_SHUFFLED_JOIN) return;
    const SparkNode *const sides[2] = {join_exchange(node, 0), join_exchange(node, 1)};
    if (!sides[0] || !sides[1] || sides[0]->kind != NODE_SHUFFLE || sides[1]->kind != NODE_SHUFFLE) return;
    int side = small_side(node, sides);
    if (side == NO_SIDE) return;
    const SparkNode *small = sides[side], *large = sides[!side];
    const char *name = exam_printf(exam, "the %s side", side ? "right" : "left"),
               *keys = brief(exam->arena, node->keys);
    if (!small->contents.has_join) name = table_words(exam, small, name);
    Finding finding = {node->is_final ? SEVERITY_LOW : SEVERITY_MEDIUM, node, keys,
                       .code = join_code(exam, node, sides, side)};
    const char *shuffled = exam_printf(exam, "Both sides are shuffled%s%s.", *keys ? " by " : "", keys);
    if (small->figures.bytes != UNKNOWN && large->figures.bytes != UNKNOWN) {
        finding.severity = large->figures.bytes >= GIB ? SEVERITY_HIGH : SEVERITY_MEDIUM;
        finding.evidence =
            exam_printf(exam, "%s But %s is %s %s, against %s on the other side.", shuffled, name,
                        small->is_estimate ? "estimated at only" : "only",
                        size_words(exam->arena, small->figures.bytes), size_words(exam->arena, large->figures.bytes));
        finding.fix = exam_printf(exam, "Broadcast %s, or raise spark.sql.autoBroadcastJoinThreshold.", name);
    } else {
        finding.evidence =
            exam_printf(exam, "%s The plan does not give both sizes. A broadcast of %s%s would avoid both shuffles.",
                        shuffled, name, volume_words(exam, small));
        finding.fix =
            exam_printf(exam, "Broadcast %s if it is small, or raise spark.sql.autoBroadcastJoinThreshold.", name);
    }
    exam_report(exam, finding);
}

const Rule missed_broadcast_rule = {"missed-broadcast", "A join shuffles where it could broadcast", 0.5, check};
