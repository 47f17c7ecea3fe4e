/* What slowed a query on Firesteel, by its measures. The doctor's own rules are about Spark, and most do not apply. */
#include "doctor/wording.h"
#include "session/history_record.h"

enum { NOTABLE_MILLISECONDS = 50, EXPLOSION_ROWS = 1000 * 1000, EXPLOSION_FACTOR = 10, MAX_FINDINGS = 100 };

typedef struct Suspect {
    Arena *arena;
    const RecordedPlan *plan;
    const RecordedNode *node;
    NodeFigures figures;
} Suspect;

/* Gives the evidence, or NULL. */
typedef const char *Check(const Suspect *suspect);

static int64_t milliseconds_in(const Suspect *suspect) { return (int64_t)(suspect->figures.nanos / 1000000); }

static uint64_t input_rows(const Suspect *suspect, uint32_t input) {
    IndexList children = suspect->node->children;
    return input < children.count ? recorded_figures(&suspect->plan->nodes.items[children.items[input]]).rows : 0;
}

static const char *check_python(const Suspect *suspect) {
    if (!suspect->node->calls_python_by_row || milliseconds_in(suspect) < NOTABLE_MILLISECONDS) return NULL;
    return arena_printf(suspect->arena, "It calls a function that is not compiled, and takes %s.",
                        time_words(suspect->arena, milliseconds_in(suspect)));
}

static const char *check_nested_loop(const Suspect *suspect) {
    uint64_t left = input_rows(suspect, 0), right = input_rows(suspect, 1);
    if (strcmp(suspect->node->name, "BroadcastNestedLoopJoin") != 0 || FS_MIN(left, right) < 2 ||
        milliseconds_in(suspect) < NOTABLE_MILLISECONDS)
        return NULL;
    Arena *arena = suspect->arena;
    return arena_printf(arena, "It pairs each of %s rows with each of %s, and takes %s.", count_words(arena, left),
                        count_words(arena, right), time_words(arena, milliseconds_in(suspect)));
}

static const char *check_explosion(const Suspect *suspect) {
    uint64_t rows = suspect->figures.rows, larger = FS_MAX(input_rows(suspect, 0), input_rows(suspect, 1));
    if (strcmp(suspect->node->name, "BroadcastHashJoin") != 0 || suspect->node->running || rows < EXPLOSION_ROWS ||
        rows / EXPLOSION_FACTOR < larger)
        return NULL;
    return arena_printf(suspect->arena, "It yields %s rows, and its larger input has %s.",
                        count_words(suspect->arena, rows), count_words(suspect->arena, larger));
}

static const char *check_spill(const Suspect *suspect) {
    if (!suspect->figures.spill_bytes) return NULL;
    return arena_printf(suspect->arena, "It wrote %s to disk.",
                        size_words(suspect->arena, suspect->figures.spill_bytes));
}

/* By severity. */
static const struct {
    const char *name, *severity, *title, *fix;
    Check *check;
} checks[] = {
    {"python-udf", "high", "A function runs in Python, row by row",
     "Use built-in functions, Python that Firesteel compiles, or a pandas UDF.", check_python},
    {"exploding-join", "high", "A join multiplies its rows", "Deduplicate or aggregate one side, or complete the key.",
     check_explosion},
    {"nested-loop-join", "medium", "A join tries every pair of rows", "Add an equality to its condition.",
     check_nested_loop},
    {"spill", "medium", "An operator ran out of memory", "Select fewer columns before it, or raise --memory-limit.",
     check_spill},
};

json_t *record_findings(Arena *arena, const QueryRecord *record) {
    json_t *findings = json_array();
    for (size_t i = 0; i < FS_COUNT_OF(checks); i++) {
        LIST_EACH (plan, record->plans) {
            LIST_EACH (node, plan->nodes) {
                const char *evidence = checks[i].check(&(Suspect){arena, plan, node, recorded_figures(node)});
                if (!evidence || json_array_size(findings) == MAX_FINDINGS) continue;
                json_array_append_new(
                    findings, json_pack("{ss ss ss ss++ ss ss si si}", "rule", checks[i].name, "severity",
                                        checks[i].severity, "title", checks[i].title, "node", node->name, " ",
                                        node->detail, "evidence", evidence, "fix", checks[i].fix, "plan",
                                        (int)(plan - record->plans.items), "node_id", (int)(node - plan->nodes.items)));
            }
        }
    }
    return findings;
}
