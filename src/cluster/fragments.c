/* Building fragments, and sizing their tasks. */
#include "cluster/job.h"
#include "plan/partitions.h"

/* A task costs Spark about as much time as scanning this share of the largest one. */
enum { SMALLEST_TASK_SHARE = 16, MAX_TASKS = 1 << 16 };

Fragment fragment_on_driver(Job *job, Plan *plan) { return (Fragment){plan, {arena_new(job->arena, Task), 1}}; }

static bool is_interpreted(const Expr *expr, const void *unused) {
    return expr->kind == EXPR_PYTHON_UDF && !expr->python->is_compiled;
}

bool node_must_run_once(const Plan *node) { return node_is_random(node) || node_has(node, is_interpreted, NULL); }

void fragment_append(Fragment *fragment, Plan *node) {
    node->inputs.items[0] = fragment->plan;
    fragment->plan = node;
    fragment->must_run_once |= node_must_run_once(node);
    if (!node_keeps_partitions(node)) fragment->partition_count = 0;
}

Plan *fragment_add(Job *job, Fragment *fragment, PlanKind kind) {
    Plan *node = node_over(job->arena, kind, fragment->plan);
    node->estimated_rows = fragment->plan->estimated_rows;
    node->measures = arena_new(job->arena, Measures);
    return node;
}

void fragment_project(Job *job, Fragment *fragment, ExprList named) {
    Plan *project = fragment_add(job, fragment, PLAN_PROJECT);
    project->exprs = named;
    project->output = exprs_references(job->arena, named);
    fragment_append(fragment, project);
}

IndexList fragment_add_keys(Job *job, Fragment *fragment, ExprList *keys) {
    Arena *arena = job->arena;
    ExprList columns = exprs_concatenate(arena, fragment->plan->output, (ExprList){0});
    IndexList positions = {0};
    *keys = exprs_concatenate(arena, *keys, (ExprList){0});
    LIST_EACH (key, *keys) {
        bool is_sort_key = (*key)->kind == EXPR_SORT_KEY;
        const Expr *value = expr_unaliased(is_sort_key ? (*key)->args.items[0] : *key);
        int32_t found = value->kind == EXPR_COLUMN ? columns_find(columns, value->id) : -1;
        uint32_t position = found >= 0 ? (uint32_t)found : columns.count;
        if (found < 0) list_push(arena, &columns, expr_alias(arena, value, "key"));
        list_push(arena, &positions, position);
        value = expr_reference(arena, columns.items[position]);
        *key = is_sort_key ? expr_with_args(arena, *key, exprs_of(arena, value)) : value;
    }
    if (columns.count > fragment->plan->output.count) fragment_project(job, fragment, columns);
    return positions;
}

/* Fragments share their lists, so these make new ones. */
void task_add_share(Job *job, Task *task, Share share) {
    task->shares.capacity = 0;
    list_push(job->arena, &task->shares, share);
}

void fragment_share(Job *job, Fragment *fragment, ShareList shares) {
    TaskList tasks = {0};
    LIST_EACH (old, fragment->tasks) {
        Task task = *old;
        task.shares.capacity = 0;
        LIST_EACH (share, shares) list_push(job->arena, &task.shares, *share);
        list_push(job->arena, &tasks, task);
    }
    fragment->tasks = tasks;
}

void fragment_slice(Job *job, Fragment *fragment, uint32_t partition_count, uint32_t task_count) {
    Task whole = fragment->tasks.items[0];
    task_count = FS_MIN(task_count, partition_count);
    fragment->tasks = (TaskList){0};
    fragment->partition_count = partition_count;
    for (uint64_t i = 0; i < task_count; i++) {
        uint32_t first = (uint32_t)(i * partition_count / task_count),
                 end = (uint32_t)((i + 1) * partition_count / task_count);
        Task task = {whole.shares, .first_part = first};
        task_add_share(job, &task, (Share){fragment->plan, .is_sliced = true, .slice = {first, end - first, first}});
        list_push(job->arena, &fragment->tasks, task);
    }
}

Fragment fragments_unite(Job *job, Plan *set, const Fragment *inputs, uint32_t count) {
    Fragment united = fragment_on_driver(job, set);
    bool are_whole = true, are_numbered = true;
    set->inputs = (PlanList){0};
    for (const Fragment *input = inputs; input < inputs + count; input++) {
        list_push(job->arena, &set->inputs, input->plan);
        united.input_bytes += input->input_bytes;
        united.must_run_once |= input->must_run_once;
        are_whole &= is_whole(input);
        are_numbered &= input->partition_count > 0;
    }
    if (are_whole && (united.input_bytes <= job->task_bytes / SMALLEST_TASK_SHARE)) {
        for (uint32_t i = 0; i < count; i++) fragment_share(job, &united, inputs[i].tasks.items[0].shares);
        return united;
    }
    united.tasks = (TaskList){0};
    for (uint32_t i = 0; i < count; united.partition_count += inputs[i++].partition_count) {
        LIST_EACH (own, inputs[i].tasks) {
            Task task = *own;
            task.first_part += united.partition_count;
            task_add_share(job, &task,
                           (Share){set, .is_sliced = true, .slice.shift = united.partition_count, .input = i});
            list_push(job->arena, &united.tasks, task);
        }
    }
    if (!are_numbered) united.partition_count = 0;
    return united;
}

/* Whole waves, so that no core idles through the last. */
FsStatus job_count_tasks(Job *job, uint64_t size_bytes, uint32_t *out) {
    uint64_t most = size_bytes / FS_MAX(job->task_bytes / SMALLEST_TASK_SHARE, 1);
    *out = 1;
    if (most <= 1) return FS_OK;
    FS_TRY(job_connect(job));
    uint64_t wave_count = (size_bytes - 1) / job->task_bytes / job->core_count + 1;
    *out = (uint32_t)FS_MIN(FS_MIN(wave_count * job->core_count, most), MAX_TASKS);
    return FS_OK;
}

IndexList cut_evenly(Arena *arena, const Amount *items, uint32_t count, uint32_t run_count) {
    UInt128 total = 0, before = 0;
    for (uint32_t i = 0; i < count; i++) total += items[i].bytes;
    IndexList ends = {0};
    for (uint32_t i = 0, run = 0; i < count && total > 0; before += items[i++].bytes) {
        uint32_t own = (uint32_t)((before + items[i].bytes / 2) * run_count / total);
        if (items[i].bytes == 0 || own == run) continue;
        if (before > 0) list_push(arena, &ends, i);
        run = own;
    }
    list_push(arena, &ends, count);
    return ends;
}
