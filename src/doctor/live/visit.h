/* An analysed plan as Spark would run it: filters move down, and what nothing reads is dropped. */
#pragma once

#include "doctor/live/job.h"
#include "doctor/report_json.h"
#include "plan/fingerprint.h"

/* One operand of a filter's AND, over the columns of the node that it has reached. */
typedef struct FilterTerm {
    const Expr *expr;
    FrameTag frame;
} FilterTerm;
typedef LIST_OF(FilterTerm) TermList;

typedef struct Examination {
    const Examiner *examiner;
    Arena *arena;
    const Plan *optimized; /* the whole query */
    Fingerprinter *fingerprinter;
    ColumnMap needed; /* the columns that the nodes visited so far read */
    uint32_t visit_count;
    json_t *result;
} Examination;

typedef struct JoinModel {
    ExprList keys[2];
    const Expr *rest; /* of the condition, or NULL */
    double size_bytes[2];
    bool is_broadcast;
} JoinModel;

typedef struct Visit {
    const Plan *plan;
    const struct Visit *above; /* NULL at the top */
    FrameTag frame;            /* whose call made the node */
    TermList terms;            /* that have come down to it */
    TermList passed[2];        /* those that go on to its first two inputs */
    JoinModel join;
    bool is_cached;
    bool is_dependent; /* it cannot run alone, as in a correlated subquery */
} Visit;

/* Each is called for every node, from the top down. */
typedef FsStatus LiveRule(Examination *examination, const Visit *visit);
LiveRule check_python, check_scan, check_join, check_repartition, check_window, check_settings, check_cache, check_skew;

/* spark_model.c */
JoinModel model_join(const Examination *examination, const Visit *visit, ExprList conditions);
/* Of the files or rows below, by which Spark guesses. */
double input_size_bytes(const Examination *examination, const Plan *plan);
bool side_can_be_broadcast(JoinType type, int side);
/* What the node brings together the rows of one input by. */
ExprList shuffle_keys(const Visit *visit, int side);
/* Whether Spark shuffles the node's input although the user did not ask it to. */
bool needs_shuffle(const Visit *visit);
bool is_below_cache(const Visit *visit);
/* Whether such a node lies below, with no join between. */
bool lies_below(const Plan *plan, PlanKind kind);
/* In an optimised plan. */
bool has_node(const Plan *plan, bool (*test)(const Plan *node));
int64_t setting_number(const Examination *examination, const char *key);
bool setting_is_on(const Examination *examination, const char *key);

#define CONFIG_BROADCAST_THRESHOLD "spark.sql.autoBroadcastJoinThreshold"

/* findings.c */
typedef struct LiveFinding {
    const char *rule, *severity, *title;
    const char *node, *subject, *evidence, *fix, *code;
    const char *firesteel; /* what Firesteel did */
    FrameTag frame;
    bool is_at_cache;    /* at the frame's `cache()` rather than where it was made */
    const char *setting; /* that is to blame, or NULL */
} LiveFinding;

void add_finding(Examination *examination, LiveFinding finding);
/* To one of the examination's arrays. Takes the reference. */
void add_item(Examination *examination, const char *array, json_t *item);

const char *expr_words(const Examination *examination, const Expr *expr);
const char *exprs_words(const Examination *examination, ExprList exprs);
/* The last part of the first path below, or "the rows". */
const char *source_words(const Examination *examination, const Plan *plan);
/* The same for plans that give the same rows under the same filters. */
FS_MUST_CHECK FsStatus rows_key(const Examination *examination, const Plan *plan, TermList terms, const char **out);

/* probe.c. Counts the rows of a plan that meet the terms, for each value of the keys. `visit` gets batches of the keys,
 * then the count. `*ran` is the optimised plan, or NULL if it would call Python, has run before or fails. */
FS_MUST_CHECK FsStatus probe_counts(Examination *examination, const Plan *plan, TermList terms, ExprList keys,
                                    RowVisitor *visit, void *context, const Plan **ran);
