/* The functions that build, combine and read theta sketches. */
#include <math.h>

#include "data/collation.h"
#include "functions/aggregate.h"
#include "functions/families.h"
#include "functions/theta_sketch.h"

enum { LEAST_SIZE_BITS = 4, DEFAULT_SIZE_BITS = 12, MOST_SIZE_BITS = 26 };

typedef enum ThetaUse { OF_VALUES, UNION, INTERSECTION, DIFFERENCE } ThetaUse;

static FsStatus size_limit(int64_t bits, size_t *out, FsError *err) {
    if (bits < LEAST_SIZE_BITS || bits > MOST_SIZE_BITS)
        return fs_fail(err, "THETA_INVALID_LG_NOM_ENTRIES", "`lgNomEntries` must be between %d and %d, not %lld.",
                       LEAST_SIZE_BITS, MOST_SIZE_BITS, (long long)bits);
    *out = (size_t)1 << bits;
    return FS_OK;
}

typedef struct Gathered {
    StateBuffer hashes; /* in any order, and perhaps with repeats */
    uint64_t theta;     /* 0 before the first input */
} Gathered;

static ThetaSketch settled(Gathered *state, size_t limit) {
    ThetaSketch sketch = {state->theta ? state->theta : THETA_ALL, state->hashes.data,
                          state->hashes.size / sizeof(uint64_t)};
    theta_settle(&sketch, limit);
    state->hashes.size = sketch.count * sizeof(uint64_t);
    if (state->theta) state->theta = sketch.theta;
    return sketch;
}

static FsStatus unite(Arena *arena, Gathered *state, ThetaSketch sketch, size_t limit, FsError *err) {
    state->theta = state->theta ? FS_MIN(state->theta, sketch.theta) : sketch.theta;
    while (sketch.count > 0 && sketch.hashes[sketch.count - 1] >= state->theta) sketch.count--;
    FS_TRY(state_buffer_append(&state->hashes, arena, sketch.hashes, sketch.count * sizeof(uint64_t), err));
    if (state->hashes.size / sizeof(uint64_t) > 2 * limit) settled(state, limit);
    return FS_OK;
}

static size_t limit_of(const BoundFunction *function) { return *(const size_t *)function->data; }

/* Empty for a value that does not count: a null, or an empty string or array. A null element counts as 0. */
static Bytes value_bytes(const Vector *values, uint32_t row, TextBuffer *scratch) {
    scratch->size = 0;
    if (vector_is_null(values, row)) return (Bytes){0};
    if (values->type->layout == LAYOUT_STRING) return vector_bytes_at(values, row);
    if (values->type->kind == TYPE_ARRAY) {
        const Vector *elements = values->children[0];
        Span span = ((const Span *)values->values)[row];
        for (uint32_t i = span.offset; i < span.offset + span.length; i++) {
            int64_t element = vector_is_null(elements, i) ? 0 : (int64_t)vector_integer_at(elements, i);
            text_append(scratch, (Bytes){(const char *)&element, layout_width(elements->type->layout)});
        }
    } else if (type_is_floating(values->type)) {
        double value = vector_floating_at(values, row);
        text_append(scratch,
                    (Bytes){(const char *)&(double){isnan(value) ? (double)NAN : value + 0.0}, sizeof(double)});
    } else {
        text_append(scratch,
                    (Bytes){(const char *)&(int64_t){(int64_t)vector_integer_at(values, row)}, sizeof(int64_t)});
    }
    return text_bytes(scratch);
}

static FsStatus add_values(const AggregateCall *call, FsError *err) {
    TextBuffer scratch = text_make(call->arena);
    for (uint32_t row = 0; row < call->row_count; row++) {
        Bytes bytes = value_bytes(call->args[0], row, &scratch);
        if (bytes.size == 0) continue;
        ThetaSketch single = {THETA_ALL, &(uint64_t){theta_hash(bytes)}, 1};
        FS_TRY(unite(call->state_arena, aggregate_state(call, row), single, limit_of(call->function), err));
    }
    return FS_OK;
}

static FsStatus add_sketches(const AggregateCall *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (vector_is_null(call->args[0], row)) continue;
        Gathered *state = aggregate_state(call, row);
        ThetaSketch sketch;
        ArenaMark mark = arena_mark(call->arena);
        FS_TRY(theta_read(call->arena, vector_bytes_at(call->args[0], row), &sketch, err));
        if (call->function->def->variant == INTERSECTION && state->theta) {
            ThetaSketch common = settled(state, SIZE_MAX);
            theta_filter(&common, sketch, true);
            state->theta = common.theta;
            state->hashes.size = common.count * sizeof(uint64_t);
        } else {
            FS_TRY(unite(call->state_arena, state, sketch, limit_of(call->function), err));
        }
        if (call->arena != call->state_arena) arena_rewind(call->arena, mark);
    }
    return FS_OK;
}

static FsStatus put_state(const Call *call, uint32_t row, const void *state, FsError *err) {
    return put_borrowed(call, row, theta_write(call->arena, settled((Gathered *)state, limit_of(call->function))));
}

static FsStatus save_rule(const Call *call, uint32_t row, const void *state, FsError *err) {
    return ((const Gathered *)state)->theta ? put_state(call, row, state, err) : put_null(call, row);
}

static FsStatus finish_rule(const Call *call, uint32_t row, const void *state, FsError *err) {
    if (call_variant(call) != INTERSECTION || ((const Gathered *)state)->theta) return put_state(call, row, state, err);
    return fail_requirement(err, "The intersection of no sketches is an infinite set.");
}

FINISH_BY_RULE(save, save_rule)
FINISH_BY_RULE(finish, finish_rule)

static const AggregateOps value_ops = {sizeof(Gathered), false, add_values, save, add_sketches, finish};
static const AggregateOps sketch_ops = {sizeof(Gathered), false, add_sketches, save, add_sketches, finish};

static FsStatus bind_gathering(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    size_t *limit = arena_new(arena, size_t);
    bound->data = limit;
    if (type_has_collation(args[0].type)) return fs_unsupported(err, "A theta sketch of collated strings");
    if (bound->def->variant == INTERSECTION) return size_limit(MOST_SIZE_BITS, limit, err);
    if (bound->arg_count < 2) return size_limit(DEFAULT_SIZE_BITS, limit, err);
    if (!args[1].constant)
        return fs_fail(err, "THETA_LG_NOM_ENTRIES_MUST_BE_CONSTANT", "`lgNomEntries` must be a constant.");
    const Vector *bits;
    FS_TRY(aggregate_parameter(arena, args, 1, bound, &bits, err));
    return size_limit((int64_t)vector_integer_at(bits, 0), limit, err);
}

static FsStatus combine_rule(const Call *call, uint32_t row, FsError *err) {
    ThetaSketch first, second;
    size_t limit;
    FS_TRY(size_limit(call->arg_count > 2 ? arg_int(call, 2, row) : DEFAULT_SIZE_BITS, &limit, err));
    FS_TRY(theta_read(call->arena, arg_bytes(call, 0, row), &first, err));
    FS_TRY(theta_read(call->arena, arg_bytes(call, 1, row), &second, err));
    if (call_variant(call) == UNION) {
        Gathered both = {0};
        FS_TRY(unite(call->arena, &both, first, limit, err));
        FS_TRY(unite(call->arena, &both, second, limit, err));
        first = settled(&both, limit);
    } else {
        theta_filter(&first, second, call_variant(call) == INTERSECTION);
    }
    return put_borrowed(call, row, theta_write(call->arena, first));
}

static FsStatus estimate_rule(const Call *call, uint32_t row, FsError *err) {
    ThetaSketch sketch;
    FS_TRY(theta_read(call->arena, arg_bytes(call, 0, row), &sketch, err));
    double estimate = floor((double)sketch.count * (0x1p63 / (double)sketch.theta) + 0.5);
    return put_long(call, row, estimate < 0x1p63 ? (int64_t)estimate : INT64_MAX);
}

#define GATHER(ops, use) \
    FN_NEVER_NULL, .is_aggregate = true, .aggregate = &(ops), .bind = bind_gathering, .variant = use

/* clang-format off */
const FunctionDef theta_functions[] = {
    {"theta_sketch_agg", "exact int|bigint|float|double|string|binary|array<int>|array<bigint>, [exact int=12] -> binary",
     GATHER(value_ops, OF_VALUES), .summary = "A theta sketch of the distinct values, with at most 2^n hashes."},
    {"theta_union_agg", "exact binary, [exact int=12] -> binary", GATHER(sketch_ops, UNION),
     .summary = "The union of theta sketches."},
    {"theta_intersection_agg", "exact binary -> binary", GATHER(sketch_ops, INTERSECTION),
     .summary = "The intersection of theta sketches."},
    {"theta_union", "exact binary, exact binary, [exact int=12] -> binary", .rule = combine_rule, .variant = UNION,
     .summary = "The union of two theta sketches."},
    {"theta_intersection", "exact binary, exact binary -> binary", .rule = combine_rule, .variant = INTERSECTION,
     .summary = "The intersection of two theta sketches."},
    {"theta_difference", "exact binary, exact binary -> binary", .rule = combine_rule, .variant = DIFFERENCE,
     .summary = "The first theta sketch without the values of the second."},
    {"theta_sketch_estimate", "exact binary -> bigint", .rule = estimate_rule,
     .summary = "About how many distinct values a theta sketch stands for."},
    {0},
};
/* clang-format on */
