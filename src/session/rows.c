/* Rows that outlive the run that made them: the store behind the cache, checkpoints, and observed metrics. */
#include "base/nesting.h"
#include "data/builder.h"
#include "eval/typed.h"
#include "formats/scan.h"
#include "functions/random.h"
#include "plan/fingerprint.h"
#include "plan/partitions.h"
#include "session/state.h"

RowStore row_store_make(Arena *arena, const Plan *plan) {
    return (RowStore){arena, type_copy(arena, plan_schema(arena, plan)),
                      .builders = arena_array(arena, VectorBuilder *, plan->output.count)};
}

FsStatus row_store_add(void *context, Batch *batch, FsError *err) {
    RowStore *store = context;
    Batch *last = store->batches.count ? store->batches.items[store->batches.count - 1] : NULL;
    if (!last || last->row_count + batch->row_count > MORSEL_ROWS) {
        list_push(store->arena, &store->batches, last = batch_new(store->arena, 0, store->schema->field_count));
        for (uint32_t i = 0; i < last->column_count; i++) {
            store->builders[i] = builder_new(store->arena, store->schema->fields[i].type);
            last->columns[i] = &store->builders[i]->vector;
        }
    }
    for (uint32_t i = 0; i < last->column_count; i++)
        FS_TRY(builder_append_range(store->builders[i], batch_column(batch, i), 0, batch->row_count, err));
    last->row_count += batch->row_count;
    if (store->limit_bytes && store->arena->held_bytes > store->limit_bytes)
        return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "The rows take more than %zu bytes.", store->limit_bytes);
    return arena_check(store->arena, err);
}

FsStatus query_store(Query *query, const Plan *plan, RowStore *store, FsError *err) {
    pool_acquire_core(query->context.pool);
    FsStatus status = query_run(query, plan, row_store_add, store, err);
    pool_release_core(query->context.pool);
    return status;
}

/* Adds each row's partition as a last column. */
static FsStatus with_partition_column(Query *query, const Plan **plan, FsError *err) {
    Arena *arena = &query->arena;
    const Expr *partition;
    FS_TRY(typed_call(&(Typer){arena, &query->context, query->settings, err}, "spark_partition_id", (ExprList){0},
                      &partition));
    Plan *project = plan_new(arena, PLAN_PROJECT, (Plan *)*plan);
    project->exprs = exprs_concatenate(arena, (*plan)->output, ARGS(expr_alias(arena, partition, "partition")));
    project->output = exprs_references(arena, project->exprs);
    *plan = project;
    return FS_OK;
}

/* The inverse. The rows are in the order of their partitions. */
static Plan *in_stored_partitions(Arena *arena, Plan *rows) {
    uint32_t width = rows->output.count - 1;
    BatchList batches = rows->values.batches;
    Plan *repartition = plan_new(arena, PLAN_REPARTITION, rows), *project = plan_new(arena, PLAN_PROJECT, repartition);
    repartition->output = rows->output;
    repartition->exprs = (ExprList){rows->output.items + width, 1};
    repartition->partitions.method = PARTITION_BY_ID;
    repartition->partitions.count = 1;
    LIST_EACH (batch, batches)
        if ((*batch)->row_count > 0)
            repartition->partitions.count =
                (int32_t)vector_integer_at((*batch)->columns[width], (*batch)->row_count - 1) + 1;
    project->exprs = project->output = (ExprList){rows->output.items, width};
    return project;
}

static FsStatus checkpoint_in(Query *query, Frame *frame, const Plan *plan, const char **handle, FsError *err) {
    Arena *arena = &frame->arena;
    bool keeps_partitions = plan_chooses_partitions(plan);
    if (keeps_partitions) FS_TRY(with_partition_column(query, &plan, err));
    RowStore store = row_store_make(arena, plan);
    FS_TRY(query_store(query, plan, &store, err));
    Plan *rows = plan_new(arena, PLAN_VALUES, NULL);
    rows->values.batches = store.batches;
    rows->values.digest = (Fingerprint){(uint64_t)random_fresh_seed(), (uint64_t)random_fresh_seed()};
    rows->values.is_stored = true;
    for (uint32_t i = 0; i < plan->output.count; i++) {
        Field field = store.schema->fields[i];
        Expr *column = expr_new_column(arena, field.name, field.type, field.nullable);
        column->metadata = field.metadata;
        const char *qualifier = plan->output.items[i]->qualifier;
        if (qualifier) column->qualifier = arena_string(arena, bytes_of(qualifier));
        list_push(arena, &rows->output, column);
    }
    return pin_in_frame(query, frame, keeps_partitions ? in_stored_partitions(arena, rows) : rows, handle, err);
}

/* A frame of its own lets go of all that the plan was built on. */
FsStatus query_checkpoint(Query *query, const Plan *plan, const char **handle, FsError *err) {
    Frame *frame;
    FS_TRY(frame_create(query_budget(query), &frame, err));
    FsStatus status = checkpoint_in(query, frame, plan, handle, err);
    frame_release(frame);
    return status;
}

typedef struct Observer {
    Query *query;
    ColumnMap visited;
    ObservationList *found;
    FsError *err;
} Observer;

static FsStatus add_observation(Observer *observer, const Plan *node) {
    Arena *arena = &observer->query->arena;
    LIST_EACH (earlier, *observer->found) {
        if (strcmp(earlier->node->name, node->name) != 0) continue;
        Fingerprint own, other;
        Fingerprinter *fingerprinter = fingerprinter_new(arena);
        FS_TRY(plan_fingerprint(fingerprinter, node->metrics, &own, observer->err));
        FS_TRY(plan_fingerprint(fingerprinter, earlier->node->metrics, &other, observer->err));
        if (fingerprints_equal(own, other)) return FS_OK;
        return fs_fail(observer->err, "DUPLICATED_METRICS_NAME", "Two different observations are named '%s'.",
                       node->name);
    }
    RowStore store = row_store_make(arena, node->metrics);
    FS_TRY(query_store(observer->query, node->metrics, &store, observer->err));
    list_push(arena, observer->found, (Observation){node, store.batches.items[0]});
    return FS_OK;
}

static FsStatus observe_below(Observer *observer, const Plan *plan) {
    if (node_note(&observer->visited, plan)) return FS_OK;
    node_note_put(&observer->visited, plan, plan);
    FS_TRY(nesting_check(0, observer->err));
    LIST_EACH (input, plan->inputs) FS_TRY(observe_below(observer, *input));
    return plan->kind == PLAN_OBSERVE ? add_observation(observer, plan) : FS_OK;
}

FsStatus query_observe(Query *query, const Plan *plan, ObservationList *out, FsError *err) {
    *out = (ObservationList){0};
    UpdateList *updates = &query->context.python->updates;
    uint32_t update_count = updates->count; /* the rows are computed again, but count once */
    FS_TRY(observe_below(&(Observer){query, column_map_make(&query->arena), out, err}, plan));
    updates->count = update_count;
    return FS_OK;
}
