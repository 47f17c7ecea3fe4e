/* The comparison operators. NaN equals itself and is above every number, and -0.0 equals 0.0. */
#include <math.h>

#include "data/compare.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/kernel.h"

/* An operator is the set of outcomes for which it is true. */
typedef enum Outcomes { LESS = 1, EQUAL = 2, GREATER = 4 } Outcomes;

static Outcomes mirrored(Outcomes wanted) {
    return (wanted & EQUAL) | (wanted & LESS ? GREATER : 0) | (wanted & GREATER ? LESS : 0);
}

/* Against a constant, every operator asks whether a value lies inside, or outside, one range. An operator that takes
 * GREATER is the outside of its opposite, which puts NaN where it belongs. */

static FS_ALWAYS_INLINE void integer_range_loop(Layout layout, uint8_t *restrict out, const void *values, size_t count,
                                                int64_t low, int64_t high, uint8_t outside) {
    for (size_t row = 0; row < count; row++) {
        int64_t value = integer_load(layout, values, row);
        bool inside = layout == LAYOUT_INT64 ? (uint64_t)value - (uint64_t)low <= (uint64_t)high - (uint64_t)low
                                             : (uint32_t)value - (uint32_t)low <= (uint32_t)high - (uint32_t)low;
        out[row] = inside ^ outside;
    }
}

FS_KERNEL(void, integer_range, (uint8_t * out, const Vector *column, int64_t low, int64_t high, uint8_t outside),
          (out, column, low, high, outside)) {
    const void *values = column->values;
    switch (column->type->layout) {
    case LAYOUT_INT8: integer_range_loop(LAYOUT_INT8, out, values, column->length, low, high, outside); break;
    case LAYOUT_INT16: integer_range_loop(LAYOUT_INT16, out, values, column->length, low, high, outside); break;
    case LAYOUT_INT32: integer_range_loop(LAYOUT_INT32, out, values, column->length, low, high, outside); break;
    default: integer_range_loop(LAYOUT_INT64, out, values, column->length, low, high, outside); break;
    }
}

static FsStatus compare_to_integer(const Call *call, const Vector *column, Outcomes wanted, Int128 constant) {
    bool outside = wanted & GREATER;
    if (outside) wanted = ~wanted;
    int64_t max = layout_max(column->type->layout);
    Bounds bounds = column->bounds.known ? column->bounds : (Bounds){true, -max - 1, max};
    Int128 low = wanted & LESS ? -max - 1 : constant, high = wanted & EQUAL ? constant : constant - 1;
    if (high < bounds.min || low > bounds.max || high < low) return put_constant(call, outside);
    if (low <= bounds.min && high >= bounds.max) return put_constant(call, !outside);
    integer_range(call->result->values, column, (int64_t)low, (int64_t)high, outside);
    return FS_OK;
}

static FS_ALWAYS_INLINE void floating_range_loop(Layout layout, uint8_t *restrict out, const void *values, size_t count,
                                                 double low, double high, uint8_t outside) {
    for (size_t row = 0; row < count; row++) {
        double value = floating_load(layout, values, row);
        out[row] = ((value >= low) & (value <= high)) ^ outside;
    }
}

FS_KERNEL(void, floating_range, (uint8_t * out, const Vector *column, double low, double high, uint8_t outside),
          (out, column, low, high, outside)) {
    if (column->type->layout == LAYOUT_FLOAT)
        floating_range_loop(LAYOUT_FLOAT, out, column->values, column->length, low, high, outside);
    else
        floating_range_loop(LAYOUT_DOUBLE, out, column->values, column->length, low, high, outside);
}

/* For a finite constant. */
static FsStatus compare_to_floating(const Call *call, const Vector *column, Outcomes wanted, double constant) {
    bool outside = wanted & GREATER;
    if (outside) wanted = ~wanted;
    floating_range(call->result->values, column, wanted & LESS ? -INFINITY : constant,
                   wanted & EQUAL ? constant : nextafter(constant, -INFINITY), outside);
    return FS_OK;
}

/* Between two columns, every operator is `<` or `=`, perhaps mirrored or negated. */
static FS_ALWAYS_INLINE void columns_loop(Layout layout, bool equality, uint8_t *restrict out, const void *left,
                                          const void *right, size_t count, uint8_t negated) {
    for (size_t row = 0; row < count; row++) {
        if (layout <= LAYOUT_INT64) {
            int64_t a = integer_load(layout, left, row), b = integer_load(layout, right, row);
            out[row] = (equality ? a == b : a < b) ^ negated;
        } else {
            double a = floating_load(layout, left, row), b = floating_load(layout, right, row);
            out[row] = (equality ? (a == b) | ((a != a) & (b != b)) : !(a >= b) & (a == a)) ^ negated;
        }
    }
}

static FS_ALWAYS_INLINE void columns_by_layout(bool equality, uint8_t *out, const Vector *left, const Vector *right,
                                               uint8_t negated) {
    const void *a = left->values, *b = right->values;
    switch (left->type->layout) {
    case LAYOUT_INT8: columns_loop(LAYOUT_INT8, equality, out, a, b, left->length, negated); break;
    case LAYOUT_INT16: columns_loop(LAYOUT_INT16, equality, out, a, b, left->length, negated); break;
    case LAYOUT_INT32: columns_loop(LAYOUT_INT32, equality, out, a, b, left->length, negated); break;
    case LAYOUT_INT64: columns_loop(LAYOUT_INT64, equality, out, a, b, left->length, negated); break;
    case LAYOUT_FLOAT: columns_loop(LAYOUT_FLOAT, equality, out, a, b, left->length, negated); break;
    default: columns_loop(LAYOUT_DOUBLE, equality, out, a, b, left->length, negated); break;
    }
}

FS_KERNEL(void, compare_columns, (uint8_t * out, const Vector *left, const Vector *right, Outcomes wanted),
          (out, left, right, wanted)) {
    bool negated = __builtin_popcount(wanted) == 2;
    if (negated) wanted = (LESS | EQUAL | GREATER) & ~wanted;
    if (wanted == EQUAL)
        columns_by_layout(true, out, left, right, negated);
    else
        columns_by_layout(false, out, wanted == LESS ? left : right, wanted == LESS ? right : left, negated);
}

static FS_ALWAYS_INLINE uint8_t is_wanted(Outcomes wanted, int order) {
    return wanted >> ((order > 0) + (order >= 0)) & 1;
}

/* Strings, wide decimals and nested values. `right` may be constant. */
static void compare_rows(uint8_t *restrict out, const Vector *left, const Vector *right, Outcomes wanted) {
    size_t step = right->encoding == ENCODING_FLAT, count = left->length;
    const StringView *a = left->values, *b = right->values;
    const Int128 *x = left->values, *y = right->values;
    if (left->type->layout == LAYOUT_STRING && mirrored(wanted) == wanted)
        for (size_t row = 0; row < count; row++) out[row] = string_equal(&a[row], &b[row * step]) == (wanted == EQUAL);
    else if (left->type->layout == LAYOUT_STRING)
        for (size_t row = 0; row < count; row++) out[row] = is_wanted(wanted, string_compare(&a[row], &b[row * step]));
    else if (left->type->layout == LAYOUT_INT128)
        for (size_t row = 0; row < count; row++)
            out[row] = is_wanted(wanted, (x[row] > y[row * step]) - (x[row] < y[row * step]));
    else
        for (uint32_t row = 0; row < count; row++) out[row] = is_wanted(wanted, value_compare(left, row, right, row));
}

static FsStatus compare_kernel(const Call *call, FsError *err) {
    bool swapped = call->args[0]->encoding == ENCODING_CONSTANT;
    const Vector *left = call->args[swapped], *right = call->args[!swapped];
    Outcomes wanted = swapped ? mirrored(call_variant(call)) : (Outcomes)call_variant(call);
    bool is_integer = left->type->layout <= LAYOUT_INT64, is_floating = type_is_floating(left->type);
    if (right->encoding == ENCODING_CONSTANT) {
        if (is_integer) return compare_to_integer(call, left, wanted, vector_integer_at(right, 0));
        if (is_floating && isfinite(vector_floating_at(right, 0)))
            return compare_to_floating(call, left, wanted, vector_floating_at(right, 0));
    }
    if (is_integer || is_floating)
        compare_columns(call->result->values, left, vector_flatten(call->arena, right), wanted);
    else
        compare_rows(call->result->values, left, right, wanted);
    return FS_OK;
}

static FsStatus null_safe_equal_kernel(const Call *call, FsError *err) {
    FS_TRY(compare_kernel(call, err));
    const Vector *left = call->args[0], *right = call->args[1];
    if (!left->validity && !right->validity) return FS_OK;
    const uint8_t *equal = vector_flatten(call->arena, call->result)->values;
    *call->result = *vector_new(call->arena, &type_boolean, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        int nulls = vector_is_null(left, row) + vector_is_null(right, row);
        put_bool(call, row, nulls == 0 ? equal[row] : nulls == 2);
    }
    return FS_OK;
}

/* What a string is read as beside `other`, or NULL. */
static const Type *compared_with_string(const Type *other, bool ansi) {
    if (ansi || !type_is_numeric(other)) return coerce_ansi_string(other);
    return other->kind == TYPE_DECIMAL ? &type_double : other;
}

static bool accepts_any(const Type *type) { return true; }

static FsStatus bind_comparison(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type **types = bound->arg_types;
    bool ansi = bound->settings.ansi, is_equality = (int)mirrored(bound->def->variant) == bound->def->variant;
    for (int side = 0; side < 2; side++) {
        const Type *other = types[!side],
                   *common = types[side]->kind == TYPE_STRING ? compared_with_string(other, ansi) : NULL;
        if (types[side]->kind == TYPE_BOOLEAN && type_is_numeric(other) && is_equality && !ansi) common = other;
        if (common) types[0] = types[1] = common;
    }
    coerce_decimal_operands(arena, args, types);
    if (types[0]->kind == TYPE_DECIMAL && types[1]->kind == TYPE_DECIMAL)
        types[0] = types[1] = coerce_common_type(arena, types[0], types[1], &bound->settings);
    FS_TRY(coerce_operands(arena, bound, accepts_any, "any", err));
    return check_orderable(arena, bound->def->name, types[0], err);
}

/* The variant is the outcome by which a later argument wins. */
static FS_ALWAYS_INLINE void extreme_integers_loop(Layout layout, const Call *call) {
    void *restrict best = memcpy(call->result->values, call->args[0]->values, call->row_count * layout_width(layout));
    bool wants_greater = is_wanted(call_variant(call), 1);
    for (uint32_t index = 1; index < call->arg_count; index++) {
        const void *values = call->args[index]->values;
        for (size_t row = 0, count = call->row_count; row < count; row++) {
            int64_t held = integer_load(layout, best, row), value = integer_load(layout, values, row);
            integer_store(layout, best, row, (value > held) == wants_greater ? value : held);
        }
    }
}

FS_KERNEL(void, extreme_integers, (const Call *call), (call)) {
    if (call->result->type->layout == LAYOUT_INT32)
        extreme_integers_loop(LAYOUT_INT32, call);
    else
        extreme_integers_loop(LAYOUT_INT64, call);
}

static FsStatus extreme_kernel(const Call *call, FsError *err) {
    bool is_plain = call->result->type->layout == LAYOUT_INT32 || call->result->type->layout == LAYOUT_INT64;
    for (uint32_t index = 0; index < call->arg_count; index++)
        is_plain &= call->args[index]->encoding == ENCODING_FLAT && !call->args[index]->validity;
    if (is_plain) {
        extreme_integers(call);
        return FS_OK;
    }
    VectorPiece *pieces = arena_new_array(call->arena, VectorPiece, call->arg_count);
    uint32_t *winners = arena_new_array(call->arena, uint32_t, call->row_count);
    for (uint32_t index = 1; index < call->arg_count; index++) {
        const Vector *arg = call->args[index];
        for (uint32_t row = 0; row < call->row_count; row++) {
            const Vector *best = call->args[winners[row]];
            if (!vector_is_null(arg, row) &&
                (vector_is_null(best, row) || is_wanted(call_variant(call), value_compare(arg, row, best, row))))
                winners[row] = index;
        }
    }
    for (uint32_t index = 0; index < call->arg_count; index++) {
        uint32_t *rows = arena_array(call->arena, uint32_t, call->row_count), count = 0;
        for (uint32_t row = 0; row < call->row_count; row++) {
            rows[count] = row;
            count += winners[row] == index;
        }
        pieces[index] = (VectorPiece){vector_take(call->arena, call->args[index], rows, count), rows};
    }
    const Vector *result;
    FS_TRY(vector_assemble(call->arena, call->result->type, call->row_count, pieces, call->arg_count, &result, err));
    *call->result = *result;
    return FS_OK;
}

static FsStatus bind_extreme(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *common = &type_null;
    for (uint32_t i = 0; common && i < bound->arg_count; i++)
        common = coerce_common_type_without_strings(arena, common, args[i].type, &bound->settings);
    if (!common) return fail_different_types(arena, bound->def->name, bound->arg_types, bound->arg_count, err);
    for (uint32_t i = 0; i < bound->arg_count; i++) {
        bound->arg_types[i] = common;
        if (!args[i].nullable && !cast_may_give_null(args[i].type, common, bound->mode)) bound->flags |= FN_NEVER_NULL;
    }
    bound->result_type = common;
    return check_orderable(arena, bound->def->name, common, err);
}

#define PLAIN (FN_CHEAP | FN_TAKES_CONSTANTS | FN_NEVER_FAILS)
#define NULL_SAFE (FN_SEES_NULLS | FN_TAKES_CONSTANTS | FN_NEVER_FAILS | FN_NEVER_NULL)

/* clang-format off */
const FunctionDef comparison_functions[] = {
    {"=", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = EQUAL,
     .display = "($1 = $2)", .summary = "Equal."},
    {"==", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = EQUAL,
     .display = "($1 = $2)", .summary = "The same as `=`."},
    {"!=", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = LESS | GREATER,
     .display = "(NOT ($1 = $2))", .summary = "Not equal."},
    {"<>", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = LESS | GREATER,
     .display = "(NOT ($1 = $2))", .summary = "The same as `!=`."},
    {"<", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = LESS,
     .display = "($1 < $2)", .summary = "Less."},
    {"<=", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = LESS | EQUAL,
     .display = "($1 <= $2)", .summary = "Less or equal."},
    {">", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = GREATER,
     .display = "($1 > $2)", .summary = "Greater."},
    {">=", "any, any -> boolean", PLAIN, .kernel = compare_kernel, .bind = bind_comparison, .variant = GREATER | EQUAL,
     .display = "($1 >= $2)", .summary = "Greater or equal."},
    {"<=>", "any, any -> boolean", NULL_SAFE, .kernel = null_safe_equal_kernel, .bind = bind_comparison,
     .variant = EQUAL, .display = "($1 <=> $2)", .summary = "Equal, where null equals null."},
    {"equal_null", "any, any -> boolean", NULL_SAFE, .kernel = null_safe_equal_kernel, .bind = bind_comparison,
     .variant = EQUAL, .summary = "The same as `<=>`."},
    {"greatest", "any, any... -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = extreme_kernel, .bind = bind_extreme,
     .variant = GREATER, .summary = "The greatest argument that is not null."},
    {"least", "any, any... -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = extreme_kernel, .bind = bind_extreme,
     .variant = LESS, .summary = "The least argument that is not null."},
    {0},
};
/* clang-format on */
