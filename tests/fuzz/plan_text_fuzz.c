#include "diagnose_bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const words[] = {
        "\n+- ",
        "\n:- ",
        "\n   +- ",
        "\n:  +- ",
        "\n== Physical Plan ==\n",
        "\n== Optimized Logical Plan ==\n",
        "== Final Plan ==\n",
        "== Initial Plan ==\n",
        "\n== Subtree 2 / 2 ==\n",
        "\nSubquery:1 Hosting operator id = 1\n",
        "\n(1) Filter\nCondition : ",
        "\n(2) Exchange\nArguments: ",
        " (1)",
        " (2)",
        ", Statistics(sizeInBytes=2.0 GiB)",
        "AdaptiveSparkPlan",
        "ShuffleQueryStage",
        "Subquery",
        "InMemoryTableScan",
        "InMemoryRelation",
        "Coalesce 1",
        "Filter ",
        "Project [",
        "Window [a#1], ",
        "Join Inner, (a#1 = b#2)",
        "SortMergeJoin [a#1], [b#2], Inner",
        "BroadcastNestedLoopJoin BuildRight, Cross",
        "HashAggregate(keys=[], functions=[])",
        "BroadcastExchange",
        "BatchEvalPython [f(a#1)], [pythonUDF0#3]",
        "ReusedExchange [a#1], ",
        "Exchange RoundRobinPartitioning(1)",
        "Exchange hashpartitioning(a#1, 200), ENSURE_REQUIREMENTS",
        "FileScan parquet [a#1,day#2] ",
        "FileScan csv ",
        "PartitionFilters: [], ",
        "ReadSchema: struct<a:date>",
        "Location: InMemoryFileIndex[file:/a.gz], ",
        "(year(a#1) = 2024)",
        "(a#1 > 2024-05-01)",
        " AND ",
        "pythonUDF0#3",
        "... 40 more fields",
    };
    diagnose_words("", words, FS_COUNT_OF(words), data, size);
    return 0;
}
