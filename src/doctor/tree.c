/* Knows Spark's operators by name. */
#include "doctor/tree.h"

#include <math.h>

#include "base/nesting.h"
#include "doctor/wording.h"

static const struct {
    NodeKind kind;
    const char *physical, *shared; /* logical plans use the shared names too */
} operators[] = {
    {NODE_PROJECT, "", "Project"},
    {NODE_FILTER, "", "Filter"},
    {NODE_WRAPPER,
     "WholeStageCodegen InputAdapter ColumnarToRow RowToColumnar AQEShuffleRead CustomShuffleReader "
     "ShuffleExchangeSource ShuffleMapStage ResultStage Adapter",
     ""},
    {NODE_SHUFFLE, "Exchange ShuffleExchange ShuffleExchangeSink", ""},
    {NODE_BROADCAST, "BroadcastExchange", ""},
    {NODE_AGGREGATE,
     "HashAggregate ObjectHashAggregate SortAggregate GroupingAgg Agg AggregateInPandas "
     "ArrowAggregatePython",
     ""},
    {NODE_SCAN, "FileScan Scan BatchScan", ""},
    {NODE_SORT, "", "Sort"},
    {NODE_SHUFFLED_JOIN, "SortMergeJoin ShuffledHashJoin", ""},
    {NODE_BROADCAST_JOIN, "BroadcastHashJoin", ""},
    {NODE_NESTED_LOOP_JOIN, "BroadcastNestedLoopJoin", ""},
    {NODE_CARTESIAN, "CartesianProduct", ""},
    {NODE_ADAPTIVE, "AdaptiveSparkPlan", ""},
    {NODE_REUSED, "ReusedExchange", ""},
    {NODE_CACHE_SCAN, "InMemoryTableScan", ""},
    {NODE_CACHE, "", "InMemoryRelation"},
    {NODE_SUBQUERY, "SubqueryBroadcast SubqueryAdaptiveBroadcast ReusedSubquery", "Subquery"},
    {NODE_LIMIT, "CollectLimit CollectTail TakeOrderedAndProject TopK", "GlobalLimit LocalLimit Limit"},
    {NODE_WINDOW, "RunningWindowFunction", "Window"},
    {NODE_COALESCE, "Coalesce", ""},
    {NODE_PYTHON_UDF, "", "BatchEvalPython ArrowEvalPython"},
    {NODE_LEAF, "LocalTableScan HiveTableScan CommandResult", "Range EmptyRelation"},
    {NODE_OTHER, "",
     "Union Generate Expand Sample WindowGroupLimit WriteFiles MapInPandas MapInArrow "
     "FlatMapGroupsInPandas FlatMapCoGroupsInPandas SerializeFromObject DeserializeToObject"},
    {NODE_LOGICAL, "",
     "Aggregate Join Relation RelationV2 LocalRelation OneRowRelation LogicalRDD HiveTableRelation "
     "SubqueryAlias View Repartition RepartitionByExpression Deduplicate Distinct ResolvedHint "
     "UnresolvedRelation LogicalRelation WithCTE"},
};

static const char *const streaming_marks[] = {"Streaming",  "StateStore", "WithState",
                                              "MicroBatch", "Continuous", "EventTimeWatermark"};

Bytes node_plain_name(const SparkNode *node) {
    return text_starts(node->name, "Photon") ? text_after(node->name, "Photon") : node->name;
}

static NodeKind kind_of(SparkNode *node) {
    Bytes name = node_plain_name(node);
    if (name.size == 0) return NODE_UNKNOWN;
    if (text_is(name, "Scan") && text_starts(node->arguments, "In-memory table")) return NODE_CACHE_SCAN;
    for (size_t i = 0; i < FS_COUNT_OF(operators); i++) {
        bool is_physical = text_is_among(name, operators[i].physical);
        node->is_surely_physical |= is_physical;
        if (is_physical || text_is_among(name, operators[i].shared)) return operators[i].kind;
    }
    for (size_t i = 0; i < FS_COUNT_OF(streaming_marks); i++)
        if (text_has(name, streaming_marks[i])) return NODE_STREAMING;
    if (text_ends(name, "QueryStage")) return NODE_WRAPPER;
    if (text_ends(name, "Command")) return NODE_LOGICAL;
    return text_ends(name, "Scan") ? NODE_LEAF : NODE_UNKNOWN;
}

/* From "4.5 GiB" or "1.98E+4". Spark's stand-in for an unknown size, 8.0 EiB, is out of range. */
static int64_t statistic(Bytes statistics, const char *key) {
    Bytes text = text_before(text_before(text_after(statistics, key), ")"), ", "), unit = text_after(text, " ");
    double value;
    if (!double_parse(text_before(text, " "), &value)) return UNKNOWN;
    const char *units = "BKMGTPE", *found = unit.size ? memchr(units, unit.data[0], strlen(units)) : units;
    value = found ? ldexp(value, 10 * (int)(found - units)) : UNKNOWN;
    return value >= 0 && value < 0x1p62 ? (int64_t)value : UNKNOWN;
}

static void take_statistics(SparkNode *node) {
    size_t at = bytes_find(node->arguments, 0, bytes_of("Statistics(sizeInBytes="));
    if (at == NOT_FOUND) return;
    Bytes statistics = bytes_from(node->arguments, at);
    if (text_has(statistics, ")")) {
        node->figures.bytes = statistic(statistics, "sizeInBytes=");
        node->figures.rows = statistic(statistics, "rowCount=");
    }
    node->arguments = text_trim(bytes_before(node->arguments, at));
    node->arguments.size -= text_ends(node->arguments, ",");
}

/* Formatted mode ends a line with "(7)". */
static void take_number(SparkNode *node) {
    Bytes text = node->arguments;
    size_t open = text_ends(text, ")") ? bytes_find_last(text, bytes_of("(")) : NOT_FOUND;
    if (open == NOT_FOUND || (open > 0 && text.data[open - 1] != ' ') || text_ends(bytes_before(text, open), "IN "))
        return;
    int64_t number;
    if (!integer_parse(bytes_between(text, open + 1, text.size - 1), false, &number) || number < 0) return;
    node->number = number;
    node->arguments = text_trim(bytes_before(text, open));
}

SparkNode node_parse(Bytes line) {
    SparkNode node = {.number = UNKNOWN, .join.estimates = {UNKNOWN, UNKNOWN}, .shuffle.partition_count = UNKNOWN};
    node.figures = (Figures){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    line = text_trim(line);
    if (text_starts(line, "== ")) {
        node.kind = NODE_SECTION;
        node.name = text_before(text_after(line, "== "), " ==");
        return node;
    }
    bool is_unresolved = text_starts(line, "'"), is_compiled = text_starts(line, "*");
    while (line.size > 0 && ascii_is_one_of(line.data[0], "*!^' ()0123456789")) line = bytes_from(line, 1);
    bool is_command = text_starts(line, "Execute ");
    size_t prefix = is_command ? strlen("Execute ") : 0;
    node.name = bytes_before(line, prefix + leading_word(bytes_from(line, prefix)).size);
    node.arguments = text_trim(bytes_from(line, node.name.size));
    node.kind = is_command ? NODE_LEAF : kind_of(&node);
    if (is_command && text_has(node.name, "Insert")) node.kind = NODE_OTHER;
    if (is_unresolved && node.kind != NODE_UNKNOWN) node.kind = NODE_LOGICAL;
    node.is_surely_physical |= is_command || (is_compiled && node.kind != NODE_UNKNOWN);
    take_statistics(&node);
    take_number(&node);
    return node;
}

SparkNode *node_new(Arena *arena, Bytes line) {
    SparkNode node = node_parse(line);
    return arena_copy(arena, &node, sizeof(node));
}

void node_adopt(Arena *arena, SparkNode *parent, SparkNode *child) {
    child->parent = parent;
    list_push(arena, child->kind == NODE_SUBQUERY ? &parent->subqueries : &parent->inputs, child);
}

const char *node_text(Arena *arena, const SparkNode *node, size_t limit_bytes) {
    bool is_attached = node->arguments.size == 0 || text_starts(node->arguments, "(key") ||
                       text_starts(node->arguments, "(limit=") || text_starts(node->arguments, "(skew=");
    return arena_printf(arena, "%s%s%s", shortened(arena, node->name, limit_bytes), is_attached ? "" : " ",
                        shortened(arena, node->arguments, limit_bytes));
}

SparkNode *join_exchange(const SparkNode *join, uint32_t side) {
    SparkNode *node = node_input(join, side);
    while (node && node->kind == NODE_SORT) node = node_input(node, 0);
    return node && kind_is_exchange(node->kind) ? node : NULL;
}

FsStatus spark_plan_check_limits(size_t node_count, size_t depth, FsError *err) {
    if (node_count > MAX_PLAN_NODES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "There are more than %d operators.", MAX_PLAN_NODES);
    if (depth > MAX_PLAN_DEPTH || stack_is_low())
        return fs_fail(err, "NESTING_LIMIT_EXCEEDED", "A plan is more than %d operators deep.", MAX_PLAN_DEPTH);
    return FS_OK;
}
