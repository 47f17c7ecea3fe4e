/* needless-repartition, too-few-partitions, too-many-partitions, window-without-partition and aqe-disabled */
#include <inttypes.h>

#include "catalog/config_keys.h"
#include "doctor/live/visit.h"
#include "doctor/wording.h"

enum { MANY_PARTITIONS = 1000 };

static bool is_repartition(const Plan *node) { return node->kind == PLAN_REPARTITION; }
static bool is_python_call(const Expr *expr, const void *unused) { return expr->kind == EXPR_PYTHON_UDF; }

static bool is_narrow(const Plan *plan) {
    return node_is_transparent(plan) ||
           ((plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER) && !node_has(plan, is_python_call, NULL));
}

static const char *repartition_fate(const Examination *examination) {
    return has_node(examination->optimized, is_repartition)
               ? "Firesteel kept only the repartitionings that the query can observe."
               : "Firesteel dropped it, since the query cannot tell.";
}

/* Spark shuffles no more if the rows are already together by some of the keys. */
static bool serves(const Plan *repartition, const Visit *next) {
    if (repartition->partitions.method != PARTITION_BY_HASH) return false;
    LIST_EACH (own, repartition->exprs) {
        bool is_key = false;
        for (int side = 0; side < 2; side++) {
            ExprList keys = shuffle_keys(next, side);
            LIST_EACH (key, keys) is_key |= (*key)->name && (*own)->name && strcmp((*key)->name, (*own)->name) == 0;
        }
        if (!is_key) return false;
    }
    return true;
}

/* Spark reads a gzipped file on one core. */
static bool spreads_one_file(const Plan *repartition) {
    const Plan *plan = repartition->inputs.items[0];
    while (is_narrow(plan)) plan = plan->inputs.items[0];
    const char *extension = plan->kind == PLAN_SCAN ? strrchr(plan->scan.source->location, '.') : NULL;
    return extension && strcmp(extension, ".gz") == 0;
}

static bool is_needless(const Visit *visit) {
    const Visit *next = visit;
    do {
        if (next->is_cached || !(next = next->above)) return false;
    } while (is_narrow(next->plan));
    if (is_repartition(next->plan)) return next->plan->partitions.method != PARTITION_COALESCE;
    return needs_shuffle(next) && !serves(visit->plan, next) && !spreads_one_file(visit->plan);
}

FsStatus check_repartition(Examination *examination, const Visit *visit) {
    Arena *arena = examination->arena;
    const Plan *plan = visit->plan;
    if (!is_repartition(plan)) return FS_OK;
    bool shuffles = plan->partitions.method != PARTITION_COALESCE;
    const char *call = arena_printf(arena, "%s(%d)", shuffles ? "repartition" : "coalesce", plan->partitions.count);
    const char *input = size_words(arena, (int64_t)input_size_bytes(examination, plan));
    LiveFinding finding = {.node = call, call, .code = "", repartition_fate(examination), visit->frame};
    if (plan->partitions.count == 1 && !lies_below(plan, PLAN_AGGREGATE) && !lies_below(plan, PLAN_LIMIT)) {
        finding.rule = "too-few-partitions";
        finding.title = "All rows go through one task";
        finding.evidence = arena_printf(
            arena, "With one partition, a single core of Spark's handles all that comes of %s of input.", input);
        finding.fix = "Remove it, or aggregate first.";
        finding.firesteel = "Firesteel still computed its input on all cores.";
    } else if (shuffles && is_needless(visit)) {
        finding.rule = "needless-repartition";
        finding.title = "A shuffle is followed by another";
        finding.evidence =
            arena_printf(arena, "Spark shuffles every row into %d partitions, and the next step shuffles them again.",
                         plan->partitions.count);
        finding.fix = "Remove the repartition.";
    }
    finding.severity = "medium";
    if (finding.rule) add_finding(examination, finding);
    return FS_OK;
}

FsStatus check_window(Examination *examination, const Visit *visit) {
    const Plan *plan = visit->plan;
    if (plan->kind != PLAN_WINDOW || shuffle_keys(visit, 0).count > 0 || lies_below(plan, PLAN_LIMIT)) return FS_OK;
    const char *window = expr_words(examination, expr_unaliased(plan->exprs.items[0]));
    add_finding(examination,
                (LiveFinding){"window-without-partition", lies_below(plan, PLAN_AGGREGATE) ? "low" : "high",
                              "A window has no partitions", arena_printf(examination->arena, "Window %s", window),
                              window, "Spark moves every row to one task, and sorts them there.",
                              "Add partitionBy, or aggregate first.", "Window.partitionBy(key).orderBy(order)",
                              "Firesteel sorted the rows on all cores.", visit->frame});
    return FS_OK;
}

FsStatus check_settings(Examination *examination, const Visit *visit) {
    if (!needs_shuffle(visit) || (visit->plan->kind != PLAN_SORT && shuffle_keys(visit, 0).count == 0)) return FS_OK;
    Arena *arena = examination->arena;
    bool adapts = setting_is_on(examination, CONFIG_ADAPTIVE);
    if (!adapts)
        add_finding(
            examination,
            (LiveFinding){
                "aqe-disabled", "medium", "Adaptive execution is off", CONFIG_ADAPTIVE, CONFIG_ADAPTIVE,
                "Spark cannot merge small partitions, split skewed ones or switch to a broadcast while it runs.",
                "Switch it on.", "spark.conf.set(\"" CONFIG_ADAPTIVE "\", True)",
                "Firesteel adapted to the true sizes anyway.", visit->frame, .setting = CONFIG_ADAPTIVE});
    int64_t count = setting_number(examination, CONFIG_SHUFFLE_PARTITIONS);
    int64_t size_bytes = (int64_t)input_size_bytes(examination, visit->plan);
    if (count < MANY_PARTITIONS || size_bytes / count >= MIB) return FS_OK;
    bool merges = adapts && setting_is_on(examination, CONFIG_MERGE_PARTITIONS) && !is_below_cache(visit);
    add_finding(
        examination,
        (LiveFinding){"too-many-partitions", merges ? "low" : "medium", "A shuffle has too many partitions",
                      CONFIG_SHUFFLE_PARTITIONS, CONFIG_SHUFFLE_PARTITIONS,
                      arena_printf(arena, "Spark cuts what comes of %s of input into %s partitions%s.",
                                   size_words(arena, size_bytes), count_words(arena, count),
                                   merges ? ", and merges them only afterwards" : ", and starts a task for each"),
                      "Lower the number of shuffle partitions.",
                      arena_printf(arena, "spark.conf.set(\"" CONFIG_SHUFFLE_PARTITIONS "\", %" PRId64 ")",
                                   FS_MAX(8, size_bytes / (64 * MIB))),
                      "Firesteel divided the work by the size of the data, whatever the setting.", visit->frame,
                      .setting = CONFIG_SHUFFLE_PARTITIONS});
    return FS_OK;
}
