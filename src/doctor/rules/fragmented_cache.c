#include "doctor/rules/rule.h"

enum { DEFAULT_PARTITIONS = 200 };

/* Breadth first. What lies below a broadcast, a coalesce or another cache does not set the number of partitions. */
static const SparkNode *topmost_shuffle(Exam *exam, const SparkNode *cache) {
    SparkNodeList queue = {0};
    LIST_EACH (input, cache->inputs) list_push(exam->arena, &queue, *input);
    for (uint32_t next = 0; next < queue.count; next++) {
        const SparkNode *node = queue.items[next];
        if (node->kind == NODE_SHUFFLE) return node;
        if (node->kind == NODE_BROADCAST || node->kind == NODE_COALESCE || node->kind == NODE_CACHE_SCAN) continue;
        LIST_EACH (input, node->inputs) list_push(exam->arena, &queue, *input);
    }
    return NULL;
}

static void check(Exam *exam, const SparkNode *node) {
    const SparkNode *shuffle = node->kind == NODE_CACHE_SCAN ? topmost_shuffle(exam, node) : NULL;
    if (!shuffle || shuffle->shuffle.is_users || shuffle->shuffle.is_read_coalesced) return;
    int64_t count = shuffle->shuffle.partition_count, bytes = shuffle->figures.bytes;
    if (bytes == UNKNOWN) bytes = node_input(node, 0)->figures.bytes;
    if (bytes == UNKNOWN ? count != DEFAULT_PARTITIONS : count < DEFAULT_PARTITIONS || bytes / count >= MIB) return;
    const char *size = bytes == UNKNOWN
                           ? ", the default, whatever its size"
                           : exam_printf(exam, " of %s on average", size_words(exam->arena, bytes / count));
    exam_report(
        exam,
        (Finding){bytes == UNKNOWN ? SEVERITY_LOW : SEVERITY_MEDIUM, shuffle, brief(exam->arena, shuffle->keys),
                  exam_printf(exam,
                              "The cached result has %s partitions%s. Every query that reads it starts as many tasks.",
                              count_words(exam->arena, count), size),
                  "Before caching, lower spark.sql.shuffle.partitions, or let AQE merge the partitions.",
                  "spark.conf.set(\"spark.sql.shuffle.partitions\", 8)\n"
                  "spark.conf.set(\"spark.sql.optimizer.canChangeCachedPlanOutputPartitioning\", True)  # or this"});
}

const Rule fragmented_cache_rule = {"fragmented-cache", "A cache has many tiny partitions", 0.25, check};
