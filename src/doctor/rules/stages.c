/* Rules about the figures of a stage's tasks. */
#include "doctor/rules/rule.h"

enum { SKEW_FACTOR = 5, MIN_GC_MS = 5000, MANY_TASKS = 1000 };

#define TARGET_PARTITION_BYTES (128 * MIB)

/* A stage's id and its line in the script change from run to run. */
static const char *subject_of(Exam *exam, const Stage *stage) {
    const SparkNode *node = stage->main_node;
    if (!node) return brief(exam->arena, text_before(bytes_of(stage->name), " at "));
    return brief(exam->arena, node->keys.size ? node->keys : node->name);
}

static void check_skew(Exam *exam, const Stage *stage) {
    int64_t largest = stage->largest_shuffle_bytes, median = stage->median_shuffle_bytes;
    if (largest <= (Int128)median * SKEW_FACTOR || largest <= stage->settings.skew_threshold_bytes) return;
    const SparkNode *node = stage->main_node;
    const char *keys = python_columns(exam->arena, node ? node->keys : (Bytes){0}, "key");
    exam_report(
        exam,
        (Finding){
            SEVERITY_HIGH, node, subject_of(exam, stage),
            exam_printf(exam, "One of %s tasks read %s of the shuffle, against a median of %s. The slowest took %s.",
                        count_words(exam->arena, stage->totals.task_count), size_words(exam->arena, largest),
                        size_words(exam->arena, median), time_words(exam->arena, stage->slowest_ms)),
            "Enable AQE's skew join. Otherwise handle null and hot keys apart, broadcast the other side, or salt the key.",
            exam_printf(exam,
                        "spark.conf.set(\"spark.sql.adaptive.skewJoin.enabled\", True)\n"
                        "df.groupBy(%s).count().orderBy(F.desc(\"count\")).show(5)  # finds the hot keys",
                        keys)});
}

static const char *partitions_code(Exam *exam, int64_t count) {
    return exam_printf(exam, "spark.conf.set(\"spark.sql.shuffle.partitions\", %ld)", (long)count);
}

static void check_spill(Exam *exam, const Stage *stage) {
    const StageTotals *totals = &stage->totals;
    int64_t spilled = totals->spill_bytes,
            shuffled = add_saturating(totals->shuffle_read_bytes, totals->shuffle_write_bytes);
    if (spilled < 10 * MIB || (Int128)spilled * 10 < shuffled) return;
    exam_report(
        exam,
        (Finding){
            spilled >= GIB ? SEVERITY_HIGH : SEVERITY_MEDIUM,
            stage->spilling_node ? stage->spilling_node : stage->main_node, subject_of(exam, stage),
            exam_printf(exam, "%s tasks spilled %s to disk, while reading and writing %s of shuffle data.",
                        count_words(exam->arena, totals->task_count), size_words(exam->arena, spilled),
                        size_words(exam->arena, shuffled)),
            "Use more shuffle partitions, narrower rows or more executor memory.",
            exam_printf(
                exam,
                "%s\nspark.conf.set(\"spark.sql.adaptive.coalescePartitions.enabled\", False)  # or AQE merges them again",
                partitions_code(exam, 16 * totals->task_count))});
}

static void check_gc(Exam *exam, const Stage *stage) {
    const StageTotals *totals = &stage->totals;
    if (totals->gc_ms < MIN_GC_MS || (Int128)totals->gc_ms * 5 < totals->run_ms) return;
    exam_report(
        exam,
        (Finding){
            SEVERITY_MEDIUM, stage->main_node, subject_of(exam, stage),
            exam_printf(exam, "The tasks spent %s of their %s collecting garbage.",
                        time_words(exam->arena, totals->gc_ms), time_words(exam->arena, totals->run_ms)),
            "Avoid huge collect_list groups and caches of objects. Use smaller partitions or more executor memory.",
            partitions_code(exam, 4 * totals->task_count)});
}

static void check_tiny_tasks(Exam *exam, const Stage *stage) {
    int64_t count = stage->totals.task_count, bytes = stage->totals.shuffle_read_bytes;
    if (count < MANY_TASKS || bytes == 0 || bytes / count >= MIB) return;
    exam_report(
        exam,
        (Finding){
            SEVERITY_MEDIUM, stage->main_node, subject_of(exam, stage),
            exam_printf(exam,
                        "%s tasks share a shuffle of %s, which is %s each. Starting a task costs more than that work.",
                        count_words(exam->arena, count), size_words(exam->arena, bytes),
                        size_words(exam->arena, bytes / count)),
            "Lower the number of partitions, or let AQE merge them.",
            exam_printf(
                exam,
                "%s\nspark.conf.set(\"spark.sql.adaptive.coalescePartitions.enabled\", True)  # or this, with AQE on",
                partitions_code(exam, FS_MAX(bytes / TARGET_PARTITION_BYTES, 8)))});
}

/* A job has one stage whose tasks return results. */
static void check_collect(Exam *exam, const Stage *stage) {
    int64_t bytes = stage->totals.result_bytes, limit = stage->settings.max_result_bytes;
    if (stage->builds_broadcast || bytes <= limit / 4) return;
    exam_report(
        exam,
        (Finding){SEVERITY_MEDIUM, exam->plan ? exam->plan->root : NULL, subject_of(exam, stage),
                  exam_printf(exam, "The job sends %s of results to the driver. spark.driver.maxResultSize allows %s.",
                              size_words(exam->arena, bytes), size_words(exam->arena, limit)),
                  "Aggregate or limit before collecting, or write the result out.",
                  "df.limit(1000).collect()\ndf.write.parquet(path)  # or this"});
}

const Rule data_skew_rule = {"data-skew", "One task gets most of the data", 0.8, .check_stage = check_skew};
const Rule spill_rule = {"spill", "A stage spills to disk", 0.5, .check_stage = check_spill};
const Rule gc_pressure_rule = {"gc-pressure", "Garbage collection takes much of the time", 0.3,
                               .check_stage = check_gc};
const Rule too_many_partitions_rule = {"too-many-partitions", "Tasks are tiny and many", 0.7,
                                       .check_stage = check_tiny_tasks};
const Rule large_collect_rule = {"large-collect", "A large result goes to the driver", 0.4,
                                 .check_stage = check_collect};
