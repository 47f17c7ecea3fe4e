/* `freqItems`: Karp, Shenker and Papadimitriou, "A simple algorithm for finding frequent elements in streams and bags"
 * (2003). It keeps a bounded number of counters, and lowers them all when one more is needed. */
#include "data/key_table.h"
#include "functions/aggregate.h"
#include "functions/families.h"

typedef struct Counters {
    KeyTable *keys;
    StateBuffer counts; /* for each key; 0 if it has no counter */
    uint32_t *counted, counted_count;
} Counters;

static uint32_t counter_limit(const AggregateCall *call) { return *(const uint32_t *)call->function->data; }

static void add_count(const AggregateCall *call, Counters *counters, uint32_t key, int64_t count) {
    int64_t *counts = counters->counts.data;
    if (counts[key] == 0) counters->counted[counters->counted_count++] = key;
    counts[key] += count;
    if (counters->counted_count <= counter_limit(call)) return;
    for (uint32_t i = 0; i < counters->counted_count; i++) count = FS_MIN(count, counts[counters->counted[i]]);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < counters->counted_count; i++)
        if ((counts[counters->counted[i]] -= count) > 0) counters->counted[kept++] = counters->counted[i];
    counters->counted_count = kept;
}

/* NULL `counts` means once each. */
static FsStatus add_values(const AggregateCall *call, Counters *counters, const Vector *values, const int64_t *counts,
                           FsError *err) {
    if (!counters->keys) {
        counters->keys = key_table_new(call->state_arena, call->function->arg_types, 1);
        counters->counted = arena_array(call->state_arena, uint32_t, counter_limit(call) + 1);
    }
    uint32_t *keys = arena_array(call->arena, uint32_t, values->length);
    FS_TRY(key_table_insert(counters->keys, call->arena, &values, NULL, values->length, keys, err));
    while (counters->counts.size < counters->keys->count * sizeof(int64_t))
        FS_TRY(state_buffer_append(&counters->counts, call->state_arena, &(int64_t){0}, sizeof(int64_t), err));
    for (uint32_t row = 0; row < values->length; row++) add_count(call, counters, keys[row], counts ? counts[row] : 1);
    return FS_OK;
}

static FsStatus update(const AggregateCall *call, FsError *err) {
    for (uint32_t row = 0, length = call->groups ? 1 : call->row_count; row < call->row_count; row += length)
        FS_TRY(add_values(call, aggregate_state(call, row), vector_slice(call->arena, call->args[0], row, length), NULL,
                          err));
    return FS_OK;
}

/* As an array of the keys, or of structs of a key and its count. */
static FsStatus write_counters(const AggregateCall *call, bool with_counts, const Vector **out, FsError *err) {
    VectorBuilder *lists =
        builder_new(call->arena, with_counts ? call->function->saved_type : call->function->result_type);
    VectorBuilder *items = lists->children, *keys = with_counts ? items->children : items;
    for (uint32_t row = 0; row < call->row_count; row++) {
        const Counters *counters = (const Counters *)call->states + row;
        for (uint32_t i = 0; i < counters->counted_count; i++) {
            uint32_t key = counters->counted[i];
            FS_TRY(builder_append_range(keys, &counters->keys->keys[0]->vector, key, 1, err));
            if (!with_counts) continue;
            FS_TRY(builder_append_value(&items->children[1], (const int64_t *)counters->counts.data + key, err));
            FS_TRY(builder_close_row(items, err));
        }
        FS_TRY(builder_close_row(lists, err));
    }
    *out = &lists->vector;
    return FS_OK;
}

static FsStatus save(const AggregateCall *call, const Vector **out, FsError *err) {
    return write_counters(call, true, out, err);
}

static FsStatus merge(const AggregateCall *call, FsError *err) {
    const Vector *const *fields = call->args[0]->children[0]->children;
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = ((const Span *)call->args[0]->values)[row];
        if (span.length == 0) continue;
        FS_TRY(add_values(call, aggregate_state(call, row),
                          vector_slice(call->arena, fields[0], span.offset, span.length),
                          (const int64_t *)fields[1]->values + span.offset, err));
    }
    return FS_OK;
}

static FsStatus finish(const AggregateCall *call, const Vector **out, FsError *err) {
    return write_counters(call, false, out, err);
}

static const AggregateOps counter_ops = {sizeof(Counters), false, update, save, merge, finish};

static FsStatus bind_counters(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Vector *given;
    FS_TRY(aggregate_parameter(arena, args, 1, bound, &given, err));
    double support = vector_floating_at(given, 0);
    if (!(support >= 1e-4 && support <= 1))
        return fail_requirement(err, "Support must be in [1e-4, 1], but got %g.", support);
    bound->data = arena_copy(arena, &(uint32_t){(uint32_t)(1 / support)}, sizeof(uint32_t));
    Field fields[] = {{"key", bound->arg_types[0], true}, {"count", &type_long}};
    bound->saved_type = type_array(arena, type_struct(arena, arena_copy(arena, fields, sizeof(fields)), 2), false);
    bound->result_type = type_array(arena, bound->arg_types[0], args[0].nullable);
    return FS_OK;
}

/* clang-format off */
const FunctionDef frequent_aggregates[] = {
    {"frequent_items", "any, const double -> ?", FN_NEVER_NULL | FN_INTERNAL, .is_aggregate = true,
     .aggregate = &counter_ops, .bind = bind_counters,
     .summary = "The values that make up more than a share of the rows, and perhaps others."},
    {0},
};
/* clang-format on */
