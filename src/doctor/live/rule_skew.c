/* data-skew: counts the keys of each join, grouping and window. A hot key that does Spark no harm is only noted. */
#include "doctor/live/visit.h"
#include "doctor/wording.h"
#include "text/value_text.h"

/* A hot key has at least so many rows, such a share of all, and so many times the rows of the average key. */
enum { MIN_HOT_ROWS = 1000, MIN_HOT_PERCENT = 10, MIN_HOT_RATIO = 5, MAX_HOT_KEYS = 3, MAX_VALUE_BYTES = 60 };

typedef struct HotKey {
    int64_t rows;
    const char *words;
} HotKey;

typedef struct Tally {
    const Examination *examination;
    ExprList keys;
    bool ignores_nulls;
    int64_t rows, key_count;
    HotKey top[MAX_HOT_KEYS]; /* the largest first */
} Tally;

static const char *key_words(const Tally *tally, Batch *batch, uint32_t row) {
    Arena *arena = tally->examination->arena;
    TextBuffer words = text_make(arena);
    for (uint32_t i = 0; i < tally->keys.count; i++) {
        TextBuffer value = text_make(arena);
        value_print(&value, batch_column(batch, i), row, VALUE_AS_CELL,
                    tally->examination->examiner->typer.settings->zone);
        text_printf(&words, "%s%s = %s", i ? ", " : "", expr_words(tally->examination, tally->keys.items[i]),
                    shortened(arena, bytes_of(text_string(&value)), MAX_VALUE_BYTES));
    }
    return text_string(&words);
}

static FsStatus tally_keys(void *context, Batch *batch, FsError *err) {
    Tally *tally = context;
    const Vector *counts = batch_column(batch, tally->keys.count);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        bool is_ignored = false;
        for (uint32_t i = 0; tally->ignores_nulls && i < tally->keys.count; i++)
            is_ignored |= vector_is_null(batch_column(batch, i), row);
        if (is_ignored) continue;
        int64_t rows = (int64_t)vector_integer_at(counts, row);
        tally->rows += rows;
        tally->key_count++;
        int place = MAX_HOT_KEYS - 1;
        if (rows < MIN_HOT_ROWS || rows <= tally->top[place].rows) continue;
        for (; place > 0 && rows > tally->top[place - 1].rows; place--) tally->top[place] = tally->top[place - 1];
        tally->top[place] = (HotKey){rows, key_words(tally, batch, row)};
    }
    return FS_OK;
}

/* "store_id = 7 has 30% of the 1,000 rows", or "" if no key is hot. */
static const char *hot_words(Arena *arena, const Tally *tally) {
    TextBuffer words = text_make(arena);
    for (const HotKey *key = tally->top; key < tally->top + MAX_HOT_KEYS && key->rows; key++) {
        double share = (double)key->rows / (double)tally->rows;
        if (share * 100 < MIN_HOT_PERCENT || share * (double)tally->key_count < MIN_HOT_RATIO) break;
        text_printf(&words, "%s%s has %.0f%%", words.size ? " and " : "", key->words, share * 100);
    }
    if (words.size) text_printf(&words, " of the %s rows", count_words(arena, tally->rows));
    return text_string(&words);
}

static bool gathers_group(const Expr *expr, const void *unused) {
    const char *name = expr->kind == EXPR_AGGREGATE ? expr->function->def->name : "";
    return strcmp(name, "collect_list") == 0 || strcmp(name, "array_agg") == 0 || strcmp(name, "listagg") == 0;
}

/* Why a hot key does Spark no harm here, or NULL if it does. */
static const char *harmlessness(const Visit *visit) {
    if (visit->plan->kind == PLAN_JOIN && visit->join.is_broadcast) return "it broadcasts the other side";
    bool combines = visit->plan->kind == PLAN_AGGREGATE && !node_has(visit->plan, gathers_group, NULL);
    return combines ? "it aggregates them before the shuffle" : NULL;
}

static void report_hot(Examination *examination, const Visit *visit, ExprList keys, const char *hot) {
    Arena *arena = examination->arena;
    bool is_join = visit->plan->kind == PLAN_JOIN;
    const char *step = is_join                            ? "join"
                       : visit->plan->kind == PLAN_WINDOW ? "window"
                                                          : "grouping",
               *reason = harmlessness(visit);
    if (reason) {
        const char *text = arena_printf(arena, "In the %s, %s. That does Spark no harm, since %s.", step, hot, reason);
        add_item(examination, "notes",
                 json_pack("{so sI}", "text", json_of_text(arena, text), "frame", (json_int_t)visit->frame - 1));
        return;
    }
    const char *names = exprs_words(examination, keys);
    add_finding(
        examination,
        (LiveFinding){
            "data-skew", "high", "One key has much of the data", arena_printf(arena, "%s by [%s]", step, names), names,
            arena_printf(arena, "In the %s, %s. Spark shuffles all the rows of a key to one task.", step, hot),
            is_join ? "Broadcast the other side if it is small. Otherwise keep AQE's skew join on, or salt the hot key."
                    : "Handle the hot key apart, or add a column to the key.",
            is_join
                ? "large = large.withColumn(\"salt\", (F.rand() * 16).cast(\"int\"))\n"
                  "small = small.withColumn(\"salt\", F.explode(F.sequence(F.lit(0), F.lit(15))))  # then join on it too"
                : "",
            is_join ? "Firesteel shuffled nothing: every core probes one hash table with its own share of the rows."
                    : "Firesteel cut the input into equal pieces for the cores, whatever their keys.",
            visit->frame});
}

FsStatus check_skew(Examination *examination, const Visit *visit) {
    const Plan *plan = visit->plan;
    if (plan->kind == PLAN_AGGREGATE && plan->sets.count > 0) return FS_OK; /* its totals are no keys of the user's */
    for (uint32_t side = 0; !visit->is_dependent && side < FS_MIN(plan->inputs.count, 2); side++) {
        ExprList keys = {0}, named = shuffle_keys(visit, (int)side);
        LIST_EACH (key, named) list_push(examination->arena, &keys, expr_unaliased(*key));
        if (keys.count == 0) continue;
        /* Spark drops the null keys of an inner join before the shuffle. */
        Tally tally = {examination, keys, plan->kind == PLAN_JOIN && plan->join.type == JOIN_INNER};
        const Plan *ran;
        FS_TRY(
            probe_counts(examination, plan->inputs.items[side], visit->passed[side], keys, tally_keys, &tally, &ran));
        const char *hot = ran ? hot_words(examination->arena, &tally) : "";
        if (*hot) report_hot(examination, visit, keys, hot);
    }
    return FS_OK;
}
