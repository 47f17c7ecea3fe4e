/* A rule looks at one operator or one stage at a time. docs/doctor.md says when each fires. */
#pragma once

#include "doctor/file_scan.h"
#include "doctor/lookup.h"
#include "doctor/report.h"
#include "doctor/wording.h"

typedef struct Exam {
    Arena *arena; /* for one plan */
    Report *report;
    const SparkPlan *plan; /* NULL for a stage without one */
    SparkSettings settings;
    Lookup log_memory; /* lasts for a whole log */

    /* These belong to the rule that is running. */
    const struct Rule *rule;
    const Stage *stage;
    Lookup memory, reported;
} Exam;

typedef struct Rule {
    const char *name, *title;
    /* The share of a stage's time that the mistake is likely to waste. It ranks findings of one severity. */
    double weight;
    /* One of these is set. A plan's nodes come children first. */
    void (*check_node)(Exam *exam, const SparkNode *node);
    void (*check_stage)(Exam *exam, const Stage *stage);
} Rule;

void examine_nodes(Exam *exam);
void examine_stage(Exam *exam, const Stage *stage);

void exam_report(Exam *exam, Finding finding);
#define exam_printf(exam, ...) arena_printf((exam)->arena, __VA_ARGS__)

/* The table that the subtree reads first, for a sentence or for Python; or the placeholder. */
const char *table_words(const Exam *exam, const SparkNode *node, const char *placeholder);
const char *table_variable(const Exam *exam, const SparkNode *node, const char *placeholder);
/* " (9,600 rows, 1.2 MiB)", as far as these are known. */
const char *volume_words(const Exam *exam, const SparkNode *node);
/* "all 9,600 rows (1.2 MiB)", likewise. */
const char *all_rows_words(const Exam *exam, const SparkNode *node);

extern const Rule python_udf_rule, filter_blocked_by_udf_rule, no_partition_pruning_rule, filter_not_pushed_rule,
    missed_broadcast_rule, broadcast_too_large_rule, cartesian_product_rule, nested_loop_join_rule,
    needless_repartition_rule, window_without_partition_rule, too_few_partitions_rule, unsplittable_file_rule,
    repeated_scan_rule, fragmented_cache_rule, wide_scan_rule, aqe_disabled_rule, small_files_rule, exploding_join_rule,
    data_skew_rule, spill_rule, gc_pressure_rule, too_many_partitions_rule, large_collect_rule;
