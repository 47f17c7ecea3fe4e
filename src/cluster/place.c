/* Walks a plan from its leaves up. A node joins the fragment of its input unless rows must move first. */
#include "base/nesting.h"
#include "cluster/job.h"
#include "exec/execute.h"
#include "plan/partitions.h"

/* Rows that several parts of the plan read. */
typedef struct SharedRows {
    const Exchange *exchange; /* NULL if each reader may as well compute them */
    Fragment fragment;
} SharedRows;

static FsStatus place_shared(Job *job, Plan *shared, const SharedRows **out) {
    if ((*out = node_note(&job->shared, shared))) return FS_OK;
    SharedRows *rows = arena_new(job->arena, SharedRows);
    node_note_put(&job->shared, shared, *out = rows);
    FS_TRY(place_input(job, shared, &rows->fragment));
    uint32_t task_count;
    FS_TRY(job_count_tasks(job, rows->fragment.input_bytes, &task_count));
    if (is_whole(&rows->fragment) && task_count == 1 && !rows->fragment.must_run_once) {
        fragment_append(&rows->fragment, shared);
        return FS_OK;
    }
    return exchange_in_order(job, &rows->fragment, (Exchange **)&rows->exchange);
}

/* `task_count` is as for `exchange_read_in_order`. */
static FsStatus place_reread(Job *job, Plan *reread, uint32_t task_count, Fragment *out) {
    const SharedRows *rows;
    FS_TRY(place_shared(job, (Plan *)reread->reread.source, &rows));
    if (!rows->exchange) {
        *out = (Fragment){reread, rows->fragment.tasks, rows->fragment.input_bytes};
        return FS_OK;
    }
    FS_TRY(exchange_read_in_order(job, rows->exchange, task_count, out));
    ExprList renamed = {0};
    for (uint32_t i = 0; i < reread->output.count; i++) {
        Expr *alias = expr_alias(job->arena, reread->reread.columns.items[i], reread->output.items[i]->name);
        alias->id = reread->output.items[i]->id;
        list_push(job->arena, &renamed, alias);
    }
    fragment_project(job, out, renamed);
    return FS_OK;
}

static FsStatus place_values(Job *job, Plan *values, uint32_t task_count, Fragment *out) {
    *out = fragment_on_driver(job, values);
    if (!values->values.kept) return FS_OK;
    FS_TRY(exchange_read_in_order(job, values->values.kept, task_count, out));
    out->plan->output = values->output;
    out->plan->name = "of a cached frame";
    return FS_OK;
}

/* A recursion runs in one task, to which each of its leaves brings all its rows. */
static FsStatus bring_leaves(Job *job, Plan **slot, Fragment *whole) {
    Plan *plan = *slot;
    FS_TRY(nesting_check(0, job->err));
    LIST_EACH (input, plan->inputs) FS_TRY(bring_leaves(job, input, whole));
    Plan *source = plan->kind == PLAN_REREAD ? (Plan *)plan->reread.source : NULL;
    if (source && source->kind == PLAN_SHARED && source->shared.varies && !node_note(&job->shared, source)) {
        node_note_put(&job->shared, source, source);
        return bring_leaves(job, &source, whole);
    }
    Fragment leaf = fragment_on_driver(job, plan);
    if (plan->kind == PLAN_SCAN) FS_TRY(place_whole_scan(job, plan, &leaf));
    if (plan->kind == PLAN_VALUES) FS_TRY(place_values(job, plan, 1, &leaf));
    if (source && source->kind == PLAN_SHARED && !source->shared.varies) FS_TRY(place_reread(job, plan, 1, &leaf));
    *slot = leaf.plan;
    fragment_share(job, whole, leaf.tasks.items[0].shares);
    whole->input_bytes += leaf.input_bytes;
    return FS_OK;
}

static FsStatus place_union(Job *job, Plan *set, Fragment *out) {
    Fragment *inputs = arena_array(job->arena, Fragment, set->inputs.count);
    set->estimated_rows = 0;
    for (uint32_t i = 0; i < set->inputs.count; i++) {
        FS_TRY(place_plan(job, set->inputs.items[i], &inputs[i]));
        set->estimated_rows += inputs[i].plan->estimated_rows;
    }
    *out = fragments_unite(job, set, inputs, set->inputs.count);
    return FS_OK;
}

/* The last rows of all are among the last rows of each task. */
static FsStatus place_on_one_task(Job *job, Plan *node, Fragment *fragment) {
    if (node->kind == PLAN_TAIL) {
        Plan *own = fragment_add(job, fragment, PLAN_TAIL);
        own->limit = node->limit;
        fragment_append(fragment, own);
    }
    FS_TRY(fragment_gather(job, fragment));
    fragment_append(fragment, node);
    return FS_OK;
}

static FsStatus place_unary(Job *job, Plan *node, Fragment *out) {
    FS_TRY(place_input(job, node, out));
    if (node->kind == PLAN_WRITE) return place_write(job, node, out);
    if (node->kind == PLAN_REPARTITION) return place_repartition(job, node, out);
    if (!is_whole(out)) {
        if (node_observes_partitions(node)) FS_TRY(fragment_number_partitions(job, out));
        switch (node->kind) {
        case PLAN_AGGREGATE: return place_aggregate(job, node, out);
        case PLAN_WINDOW: return place_window(job, node, out);
        case PLAN_SORT: return place_sort(job, node, out);
        case PLAN_TAIL:
        case PLAN_SHOW: return place_on_one_task(job, node, out);
        default: break;
        }
    }
    fragment_append(out, node);
    return FS_OK;
}

FsStatus place_input(Job *job, Plan *node, Fragment *out) {
    Plan *input = node->inputs.items[0];
    double expected_rows = FS_MAX(input->estimated_rows, 1);
    FS_TRY(place_plan(job, input, out));
    double ratio = out->plan->estimated_rows / expected_rows;
    /* More rows need not mean more groups. */
    node->estimated_rows *= node->kind == PLAN_AGGREGATE || node->kind == PLAN_LIMIT ? FS_MIN(ratio, 1) : ratio;
    return FS_OK;
}

static FsStatus place_node(Job *job, Plan *plan, Fragment *out) {
    switch (plan->kind) {
    case PLAN_VALUES: return place_values(job, plan, 0, out);
    case PLAN_RANGE: return place_range(job, plan, out);
    case PLAN_SCAN: return place_scan(job, plan, out);
    case PLAN_REREAD: return place_reread(job, plan, 0, out);
    case PLAN_SET: return place_union(job, plan, out);
    case PLAN_JOIN: return place_join(job, plan, out);
    case PLAN_LIMIT: return place_limit(job, plan, out);
    case PLAN_RECURSION:
        *out = fragment_on_driver(job, plan);
        out->must_run_once = true;
        return bring_leaves(job, &plan, out);
    default: return place_unary(job, plan, out);
    }
}

static bool have_same_columns(const Plan *a, const Plan *b) {
    bool are_same = a->output.count == b->output.count;
    for (uint32_t i = 0; are_same && i < a->output.count; i++)
        are_same = a->output.items[i]->id == b->output.items[i]->id;
    return are_same;
}

FsStatus place_plan(Job *job, Plan *plan, Fragment *out) {
    FS_TRY(nesting_check(0, job->err));
    FS_TRY(arena_check(job->arena, job->err));
    FS_TRY(place_node(job, plan, out));
    if (out->plan && !have_same_columns(out->plan, plan)) fragment_project(job, out, plan->output);
    return FS_OK;
}
