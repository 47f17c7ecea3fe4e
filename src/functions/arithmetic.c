/* The arithmetic operators on integers and floats, and the rules that choose an operator's types. */
#include <math.h>

#include "functions/families.h"
#include "functions/operators.h"

static FS_ALWAYS_INLINE void integer_loop(Operator op, Layout layout, const Call *call) {
    const void *left = call->args[0]->values, *right = call->args[1]->values;
    void *restrict out = call->result->values;
    for (size_t row = 0, count = call->row_count; row < count; row++) {
        uint64_t a = (uint64_t)integer_load(layout, left, row), b = (uint64_t)integer_load(layout, right, row);
        integer_store(layout, out, row, (int64_t)(op == OP_ADD ? a + b : op == OP_SUBTRACT ? a - b : a * b));
    }
}

static FS_ALWAYS_INLINE void integer_loop_by_layout(Operator op, const Call *call) {
    switch (call->result->type->layout) {
    case LAYOUT_INT8: integer_loop(op, LAYOUT_INT8, call); break;
    case LAYOUT_INT16: integer_loop(op, LAYOUT_INT16, call); break;
    case LAYOUT_INT32: integer_loop(op, LAYOUT_INT32, call); break;
    default: integer_loop(op, LAYOUT_INT64, call); break;
    }
}

FS_KERNEL(void, wrap_integers, (Operator op, const Call *call), (op, call)) {
    switch (op) {
    case OP_ADD: integer_loop_by_layout(OP_ADD, call); break;
    case OP_SUBTRACT: integer_loop_by_layout(OP_SUBTRACT, call); break;
    default: integer_loop_by_layout(OP_MULTIPLY, call); break;
    }
}

static Int128 exact_result(Operator op, Int128 a, Int128 b) {
    return op == OP_ADD ? a + b : op == OP_SUBTRACT ? a - b : a * b;
}

/* Known only if no operands within the bounds overflow. The extremes lie at the corners. */
static Bounds result_bounds(Operator op, Layout layout, Bounds a, Bounds b) {
    Bounds bounds = {a.known && b.known, INT64_MAX, INT64_MIN};
    for (int corner = 0; bounds.known && corner < 4; corner++) {
        Int128 value = exact_result(op, corner & 1 ? a.min : a.max, corner & 2 ? b.min : b.max);
        bounds = (Bounds){layout_holds(layout, value), FS_MIN(bounds.min, (int64_t)value),
                          FS_MAX(bounds.max, (int64_t)value)};
    }
    return bounds;
}

static FsStatus wrap(Operator op, const Call *call) {
    call->result->bounds = result_bounds(op, call->result->type->layout, call->args[0]->bounds, call->args[1]->bounds);
    wrap_integers(op, call);
    return FS_OK;
}

FsStatus wrapping_add(const Call *call, FsError *err) { return wrap(OP_ADD, call); }
FsStatus wrapping_subtract(const Call *call, FsError *err) { return wrap(OP_SUBTRACT, call); }
FsStatus wrapping_multiply(const Call *call, FsError *err) { return wrap(OP_MULTIPLY, call); }

static FsStatus checked_rule(const Call *call, uint32_t row, FsError *err) {
    Operator op = call_variant(call);
    const Type *type = call->result->type;
    Int128 value = exact_result(op, arg_integer(call, 0, row), arg_integer(call, 1, row));
    if (layout_holds(type->layout, value)) return put_integer(call, row, value);
    static const char *const try_forms[] = {"try_add", "try_subtract", "try_multiply"};
    const char *condition = type_is_ansi_interval(type)   ? "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION"
                            : type->layout < LAYOUT_INT32 ? "BINARY_ARITHMETIC_OVERFLOW"
                                                          : "ARITHMETIC_OVERFLOW";
    return fail_unless_try(call, row, err, condition, "%s %c %s caused overflow. Use `%s` to get NULL instead.",
                           arg_as_sql(call, 0, row), "+-*"[op], arg_as_sql(call, 1, row), try_forms[op]);
}

/* The operands' bounds nearly always prove that nothing overflows, so the loop itself checks nothing. */
static FsStatus checked_kernel(const Call *call, FsError *err) {
    Operator op = call_variant(call);
    call->result->bounds =
        result_bounds(op, call->result->type->layout, vector_bounds(call->args[0]), vector_bounds(call->args[1]));
    if (!call->result->bounds.known) return each_row(call, checked_rule, err);
    wrap_integers(op, call);
    return FS_OK;
}

/* A float result computed in doubles and rounded once more is the same as one computed in floats. */
static FS_ALWAYS_INLINE void floating_loop(Operator op, Layout layout, const Call *call) {
    const void *left = call->args[0]->values, *right = call->args[1]->values;
    void *restrict out = call->result->values;
    for (size_t row = 0, count = call->row_count; row < count; row++) {
        double a = floating_load(layout, left, row), b = floating_load(layout, right, row);
        double value = op == OP_ADD ? a + b : op == OP_SUBTRACT ? a - b : a * b;
        if (layout == LAYOUT_FLOAT)
            ((float *)out)[row] = (float)value;
        else
            ((double *)out)[row] = value;
    }
}

static FS_ALWAYS_INLINE void floating_loop_by_operator(Layout layout, const Call *call) {
    switch (call_variant(call)) {
    case OP_ADD: floating_loop(OP_ADD, layout, call); break;
    case OP_SUBTRACT: floating_loop(OP_SUBTRACT, layout, call); break;
    default: floating_loop(OP_MULTIPLY, layout, call); break;
    }
}

FS_KERNEL(FsStatus, floating_kernel, (const Call *call, FsError *err), (call, err)) {
    if (call->result->type->layout == LAYOUT_FLOAT)
        floating_loop_by_operator(LAYOUT_FLOAT, call);
    else
        floating_loop_by_operator(LAYOUT_DOUBLE, call);
    return FS_OK;
}

FsStatus fail_zero_divisor(const Call *call, uint32_t row, FsError *err) {
    if (call_variant(call) >= OP_REMAINDER)
        return fail_if_ansi(call, row, err, "REMAINDER_BY_ZERO",
                            "Remainder by zero. Use `try_mod` to get NULL instead.");
    return fail_if_ansi(call, row, err, "DIVIDE_BY_ZERO", "Division by zero. Use `try_divide` to get NULL instead.");
}

FS_KERNEL(FsStatus, divide_kernel, (const Call *call, FsError *err), (call, err)) {
    const double *left = call->args[0]->values, *right = call->args[1]->values;
    double *restrict out = call->result->values;
    int64_t zero_count = 0;
    for (size_t row = 0, count = call->row_count; row < count; row++) {
        out[row] = left[row] / right[row];
        zero_count += right[row] == 0 ? 1 : 0;
    }
    for (uint32_t row = 0; zero_count > 0 && row < call->row_count; row++)
        if (right[row] == 0) FS_TRY(fail_zero_divisor(call, row, err));
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus integer_division_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t a = arg_integer(call, 0, row), b = arg_integer(call, 1, row);
    if (b == 0) return fail_zero_divisor(call, row, err);
    if (call_variant(call) == OP_DIV)
        return b == -1 ? put_checked_integer(call, row, -(Int128)a, err) : put_long(call, row, a / b);
    int64_t remainder = b == -1 ? 0 : a % b;
    if (call_variant(call) == OP_PMOD && remainder < 0) {
        /* Java's (r + n) % n, where the sum wraps in an int or a long. */
        int64_t sum = (int64_t)((uint64_t)remainder + (uint64_t)b);
        remainder = (call->result->type->layout == LAYOUT_INT32 ? (int32_t)sum : sum) % b;
    }
    return put_integer(call, row, remainder);
}

/* Doubles divide ints exactly, and in vectors. False unless all operands fit an int, and the divisors are positive. */
static FS_ALWAYS_INLINE bool divide_small_loop(Layout layout, const Call *call) {
    const void *left = call->args[0]->values, *right = call->args[1]->values;
    void *restrict out = call->result->values;
    int32_t wants_quotient = -(call_variant(call) == OP_DIV), wants_positive = -(call_variant(call) == OP_PMOD),
            misfits = 0;
    for (size_t row = 0, count = call->row_count; row < count; row++) {
        int64_t wide_a = integer_load(layout, left, row), wide_b = integer_load(layout, right, row);
        int32_t a = (int32_t)wide_a, b = FS_MAX((int32_t)wide_b, 1);
        misfits |= (a != wide_a) | (b != wide_b);
        int32_t quotient = (int32_t)((double)a / b), remainder = a - quotient * b;
        remainder += b & wants_positive & remainder >> 31;
        integer_store(layout, out, row, (quotient & wants_quotient) | (remainder & ~wants_quotient));
    }
    return !misfits;
}

FS_KERNEL(FsStatus, integer_division_kernel, (const Call *call, FsError *err), (call, err)) {
    Layout layout = call->result->type->layout;
    bool is_uniform = arg_type(call, 0)->layout == layout && arg_type(call, 1)->layout == layout;
    if (is_uniform && layout == LAYOUT_INT32 && divide_small_loop(LAYOUT_INT32, call)) return FS_OK;
    if (is_uniform && layout == LAYOUT_INT64 && divide_small_loop(LAYOUT_INT64, call)) return FS_OK;
    return each_row(call, integer_division_rule, err);
}

static FsStatus floating_remainder_rule(const Call *call, uint32_t row, FsError *err) {
    double b = arg_floating(call, 1, row), remainder = fmod(arg_floating(call, 0, row), b);
    if (b == 0) return fail_zero_divisor(call, row, err);
    if (call_variant(call) == OP_PMOD && remainder < 0)
        remainder = fmod(call->result->type->layout == LAYOUT_FLOAT ? (float)(remainder + b) : remainder + b, b);
    return put_floating(call, row, remainder);
}

static bool can_add(const Type *type) { return type_is_numeric(type) || type_is_interval(type); }
static bool can_divide(const Type *type) { return type->kind == TYPE_DOUBLE || type->kind == TYPE_DECIMAL; }
static bool can_div(const Type *type) {
    return type->kind == TYPE_LONG || type->kind == TYPE_DECIMAL || type_is_ansi_interval(type);
}

void promote_string_operands(const Type **types, bool ansi) {
    for (int side = 0; side < 2; side++) {
        if (types[side]->kind != TYPE_STRING) continue;
        const Type *common = ansi ? coerce_ansi_string(types[!side]) : NULL;
        if (common) types[0] = types[1] = common;
        if (!ansi) types[side] = &type_double;
    }
}

static bool is_number_or_null(const Type *type) { return type_is_numeric(type) || type->kind == TYPE_NULL; }
static bool both_are(const Type **types, TypeKind kind) { return types[0]->kind == kind && types[1]->kind == kind; }

static FsStatus coerce_arithmetic(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Operator op = bound->def->variant;
    const Type **types = bound->arg_types;
    promote_string_operands(types, bound->settings.ansi);
    if (both_are(types, TYPE_NULL)) types[0] = op == OP_DIV ? &type_long : &type_double;
    coerce_decimal_operands(arena, args, types);
    if (both_are(types, TYPE_DECIMAL)) return FS_OK;
    for (int side = 0; op == OP_DIV && side < 2; side++)
        if (type_is_integral(types[side])) types[side] = &type_long;
    if (op == OP_DIVIDE && is_number_or_null(types[0]) && is_number_or_null(types[1]) && types[0]->kind != TYPE_DECIMAL)
        types[0] = types[1] = &type_double;
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT: return coerce_operands(arena, bound, can_add, "NUMERIC\" or \"INTERVAL", err);
    case OP_DIVIDE: return coerce_operands(arena, bound, can_divide, "DOUBLE\" or \"DECIMAL", err);
    case OP_DIV: return coerce_operands(arena, bound, can_div, "BIGINT\", \"DECIMAL\" or \"INTERVAL", err);
    default: return coerce_operands(arena, bound, type_is_numeric, "NUMERIC", err);
    }
}

static FsStatus bind_operator(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    static Kernel *const wrapping[] = {wrapping_add, wrapping_subtract, wrapping_multiply};
    if (bound->mode == CAST_TRY && (args[0].type->kind == TYPE_STRING || args[1].type->kind == TYPE_STRING))
        bound->flags |= FN_TRIES_CASTS;
    FS_TRY(time_operator_bind(arena, bound, err));
    if (bound->kernel || bound->rule) return FS_OK;
    FS_TRY(coerce_arithmetic(arena, args, bound, err));

    Operator op = bound->def->variant;
    const Type *type = bound->arg_types[0];
    bool can_fail = bound->mode == CAST_ANSI || (bound->mode == CAST_LEGACY && op < OP_DIV && type_is_interval(type));
    bound->result_type = op == OP_DIV ? &type_long : type;
    if (type->kind == TYPE_DECIMAL) {
        decimal_operator_bind(arena, bound);
    } else if (op > OP_DIVIDE) {
        bound->kernel = type_is_floating(type) ? NULL : integer_division_kernel;
        bound->rule = floating_remainder_rule;
    } else if (type_is_floating(type)) {
        bound->kernel = op == OP_DIVIDE ? divide_kernel : floating_kernel;
        bound->flags |= FN_CHEAP;
        can_fail &= op == OP_DIVIDE;
    } else {
        bound->kernel = can_fail || bound->mode == CAST_TRY ? checked_kernel : wrapping[op];
        bound->flags |= FN_CHEAP;
    }
    if (!can_fail) bound->flags |= FN_NEVER_FAILS;
    return FS_OK;
}

typedef enum SignChange { NEGATE, MAKE_POSITIVE } SignChange;

static FS_ALWAYS_INLINE FsStatus floating_sign_rule(const Call *call, uint32_t row, FsError *err) {
    double value = arg_floating(call, 0, row);
    return put_floating(call, row, call_variant(call) == NEGATE ? -value : fabs(value));
}
ROW_KERNEL(floating_sign_kernel, floating_sign_rule)

static FsStatus integer_sign_rule(const Call *call, uint32_t row, FsError *err) {
    Int128 value = arg_integer(call, 0, row);
    if (call_variant(call) == NEGATE || value < 0) value = -value;
    const Type *type = call->result->type;
    if (layout_holds(type->layout, value)) return put_integer(call, row, value);
    if (!type_is_ansi_interval(type)) return put_checked_integer(call, row, value, err);
    return fs_fail(err, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "%s cannot be negated.",
                   arg_as_sql(call, 0, row));
}

static FsStatus decimal_sign_rule(const Call *call, uint32_t row, FsError *err) {
    Int128 value = arg_decimal(call, 0, row).unscaled;
    if (call_variant(call) == NEGATE || value < 0) value = decimal_round_as_scala(-value);
    if (decimal_fits(value, call->result->type->precision)) return put_integer(call, row, value);
    return fs_fail(err, "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", "%s cannot be negated.",
                   arg_as_sql(call, 0, row));
}

static FsStatus bind_sign_change(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *type = bound->result_type;
    bound->rule = type->kind == TYPE_CALENDAR_INTERVAL ? negate_calendar_interval
                  : type->kind == TYPE_DECIMAL         ? decimal_sign_rule
                                                       : integer_sign_rule;
    if (type_is_floating(type)) bound->kernel = floating_sign_kernel;
    if (type_is_floating(type) || (type_is_integral(type) && !bound->settings.ansi) ||
        (type->kind == TYPE_DECIMAL && type->layout == LAYOUT_INT64))
        bound->flags |= FN_NEVER_FAILS;
    return FS_OK;
}

static FsStatus sign_rule(const Call *call, uint32_t row, FsError *err) {
    double value =
        arg_type(call, 0)->kind == TYPE_DOUBLE ? arg_double(call, 0, row) : (double)arg_integer(call, 0, row);
    return put_double(call, row, value > 0 ? 1 : value < 0 ? -1 : value);
}

/* clang-format off */
const FunctionDef arithmetic_functions[] = {
    {"+", "any, any -> ?", .bind = bind_operator, .variant = OP_ADD, .display = "($1 + $2)", .summary = "Adds."},
    {"-", "any, any -> ?", .bind = bind_operator, .variant = OP_SUBTRACT, .display = "($1 - $2)",
     .summary = "Subtracts."},
    {"-", "numeric|day_time|year_month|interval -> $1", .bind = bind_sign_change, .variant = NEGATE,
     .display = "(- $1)", .summary = "Negates."},
    {"*", "any, any -> ?", .bind = bind_operator, .variant = OP_MULTIPLY, .display = "($1 * $2)",
     .summary = "Multiplies."},
    {"/", "any, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_operator, .variant = OP_DIVIDE, .display = "($1 / $2)",
     .summary = "Divides, in doubles or decimals."},
    {"div", "any, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_operator, .variant = OP_DIV, .display = "($1 div $2)",
     .summary = "Divides and drops the fraction."},
    {"%", "any, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_operator, .variant = OP_REMAINDER, .display = "($1 % $2)",
     .summary = "The remainder, with the sign of the dividend."},
    {"mod", "any, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_operator, .variant = OP_REMAINDER,
     .summary = "The same as `%`."},
    {"pmod", "any, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_operator, .variant = OP_PMOD,
     .summary = "The remainder, made positive."},
    {"try_add", "any, any -> ?", FN_TRY, .bind = bind_operator, .variant = OP_ADD,
     .summary = "`+`, with null for an error."},
    {"try_subtract", "any, any -> ?", FN_TRY, .bind = bind_operator, .variant = OP_SUBTRACT,
     .summary = "`-`, with null for an error."},
    {"try_multiply", "any, any -> ?", FN_TRY, .bind = bind_operator, .variant = OP_MULTIPLY,
     .summary = "`*`, with null for an error."},
    {"try_divide", "any, any -> ?", FN_TRY, .bind = bind_operator, .variant = OP_DIVIDE,
     .summary = "`/`, with null for an error."},
    {"try_mod", "any, any -> ?", FN_TRY, .bind = bind_operator, .variant = OP_REMAINDER,
     .summary = "`%`, with null for an error."},
    {"negative", "numeric|day_time|year_month|interval -> $1", .bind = bind_sign_change, .variant = NEGATE,
     .summary = "Negates."},
    {"positive", "numeric|day_time|year_month|interval -> $1", FN_CHEAP | FN_NEVER_FAILS, .kernel = pass_through,
     .display = "(+ $1)", .summary = "The value itself."},
    {"abs", "numeric|day_time|year_month -> $1", .bind = bind_sign_change, .variant = MAKE_POSITIVE,
     .summary = "The absolute value."},
    {"sign", "double|day_time|year_month -> double", FN_NEVER_FAILS | FN_ALWAYS_NULLABLE, .rule = sign_rule,
     .summary = "-1.0, 0.0 or 1.0."},
    {"signum", "double|day_time|year_month -> double", FN_NEVER_FAILS | FN_ALWAYS_NULLABLE, .rule = sign_rule,
     .display = "SIGNUM($1)", .summary = "The same as `sign`."},
    {0},
};
/* clang-format on */
