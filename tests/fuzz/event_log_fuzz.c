#include "diagnose_bytes.h"

#define EVENT(name) "}\n{\"Event\":\"SparkListener" name "\""
#define FIELD(name) ",\"" name "\":"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const words[] = {
        EVENT("TaskEnd") FIELD("Reason") "\"Success\"" FIELD("Task Type") "\"ResultTask\"" FIELD("Stage ID"),
        EVENT("StageCompleted") FIELD("Stage ID"),
        EVENT("JobStart") FIELD("Stage IDs") "[1,2]" FIELD("Properties") "{\"spark.sql.execution.id\":\"1\"}",
        EVENT("SQLExecutionStart") FIELD("executionId") "1" FIELD("sparkPlanInfo"),
        EVENT("SQLExecutionEnd") FIELD("executionId"),
        EVENT("DriverAccumUpdates") FIELD("accumUpdates") "[[1,",
        FIELD("Accumulables") "[{\"ID\":1,\"Value\":",
        FIELD("metrics") "[{\"name\":\"data size\",\"accumulatorId\":1}]",
        FIELD("metrics") "[{\"name\":\"number of output rows\",\"accumulatorId\":1}]",
        FIELD("modifiedConfigs") "{\"spark.sql.files.maxPartitionBytes\":\"1\"}",
        FIELD("children") "[",
        FIELD("metadata"),
        FIELD("time"),
        FIELD("Launch Time"),
        FIELD("Finish Time"),
        FIELD("Local Bytes Read"),
        FIELD("Bytes Read"),
        FIELD("Disk Bytes Spilled"),
        FIELD("JVM GC Time"),
        FIELD("Result Size"),
        "{\"simpleString\":\"SortMergeJoin [a#1], [b#2], Inner\"",
        "{\"simpleString\":\"Exchange hashpartitioning(a#1, 200)\"",
        "{\"simpleString\":\"ReusedExchange [a#1], Exchange hashpartitioning(a#1, 200)\"",
        "{\"simpleString\":\"FileScan csv [a#1]\"",
        "{\"simpleString\":\"InMemoryTableScan\"",
        "}]",
        "1",
        "4097",
        "9223372036854775807",
    };
    diagnose_words("{\"Event\":\"SparkListenerLogStart\"", words, FS_COUNT_OF(words), data, size);
    return 0;
}
