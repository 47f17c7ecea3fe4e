/* Decides which side of a join becomes the table, by estimates at first and then by true sizes. */
#include "exec/join.h"

#include "exec/execute.h"
#include "exec/join_filter.h"
#include "exec/join_sides.h"
#include "exec/project.h"
#include "plan/join_search.h"

enum { CLEARLY_SMALLER_RATIO = 4, TABLE_ROW_BYTES = 40 };

static FsStatus open_side(Execution *execution, const Plan *plan, Side *side, FsError *err) {
    return execute_stream(execution, plan->inputs.items[!side->is_left], &side->stream, err);
}

static FsStatus materialize(const Plan *plan, Side *side, FsError *err) {
    Arena *arena = side->stream->execution->arena;
    ExprList stored = {side->columns.items, side->columns.count}, keys = {0};
    side->routing = (Routing){side->keys.count > 0 ? ROUTE_BY_HASH : ROUTE_TOGETHER,
                              .null_safe = plan->join.null_safe.items, .extra_row_bytes = TABLE_ROW_BYTES};
    LIST_EACH (key, side->keys) {
        int32_t position = (*key)->kind == EXPR_COLUMN ? columns_find(stored, (*key)->id) : -1;
        list_push(arena, &side->routing.positions, position >= 0 ? (uint32_t)position : stored.count);
        if (position < 0) list_push(arena, &stored, expr_alias(arena, *key, "key"));
        list_push(arena, &keys, position >= 0 ? *key : expr_reference(arena, stored.items[stored.count - 1]));
    }
    stream_project(side->stream, stored);
    side->stored = side->stream->columns;
    side->keys = keys;
    side->arena = arena_child(arena);
    return stream_materialize(side->stream, side->arena, &side->routing, needs_null_row(plan->join.type, side->is_left),
                              &side->all, err);
}

static void replay(Side *side) {
    Execution *execution = side->stream->execution;
    side->stream = stream_new(execution, scan_materialized(execution->arena, &side->all), side->stored, side->arena);
}

static bool should_swap(const Plan *plan, const Side *build, const Side *probe) {
    if (!build->all.rows) return true;
    double most_probe_rows = FS_MAX((double)stream_scanned_rows(probe->stream), probe->stream->estimated_rows);
    return build->all.rows->row_count > FS_MAX(most_probe_rows * CLEARLY_SMALLER_RATIO, MORSEL_ROWS) &&
           plan->join.type != JOIN_SINGLE;
}

/* The build side goes first where that is plain, so that its keys can narrow the other. */
static FsStatus open_sides(Execution *execution, const Plan *plan, Side sides[2], Side **build, FsError *err) {
    double rows[] = {plan->inputs.items[0]->estimated_rows, plan->inputs.items[1]->estimated_rows};
    JoinType type = plan->join.type;
    int first = !join_builds_left(type, rows[0], rows[1]);
    FS_TRY(open_side(execution, plan, &sides[first], err));
    rows[first] = sides[first].stream->estimated_rows;
    if (rows[first] * CLEARLY_SMALLER_RATIO > rows[!first] && rows[first] > BATCH_ROWS) {
        FS_TRY(open_side(execution, plan, &sides[!first], err));
        rows[!first] = sides[!first].stream->estimated_rows;
    }
    *build = &sides[sides[!first].stream ? !join_builds_left(type, rows[0], rows[1]) : first];
    FS_TRY(materialize(plan, *build, err));
    Side *probe = &sides[(*build)->is_left];
    if (probe->stream) return FS_OK;

    struct JoinFilter *outer_filters = execution->join_filters;
    ProbeOutput output = probe_output(type, probe->is_left);
    bool drops_unmatched = output == PROBE_PAIRS || output == PROBE_IF_MATCHED || output == PROBE_NOTHING;
    for (uint32_t i = 0; plan->join.filters_probe && drops_unmatched && (*build)->all.rows && i < probe->keys.count;
         i++) {
        Batch *keys = (*build)->all.rows;
        if (!plan->join.null_safe.items[i])
            FS_TRY(join_filter_add(execution, (*build)->arena, keys->columns[(*build)->routing.positions.items[i]],
                                   keys->row_count, plan->inputs.items[!probe->is_left], probe->keys.items[i], err));
    }
    FS_TRY(open_side(execution, plan, probe, err));
    execution->join_filters = outer_filters;
    return FS_OK;
}

/* Corrects the optimizer's estimate by how far off it was for the larger input. */
static double estimate_rows(const Plan *plan, const Side sides[2]) {
    bool right_decides =
        plan->join.type < JOIN_SEMI && sides[1].stream->estimated_rows > sides[0].stream->estimated_rows;
    return scaled_estimate(plan, right_decides, sides[right_decides].stream->estimated_rows);
}

FsStatus join_open(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    Side sides[] = {{NULL, plan->inputs.items[0]->output, plan->join.left_keys, true},
                    {NULL, plan->inputs.items[1]->output, plan->join.right_keys, false}};
    Side *build;
    FS_TRY(open_sides(execution, plan, sides, &build, err));
    double rows = estimate_rows(plan, sides);
    Side *probe = &sides[build->is_left];
    if (should_swap(plan, build, probe)) {
        FS_TRY(materialize(plan, probe, err));
        if (probe->all.rows && plan->join.type != JOIN_SINGLE) {
            probe = build;
            build = &sides[probe->is_left];
        } else if (!build->all.rows && probe->all.rows) {
            replay(probe);
            probe->arena = arena_child(execution->arena);
            FS_TRY(stream_spill(probe->stream, probe->arena, &probe->routing, &probe->all, err));
        }
        if (build->all.rows) replay(probe);
    }
    plan->measures->build_side = build->is_left ? BUILD_LEFT : BUILD_RIGHT;
    FS_TRY(build->all.rows ? join_in_memory(plan, build, probe, out, err)
                           : join_on_disk(execution, plan, sides, out, err));
    (*out)->estimated_rows = rows;
    return FS_OK;
}
