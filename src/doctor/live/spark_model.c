/* What Spark's planner would decide. */
#include <stdlib.h>
#include <strings.h>

#include "base/nesting.h"
#include "catalog/config_keys.h"
#include "doctor/live/visit.h"
#include "eval/typed_window.h"
#include "formats/format.h"
#include "plan/figures.h"
#include "plan/join_search.h"

int64_t setting_number(const Examination *examination, const char *key) {
    const char *text = config_get(examination->examiner->config, examination->arena, key);
    int64_t value;
    return text && byte_size_parse(bytes_of(text), &value) ? value : 0;
}

bool setting_is_on(const Examination *examination, const char *key) {
    const char *text = config_get(examination->examiner->config, examination->arena, key);
    return text && strcasecmp(text, "true") == 0;
}

static double remembered_size_bytes(ColumnMap *known, const Plan *plan) {
    const double *earlier = node_note(known, plan);
    if (earlier || stack_is_low()) return earlier ? *earlier : 0;
    double size_bytes = 0, rows = 0;
    LIST_EACH (input, plan->inputs) size_bytes += remembered_size_bytes(known, *input);
    switch (plan->kind) {
    case PLAN_SCAN: size_bytes = (double)((const FileSource *)plan->scan.source)->total_bytes; break;
    case PLAN_RANGE:
        rows = (double)range_row_count(plan->range.start, plan->range.end, plan->range.step);
        size_bytes = estimated_size_bytes(rows, plan->output);
        break;
    case PLAN_VALUES:
        LIST_EACH (batch, plan->values.batches) rows += (*batch)->row_count;
        size_bytes = estimated_size_bytes(rows, plan->output);
        break;
    case PLAN_LIMIT: size_bytes = FS_MIN(size_bytes, estimated_size_bytes((double)plan->limit, plan->output)); break;
    case PLAN_AGGREGATE: size_bytes = plan->keys.count ? size_bytes : estimated_size_bytes(1, plan->output); break;
    default: break;
    }
    node_note_put(known, plan, arena_copy(known->arena, &size_bytes, sizeof(size_bytes)));
    return size_bytes;
}

double input_size_bytes(const Examination *examination, const Plan *plan) {
    ColumnMap known = column_map_make(examination->arena);
    return remembered_size_bytes(&known, plan);
}

static bool is_broadcast_hint(const Plan *plan) {
    return plan->kind == PLAN_HINT &&
           (strncasecmp(plan->name, "broadcast", 9) == 0 || strcasecmp(plan->name, "mapjoin") == 0);
}

/* In SQL the hint stands above the join, and in a frame below it. */
static bool is_hinted(const Visit *join) {
    for (const Visit *visit = join; visit; visit = visit->above)
        if (is_broadcast_hint(visit->plan)) return true;
    LIST_EACH (side, join->plan->inputs)
        for (const Plan *plan = *side; plan->inputs.count == 1; plan = plan->inputs.items[0])
            if (is_broadcast_hint(plan)) return true;
    return false;
}

bool side_can_be_broadcast(JoinType type, int side) {
    return type == JOIN_INNER || (type != JOIN_FULL && (type == JOIN_RIGHT) == (side == 0));
}

JoinModel model_join(const Examination *examination, const Visit *visit, ExprList conditions) {
    Arena *arena = examination->arena;
    Plan *const *inputs = visit->plan->inputs.items;
    JoinModel model = {.is_broadcast = is_hinted(visit)};
    ExprList rest = {0};
    LIST_EACH (condition, conditions) {
        const Expr *keys[2];
        if (match_join_key(*condition, inputs[0], inputs[1], keys)) {
            for (int side = 0; side < 2; side++) list_push(arena, &model.keys[side], keys[side]);
        } else if (!expr_reads_only(*condition, inputs[0]->output) && !expr_reads_only(*condition, inputs[1]->output)) {
            list_push(arena, &rest, *condition);
        }
    }
    model.rest = expr_conjunction(arena, rest);
    double threshold = (double)setting_number(examination, CONFIG_BROADCAST_THRESHOLD);
    for (int side = 0; side < 2; side++) {
        model.size_bytes[side] = input_size_bytes(examination, inputs[side]);
        model.is_broadcast |=
            side_can_be_broadcast(visit->plan->join.type, side) && model.size_bytes[side] <= threshold;
    }
    return model;
}

bool needs_shuffle(const Visit *visit) {
    switch (visit->plan->kind) {
    case PLAN_AGGREGATE:
    case PLAN_WINDOW: return true;
    case PLAN_SORT: return !visit->plan->sort.is_local;
    case PLAN_JOIN: return visit->join.keys[0].count > 0 && !visit->join.is_broadcast;
    default: return false;
    }
}

ExprList shuffle_keys(const Visit *visit, int side) {
    const Plan *plan = visit->plan;
    if (plan->kind == PLAN_WINDOW) return window_partition(expr_unaliased(plan->exprs.items[0]));
    return plan->kind == PLAN_JOIN ? visit->join.keys[side] : plan->kind == PLAN_AGGREGATE ? plan->keys : (ExprList){0};
}

bool is_below_cache(const Visit *visit) {
    while (visit && !visit->is_cached) visit = visit->above;
    return visit != NULL;
}

bool lies_below(const Plan *plan, PlanKind kind) {
    while (plan->inputs.count == 1)
        if ((plan = plan->inputs.items[0])->kind == kind) return true;
    return false;
}

bool has_node(const Plan *plan, bool (*test)(const Plan *node)) {
    if (stack_is_low() || test(plan)) return true;
    LIST_EACH (input, plan->inputs)
        if (has_node(*input, test)) return true;
    return false;
}
