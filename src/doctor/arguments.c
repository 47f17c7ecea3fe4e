#include "doctor/arguments.h"

#include "doctor/file_scan.h"

/* Spark 3.0 says only whether AQE may change the number of partitions. */
void shuffle_read_origin(Shuffle *shuffle, Bytes text) {
    Bytes origin = leading_word(text);
    shuffle->is_users |= text_starts(origin, "REPARTITION") || text_is(origin, "false");
    shuffle->is_required |= text_is(origin, "ENSURE_REQUIREMENTS");
}

/* "hashpartitioning(a#1, 200), ENSURE_REQUIREMENTS, [plan_id=7]" */
static void read_shuffle(SparkNode *node) {
    Bytes rest = node->arguments, partitioning = {0}, inside, item = {0};
    if (text_starts(rest, "(coordinator")) rest = text_trim(text_after(rest, ")"));
    if (!next_item(&rest, &partitioning)) return;
    Shuffle *shuffle = &node->shuffle;
    if (text_starts(partitioning, "SinglePartition")) {
        shuffle->partition_count = 1;
    } else if (bracket_contents(partitioning, &inside)) {
        for (Bytes items = inside; next_item(&items, &item);) continue;
        shuffle->partition_count = leading_number(item);
        node->keys = shuffle->partition_count == UNKNOWN ? inside : bytes_before(inside, item.data - inside.data);
    }
    shuffle->is_users |= text_starts(partitioning, "RoundRobinPartitioning");
    shuffle_read_origin(shuffle, text_trim(rest));
}

/* "[a#1], [b#2], Inner, BuildRight, (c#3 < d#4), false", of which each kind of join has some parts. */
static void read_join(SparkNode *node) {
    Join *join = &node->join;
    Bytes rest = node->arguments;
    if (text_starts(rest, "(skew=")) rest = text_after(rest, ")");
    bool is_cut = text_ends(rest, ",") || node->inputs.count == 0;
    for (Bytes item; next_item(&rest, &item);) {
        Bytes word = leading_word(item);
        if (text_starts(item, "[")) {
            bracket_contents(item, node->has_keys ? &join->right_keys : &node->keys);
            node->has_keys = true;
        } else if (text_is_among(word, "BuildLeft BuildRight")) {
            join->builds_left = text_is(word, "BuildLeft");
        } else if (!join->type.size && text_is_among(word, "Inner Cross LeftOuter RightOuter FullOuter LeftSemi "
                                                           "LeftAnti LeftSingle ExistenceJoin")) {
            join->type = word;
            is_cut |= text_ends(item, "...");
        } else if (text_starts(item, "...")) {
            is_cut = true;
        } else if (item.size > 0 && !text_is_among(item, "true false None")) {
            join->condition = item;
        }
    }
    join->lacks_condition = !is_cut && join->condition.size == 0;
}

/* Whether the aggregate merges what one with the same keys began. */
static bool follows_partial_aggregate(const SparkNode *node) {
    const SparkNode *below = node_input(node, 0);
    while (below && (below->kind == NODE_SORT || (below->kind == NODE_SHUFFLE && !below->shuffle.is_users)))
        below = node_input(below, 0);
    return below && below->is_partial && item_count(below->keys) == item_count(node->keys);
}

/* "(keys=[a#1], functions=[partial_sum(b#2)])" */
static void read_aggregate(SparkNode *node) {
    Bytes keys = text_after(node->arguments, "key"), functions;
    if (text_starts(keys, "s=[") || text_starts(keys, "=[")) node->has_keys = bracket_contents(keys, &node->keys);
    bool is_closed = bracket_contents(text_after(node->arguments, "functions="), &functions);
    if (functions.size > 0)
        node->is_partial = text_starts(functions, "partial_") || text_starts(functions, "merge_");
    else
        node->is_partial = (is_closed || (node->has_keys && !text_has(node->arguments, "functions="))) &&
                           !follows_partial_aggregate(node);
}

void node_read_arguments(Arena *arena, SparkNode *node) {
    if (node->kind == NODE_SHUFFLE) read_shuffle(node);
    if (node->kind == NODE_AGGREGATE) read_aggregate(node);
    if (node->kind == NODE_SCAN) node->scan = file_scan_parse(arena, node);
    if (node->kind == NODE_SCAN && text_starts(node->arguments, "JDBCRelation"))
        node->is_serial_jdbc = text_has(node->arguments, "[numPartitions=1]");
    if (kind_is_join(node->kind)) read_join(node);
}

int64_t limit_row_count(const SparkNode *limit) {
    Bytes text = limit->arguments;
    return leading_number(text_starts(text, "(limit=") ? text_after(text, "=") : text);
}
