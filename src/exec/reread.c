#include "exec/reread.h"

#include "exec/execute.h"
#include "exec/materialize.h"
#include "exec/project.h"
#include "exec/sources.h"
#include "plan/expr_tools.h"

typedef struct KeptRows {
    struct KeptRows *next;
    const Plan *source;
    bool is_computed;
    Materialized rows;
} KeptRows;

static KeptRows *kept_for(Execution *execution, const Plan *source) {
    KeptRows **link = &execution->kept_rows;
    while (*link && (*link)->source != source) link = &(*link)->next;
    if (!*link) *link = arena_copy(execution->arena, &(KeptRows){.source = source}, sizeof(KeptRows));
    return *link;
}

static FsStatus compute(Execution *execution, const Plan *plan, ExprList columns, const Routing *routing,
                        Materialized *out, FsError *err) {
    Stream *stream;
    FS_TRY(execute_open(execution, plan, columns, &stream, err));
    return stream_materialize(stream, arena_child(execution->arena), routing, false, out, err);
}

static FsStatus compute_shared(Execution *execution, const Plan *shared, KeptRows *kept, FsError *err) {
    const Plan *reader = execution_enter(execution, shared);
    FS_TRY(compute(execution, shared->inputs.items[0], shared->output, &(Routing){ROUTE_TOGETHER}, &kept->rows, err));
    shared->measures->rows = shared->inputs.items[0]->measures->rows;
    kept->is_computed = true;
    execution_enter(execution, reader);
    return FS_OK;
}

FsStatus reread_open(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    const Plan *source = plan->reread.source;
    KeptRows *kept = kept_for(execution, source);
    if (!kept->is_computed) FS_TRY(compute_shared(execution, source, kept, err));
    ExprList stored = source->kind == PLAN_RECURSION ? source->defined : source->output;
    *out = stream_new(execution, scan_materialized(execution->arena, &kept->rows), stored, NULL);
    stream_project(*out, plan->reread.columns);
    (*out)->columns = (ExprList){plan->output.items, plan->output.count};
    return FS_OK;
}

FsStatus recursion_open(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    KeptRows *previous = kept_for(execution, plan);
    BatchList steps = {0};
    for (int64_t row_count = 0; row_count < plan->recursion.row_limit; row_count += previous->rows.rows->row_count) {
        const Plan *step = plan->inputs.items[steps.count > 0];
        Materialized rows;
        FS_TRY(compute(execution, step, step->output, NULL, &rows, err));
        if (rows.rows->row_count == 0) break;
        if (steps.count >= plan->recursion.level_limit)
            return fs_fail(
                err, "RECURSION_LEVEL_LIMIT_EXCEEDED",
                "The recursion has not ended after %u levels. Raise spark.sql.cteRecursionLevelLimit, or add "
                "MAX RECURSION LEVEL.",
                plan->recursion.level_limit);
        list_push(execution->arena, &steps, rows.rows);
        previous->rows = rows;
        previous->is_computed = true;
        for (KeptRows *kept = execution->kept_rows; kept; kept = kept->next)
            if (kept->source->kind == PLAN_SHARED && kept->source->shared.varies) kept->is_computed = false;
    }
    *out = stream_new(execution, scan_batches(execution->arena, steps), plan->defined, NULL);
    return FS_OK;
}
