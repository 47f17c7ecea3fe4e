/* `array_sort` with a lambda. Every array of the batch asks one question at a time, and the lambda answers them all at
 * once. A short array asks the questions that Java's sort does, so that a careless comparator gives Spark's order. */
#include "data/move.h"
#include "functions/collections/higher_order.h"

enum { SHORT_ARRAY = 32 };

typedef enum Phase { RISING, FALLING, INSERTING, MERGING } Phase;

/* Sorts `items`: follows the run that they start with and inserts the rest, or merges the two runs that they are. */
typedef struct Task {
    uint32_t row;
    uint32_t *items, *left; /* `left` is a copy of the first run of a merge */
    uint32_t count, next;   /* the item to place */
    uint32_t low, high;     /* the places that it may go to; in a merge, the part of `left` that remains */
    Phase phase;
} Task;

static uint32_t rival(const Task *task) {
    if (task->phase == MERGING) return task->left[task->low];
    return task->items[task->phase == INSERTING ? (task->low + task->high) / 2 : task->next - 1];
}

static void follow_run(Task *task, bool is_less) {
    if (task->next == 1 && is_less) task->phase = FALLING;
    if (is_less == (task->phase == FALLING) && ++task->next < task->count) return;
    for (uint32_t i = 0, j = task->next - 1; task->phase == FALLING && i < j; i++, j--) {
        uint32_t item = task->items[i];
        task->items[i] = task->items[j];
        task->items[j] = item;
    }
    task->phase = INSERTING;
    task->high = task->next;
}

static void insert(Task *task, bool is_less) {
    uint32_t middle = (task->low + task->high) / 2, item = task->items[task->next];
    *(is_less ? &task->high : &task->low) = middle + !is_less;
    if (task->low < task->high) return;
    memmove(task->items + task->low + 1, task->items + task->low, (task->next - task->low) * sizeof(item));
    task->items[task->low] = item;
    task->low = 0;
    task->high = ++task->next;
}

static void merge(Task *task, bool is_less) {
    uint32_t *out = task->items + task->next - (task->high - task->low);
    *out++ = is_less ? task->items[task->next++] : task->left[task->low++];
    if (task->low < task->high && task->next < task->count) return;
    memcpy(out, task->left + task->low, (task->high - task->low) * sizeof(*out));
    task->next = task->count;
}

/* Moves each task one step on, and drops those that are done. */
static FsStatus step(const Call *call, Arena *scratch, const Vector *elements, Task *tasks, uint32_t *count,
                     FsError *err) {
    uint32_t *rows = arena_array(scratch, uint32_t, *count), *placed = arena_array(scratch, uint32_t, *count);
    uint32_t *rivals = arena_array(scratch, uint32_t, *count), kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        rows[i] = tasks[i].row;
        placed[i] = tasks[i].items[tasks[i].next];
        rivals[i] = rival(&tasks[i]);
    }
    const Vector *pair[] = {vector_take(scratch, elements, placed, *count),
                            vector_take(scratch, elements, rivals, *count)};
    const Vector *orders;
    FS_TRY(lambda_apply(call, 0, scratch, rows, pair, &orders, err));
    for (uint32_t i = 0; i < *count; i++) {
        if (vector_is_null(orders, i))
            return fs_fail(err, "COMPARATOR_RETURNS_NULL", "The comparator of `array_sort` gave NULL.");
        Task *task = &tasks[i];
        bool is_less = ((const int32_t *)orders->values)[i] < 0;
        (task->phase == MERGING ? merge : task->phase == INSERTING ? insert : follow_run)(task, is_less);
        if (task->next < task->count) tasks[kept++] = *task;
    }
    *count = kept;
    return FS_OK;
}

/* The tasks that make sorted runs of `width` elements. */
static uint32_t plan_tasks(const Vector *arrays, uint32_t *items, uint32_t *copies, uint64_t width, Task *tasks) {
    uint32_t count = 0, sorted = width == SHORT_ARRAY ? 1 : (uint32_t)(width / 2);
    for (uint32_t row = 0; row < arrays->length; row++) {
        Span span = span_at(arrays, row);
        for (uint64_t start = span.offset, end = start + span.length; start + sorted < end; start += width) {
            memcpy(copies + start, items + start, sorted * sizeof(*items));
            tasks[count++] = (Task){row,
                                    items + start,
                                    copies + start,
                                    (uint32_t)FS_MIN(width, end - start),
                                    sorted,
                                    .high = sorted,
                                    .phase = sorted == 1 ? RISING : MERGING};
        }
    }
    return count;
}

FsStatus comparator_sort_kernel(const Call *call, FsError *err) {
    const Vector *arrays;
    FS_TRY(vector_compact(call->arena, call->args[0], &arrays, err));
    uint32_t total = element_count(arrays);
    uint32_t *items = arena_array(call->arena, uint32_t, total), *copies = arena_array(call->arena, uint32_t, total);
    rows_fill_sequence(items, 0, total);
    Task *tasks = arena_array(call->arena, Task, call->row_count + total / SHORT_ARRAY);
    Arena *scratch = arena_child(call->arena);
    for (uint64_t width = SHORT_ARRAY;; width *= 2) {
        uint32_t count = plan_tasks(arrays, items, copies, width, tasks);
        if (count == 0) break;
        for (; count > 0; arena_reset(scratch)) FS_TRY(step(call, scratch, arrays->children[0], tasks, &count, err));
    }
    arena_free(scratch);
    put_spans_of(call, arrays);
    call->result->children[0] = vector_take(call->arena, arrays->children[0], items, total);
    return FS_OK;
}
