#include "doctor/rules/rule.h"

static void check(Exam *exam, const SparkNode *node) {
    const SparkPlan *plan = exam->plan;
    if (!node->shuffle.is_required || plan->is_adaptive || !plan->is_whole || plan->is_streaming) return;
    if (lookup_count(exam->memory, KEY_OF(plan)) > 1) return;
    exam_report(
        exam,
        (Finding){
            SEVERITY_MEDIUM, node, "spark.sql.adaptive.enabled",
            exam_printf(
                exam,
                "The plan is not adaptive. This shuffle has %s partitions whatever its size%s, and Spark can neither "
                "split a skewed one nor switch to a broadcast.",
                count_words(exam->arena, FS_MAX(node->shuffle.partition_count, 1)), volume_words(exam, node)),
            node->is_cached ? "Turn on adaptive query execution. An older Spark adapts a cached plan only with "
                              "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning too."
                            : "Turn on adaptive query execution.",
            "spark.conf.set(\"spark.sql.adaptive.enabled\", True)", .is_about_settings = true});
}

const Rule aqe_disabled_rule = {"aqe-disabled", "Adaptive execution is off", 0.15, check};
