#include "exec/reread.h"

#include "exec/execute.h"
#include "exec/materialize.h"
#include "exec/sources.h"
#include "plan/expr_tools.h"

typedef struct KeptRows {
    struct KeptRows *next;
    const Plan *source;
    Batch *rows; /* NULL: not computed yet */
} KeptRows;

static KeptRows *kept_for(Execution *execution, const Plan *source) {
    KeptRows **link = &execution->kept_rows;
    while (*link && (*link)->source != source) link = &(*link)->next;
    if (!*link) *link = arena_copy(execution->arena, &(KeptRows){.source = source}, sizeof(KeptRows));
    return *link;
}

static FsStatus compute(Execution *execution, const Plan *plan, ExprList columns, Batch **out, FsError *err) {
    Stream *stream;
    FS_TRY(execute_open(execution, plan, columns, &stream, err));
    return stream_materialize(stream, arena_child(execution->arena), false, out, err);
}

FsStatus reread_open(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    const Plan *source = plan->reread.source;
    KeptRows *kept = kept_for(execution, source);
    if (!kept->rows) FS_TRY(compute(execution, source->inputs.items[0], source->output, &kept->rows, err));
    ExprList stored = source->kind == PLAN_RECURSION ? source->defined : source->output;
    Batch *rows = batch_new(execution->arena, kept->rows->row_count, plan->output.count);
    for (uint32_t i = 0; i < rows->column_count; i++)
        rows->columns[i] = kept->rows->columns[columns_find(stored, plan->reread.columns.items[i]->id)];
    *out = stream_new(execution, scan_rows(execution->arena, rows, NULL, rows->row_count), plan->output, NULL);
    return FS_OK;
}

FsStatus recursion_open(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    KeptRows *previous = kept_for(execution, plan);
    BatchList steps = {0};
    for (int64_t row_count = 0; row_count < plan->recursion.row_limit; row_count += previous->rows->row_count) {
        const Plan *step = plan->inputs.items[steps.count > 0];
        Batch *rows;
        FS_TRY(compute(execution, step, step->output, &rows, err));
        if (rows->row_count == 0) break;
        if (steps.count >= plan->recursion.level_limit)
            return fs_fail(
                err, "RECURSION_LEVEL_LIMIT_EXCEEDED",
                "The recursion has not ended after %u levels. Raise spark.sql.cteRecursionLevelLimit, or add "
                "MAX RECURSION LEVEL.",
                plan->recursion.level_limit);
        list_push(execution->arena, &steps, previous->rows = rows);
        for (KeptRows *kept = execution->kept_rows; kept; kept = kept->next)
            if (kept->source->kind == PLAN_SHARED && kept->source->shared.varies) kept->rows = NULL;
    }
    *out = stream_new(execution, scan_batches(execution->arena, steps), plan->defined, NULL);
    return FS_OK;
}
