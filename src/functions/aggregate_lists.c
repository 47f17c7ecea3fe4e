/* Aggregates that keep all their values in order: collect_list and listagg. */
#include <stdlib.h>

#include "data/compare.h"
#include "data/move.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/value_list.h"
#include "functions/window.h"

static FsStatus list_update(const AggregateCall *call, FsError *err) {
    return value_lists_update(call, call->args[0], err);
}

static FsStatus list_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    return value_lists_read(call, call->function->result_type, out, err);
}

static const AggregateOps list_ops = {sizeof(StateBuffer), false,      list_update, list_finish,
                                      value_lists_merge,   list_finish};

static FsStatus bind_list(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = type_array(arena, bound->arg_types[0], false);
    bind_window_rule(arena, bound, (WindowRule){WINDOW_LIST, .skips_nulls = true});
    return FS_OK;
}

/* What is saved is an array of the values or, with sort keys, of structs of the value and its keys. */
typedef struct Joining {
    Bytes delimiter;
    Bytes directions;
} Joining;

static FsStatus join_update(const AggregateCall *call, FsError *err) {
    const Joining *joining = call->function->data;
    if (joining->directions.size == 0) return list_update(call, err);
    Vector *entries = vector_new(call->arena, call->function->saved_type->fields[0].type, call->row_count);
    entries->validity = call->args[0]->validity;
    entries->children[0] = call->args[0];
    for (uint32_t i = 0; i < joining->directions.size; i++)
        entries->children[1 + i] = call->args[ORDERED_FIRST_KEY + i];
    return value_lists_update(call, entries, err);
}

static FsStatus join_save(const AggregateCall *call, const Vector **out, FsError *err) {
    return value_lists_read(call, call->function->saved_type, out, err);
}

typedef struct Entries {
    const Joining *joining;
    const Vector *values;
} Entries;

static int compare_entries(const void *a, const void *b, void *context) {
    const Entries *entries = context;
    uint32_t a_row = *(const uint32_t *)a, b_row = *(const uint32_t *)b;
    for (size_t i = 0; i < entries->joining->directions.size; i++) {
        const Vector *key = entries->values->children[1 + i];
        char direction = entries->joining->directions.data[i];
        int order =
            value_compare_directed(key, a_row, key, b_row, direction & ORDER_DESCENDING, direction & ORDER_NULLS_FIRST);
        if (order) return order;
    }
    return (a_row > b_row) - (a_row < b_row);
}

static FsStatus put_joined(const Call *call, uint32_t row, const Vector *texts, const uint32_t *order, uint32_t count,
                           FsError *err) {
    Bytes delimiter = ((const Joining *)call->function->data)->delimiter;
    uint64_t size = (count - 1) * delimiter.size;
    for (uint32_t i = 0; i < count; i++) size += vector_bytes_at(texts, order[i]).size;
    char *start;
    FS_TRY(string_reserve(call, size, &start, err));
    char *next = start;
    for (uint32_t i = 0; i < count; i++) {
        Bytes text = vector_bytes_at(texts, order[i]);
        if (i > 0) next = mempcpy(next, delimiter.data, delimiter.size);
        next = mempcpy(next, text.data, text.size);
    }
    return put_borrowed(call, row, (Bytes){start, size});
}

static FsStatus join_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    const Vector *lists;
    FS_TRY(join_save(call, &lists, err));
    Entries entries = {call->function->data, lists->children[0]};
    bool has_keys = entries.joining->directions.size > 0;
    uint32_t *order = arena_array(call->arena, uint32_t, entries.values->length);
    rows_fill_sequence(order, 0, entries.values->length);
    Call scalar = {call->function, .arena = call->arena,
                   .result = vector_new(call->arena, call->function->result_type, call->row_count)};
    *out = scalar.result;
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = ((const Span *)lists->values)[row];
        if (has_keys) qsort_r(order + span.offset, span.length, sizeof(*order), compare_entries, &entries);
        FS_TRY(span.length == 0 ? put_null(&scalar, row)
                                : put_joined(&scalar, row, has_keys ? entries.values->children[0] : entries.values,
                                             order + span.offset, span.length, err));
    }
    return FS_OK;
}

static const AggregateOps join_ops = {sizeof(StateBuffer), false,      join_update, join_save,
                                      value_lists_merge,   join_finish};

static FsStatus bind_join(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Joining *joining = arena_new(arena, Joining);
    const Type **types = bound->arg_types, *entry = types[0];
    joining->delimiter = bytes_of("");
    if (bound->arg_count > 1 && args[1].type->kind != TYPE_NULL) {
        if (types[0]->kind != types[1]->kind) return fail_different_types(arena, bound->def->name, types, 2, err);
        const Vector *delimiter;
        FS_TRY(cast_vector(arena, args[1].constant, types[1], &bound->settings, &delimiter, err));
        if (!vector_is_null(delimiter, 0)) joining->delimiter = vector_bytes_at(delimiter, 0);
    }
    if (bound->arg_count > ORDERED_FIRST_KEY) {
        joining->directions = vector_bytes_at(args[ORDERED_FIRST_KEY - 1].constant, 0);
        FieldList fields = {0};
        list_push(arena, &fields, (Field){"value", entry, true});
        for (uint32_t i = ORDERED_FIRST_KEY; i < bound->arg_count; i++)
            list_push(arena, &fields, (Field){"key", types[i], true});
        entry = type_struct(arena, fields.items, fields.count);
    }
    bound->saved_type = type_array(arena, entry, false);
    bound->data = joining;
    return FS_OK;
}

#define LIST "any -> ?", FN_NEVER_NULL, .is_aggregate = true, .aggregate = &list_ops, .bind = bind_list
#define JOIN                                                                                               \
    "string|binary, [const string|binary=NULL], [const binary], [orderable]... -> $1", FN_ALWAYS_NULLABLE, \
        .is_aggregate = true, .aggregate = &join_ops, .bind = bind_join

/* clang-format off */
const FunctionDef list_aggregates[] = {
    {"collect_list", LIST, .summary = "An array of the values that are not null."},
    {"array_agg", LIST, .display = "collect_list($1)", .summary = "The same as `collect_list`."},
    {"listagg", JOIN, .summary = "The values that are not null, joined by a delimiter. It takes WITHIN GROUP."},
    {"string_agg", JOIN, .summary = "The same as `listagg`."},
    {0},
};
/* clang-format on */
