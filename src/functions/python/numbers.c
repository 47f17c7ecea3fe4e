/* Python's arithmetic, its local times, and look-ups in its constant collections. */
#include <math.h>

#include "data/elements.h"
#include "data/key_table.h"
#include "data/move.h"
#include "functions/python/python.h"

static FsStatus within_kernel(const Call *call, FsError *err) {
    int64_t low = long_at(call, 1, 0), high = long_at(call, 2, 0);
    Bounds bounds = vector_bounds(call->args[0]);
    if (bounds.known && bounds.min >= low && bounds.max <= high) {
        *call->result = *call->args[0];
        call->result->bounds = bounds;
        return FS_OK;
    }
    for (uint32_t row = 0; row < call->row_count; row++) {
        int64_t value = arg_integer(call, 0, row);
        FS_TRY(value >= low && value <= high ? put_integer(call, row, value) : put_null(call, row));
    }
    return FS_OK;
}

enum { QUOTIENT, REMAINDER };

static FS_ALWAYS_INLINE FsStatus divide_integers_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t a = long_at(call, 0, row), b = long_at(call, 1, row);
    if (b == 0 || (b == -1 && a == INT64_MIN)) return put_null(call, row);
    int64_t remainder = a % b, rounds_down = remainder != 0 && (remainder ^ b) < 0;
    return put_long(call, row, call_variant(call) == QUOTIENT ? a / b - rounds_down : remainder + rounds_down * b);
}
ROW_KERNEL(divide_integers_kernel, divide_integers_rule)

static FsStatus divide_doubles_rule(const Call *call, uint32_t row, FsError *err) {
    double a = double_at(call, 0, row), b = double_at(call, 1, row), remainder = fmod(a, b),
           quotient = (a - remainder) / b;
    if (!isfinite(quotient) || !isfinite(b)) return put_null(call, row);
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
        remainder += b;
        quotient--;
    }
    if (call_variant(call) == REMAINDER) return put_double(call, row, copysign(remainder, b));
    double whole = floor(quotient);
    return put_double(call, row, quotient == 0 ? copysign(0, a / b) : whole + (quotient - whole > 0.5));
}

static FS_ALWAYS_INLINE FsStatus ordered_rule(const Call *call, uint32_t row, FsError *err) {
    double value = arg_double(call, 0, row);
    return isnan(value) ? put_null(call, row) : put_double(call, row, value);
}
ROW_KERNEL(ordered_kernel, ordered_rule)

static FS_ALWAYS_INLINE FsStatus whole_rule(const Call *call, uint32_t row, FsError *err) {
    double value = arg_double(call, 0, row);
    return fabs(value) < 0x1p63 ? put_long(call, row, (int64_t)value) : put_null(call, row);
}
ROW_KERNEL(whole_kernel, whole_rule)

/* Python rounds the exact value. Where the scaled one looks like a tie, the error of the product tells. */
static FS_ALWAYS_INLINE FsStatus round_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t places = long_at(call, 1, row);
    if (places < 0 || places > DECIMAL_MAX_INT64_PRECISION) return put_null(call, row);
    double value = double_at(call, 0, row), scale = (double)(int64_t)powers_of_ten[places];
    double scaled = value * scale, rounded = rint(scaled);
    if (!(fabs(scaled) < 0x1p51)) return put_null(call, row);
    if (FS_UNLIKELY(fabs(scaled - rounded) == 0.5)) {
        double error = fma(value, scale, -scaled);
        if (error != 0) rounded = error > 0 ? ceil(scaled) : floor(scaled);
    }
    return put_double(call, row, rounded / scale);
}
ROW_KERNEL(round_kernel, round_rule)

typedef struct MathFunction {
    const char *name;
    double (*unary)(double), (*binary)(double, double);
} MathFunction;

static FsStatus bind_math(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    static const MathFunction functions[] = {{"acos", acos},       {"asin", asin},         {"atan", atan},
                                             {"ceil", ceil},       {"cos", cos},           {"cosh", cosh},
                                             {"exp", exp},         {"expm1", expm1},       {"floor", floor},
                                             {"log", log},         {"log10", log10},       {"log1p", log1p},
                                             {"log2", log2},       {"sin", sin},           {"sinh", sinh},
                                             {"sqrt", sqrt},       {"tan", tan},           {"tanh", tanh},
                                             {"trunc", trunc},     {"atan2", NULL, atan2}, {"copysign", NULL, copysign},
                                             {"fmod", NULL, fmod}, {"pow", NULL, pow}};
    Bytes name = {0};
    if (constant_text(&args[0], &name))
        for (const MathFunction *function = functions; function < functions + FS_COUNT_OF(functions); function++)
            if (bytes_equal(name, bytes_of(function->name)) && bound->arg_count == (function->unary ? 2 : 3))
                bound->data = function;
    return bound->data ? FS_OK : fs_unsupported(err, "The function `math.%.*s`", (int)name.size, name.data);
}

/* Python calls the same library, and has rules of its own for what is not finite. */
static FsStatus math_rule(const Call *call, uint32_t row, FsError *err) {
    const MathFunction *function = call->function->data;
    double a = double_at(call, 1, row), b = function->binary ? double_at(call, 2, row) : 0;
    double result = function->binary ? function->binary(a, b) : function->unary(a);
    return isfinite(a) && isfinite(b) && isfinite(result) ? put_double(call, row, result) : put_null(call, row);
}

static FsStatus sum_integers_rule(const Call *call, uint32_t row, FsError *err) {
    const Vector *elements = call->args[0]->children[0];
    Span span = span_at(call->args[0], row);
    Int128 sum = 0;
    for (uint32_t i = 0; i < span.length; i++) sum += ((const int64_t *)elements->values)[span.offset + i];
    return layout_holds(LAYOUT_INT64, sum) ? put_long(call, row, (int64_t)sum) : put_null(call, row);
}

/* From 3.12 on, Python carries the rounding errors along, as Neumaier proposed. */
static FsStatus sum_doubles_rule(const Call *call, uint32_t row, FsError *err) {
    Span span = span_at(call->args[0], stored_row(call, 0, row));
    const double *values = (const double *)call->args[0]->children[0]->values + span.offset;
    double sum = 0, lost = 0;
    for (uint32_t i = 0; i < span.length; i++) {
        double next = sum + values[i];
        lost += fabs(sum) >= fabs(values[i]) ? sum - next + values[i] : values[i] - next + sum;
        sum = next;
    }
    if (arg_bool(call, 1, stored_row(call, 1, row))) sum += lost;
    return isfinite(sum) ? put_double(call, row, sum) : put_null(call, row);
}

static FsStatus bind_zone(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Bytes name = {""};
    constant_text(&args[1], &name);
    return time_zone_find(name, &bound->settings.zone, err);
}

/* A time that a change of offset skips or repeats needs its `fold`, which a column does not keep. */
static FsStatus instant_rule(const Call *call, uint32_t row, FsError *err) {
    ZoneCursor *cursor = call_cursor(call, &type_timestamp);
    int64_t wall = long_at(call, 0, row);
    if (wall < INT64_MIN / 2 || wall > INT64_MAX / 2) return put_null(call, row);
    int64_t instant = wall - zone_period_of_wall_clock(cursor, wall)->offset_micros;
    ZonePeriod period = *zone_period_of_instant(cursor, instant);
    bool is_repeated = period.last < instant + 2 * MICROS_PER_DAY &&
                       wall - time_zone_at_instant(cursor->zone, period.last + 1).offset_micros > period.last;
    return is_repeated || instant + period.offset_micros != wall ? put_null(call, row) : put_long(call, row, instant);
}

/* The constant array is the second argument. */
static const Vector *collection_of(const Call *call, Arena *arena) {
    Span span = span_at(call->args[1], 0);
    return vector_slice(arena, call->args[1]->children[0], span.offset, span.length);
}

static FsStatus bind_collection(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (args[1].type->kind != TYPE_ARRAY) return fs_unsupported(err, "A collection that is null");
    const Type *element = args[1].type->fields[0].type;
    if (bound->result_type == &type_long)
        bound->arg_types[0] = element;
    else
        bound->result_type = element;
    return FS_OK;
}

static FsStatus position_kernel(const Call *call, FsError *err) {
    if (!*call->state) {
        const Vector *keys = collection_of(call, call->arena);
        KeyTable *table = key_table_new(call->state_arena, &keys->type, 1);
        FS_TRY(key_table_insert(table, call->arena, &keys, NULL, keys->length,
                                arena_array(call->arena, uint32_t, keys->length), err));
        *call->state = table;
    }
    const KeyTable *table = *call->state;
    uint32_t *positions = arena_array(call->arena, uint32_t, call->row_count);
    key_table_find(table, call->arena, call->args, call->row_count, positions);
    for (uint32_t row = 0; row < call->row_count; row++) put_long(call, row, (int32_t)positions[row]);
    return FS_OK;
}

static FsStatus pick_kernel(const Call *call, FsError *err) {
    const Vector *values = collection_of(call, call->arena);
    uint32_t *codes = arena_array(call->arena, uint32_t, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        if ((uint64_t)long_at(call, 0, row) >= values->length)
            return fs_fail(err, "INVALID_ARRAY_INDEX", "The position is outside the collection.");
        codes[row] = (uint32_t)long_at(call, 0, row);
    }
    *call->result = *vector_dictionary(call->arena, values, codes, call->row_count);
    return FS_OK;
}

#define INTEGERS "exact bigint, exact bigint -> bigint", PYTHON_STEP, .kernel = divide_integers_kernel
#define DOUBLES "double, double -> double", PYTHON_STEP, .rule = divide_doubles_rule

/* clang-format off */
const FunctionDef python_number_functions[] = {
    {"py:within", "exact bigint|date|timestamp, const bigint, const bigint -> $1", PYTHON_STEP, .kernel = within_kernel},
    {"py:floor_divide", INTEGERS, .variant = QUOTIENT},
    {"py:floor_divide", DOUBLES, .variant = QUOTIENT},
    {"py:modulo", INTEGERS, .variant = REMAINDER},
    {"py:modulo", DOUBLES, .variant = REMAINDER},
    {"py:ordered", "double -> double", PYTHON_STEP, .kernel = ordered_kernel},
    {"py:whole", "double -> bigint", PYTHON_STEP, .kernel = whole_kernel},
    {"py:round", "double, bigint -> double", PYTHON_STEP, .kernel = round_kernel},
    {"py:math", "const string, double, [double] -> double", PYTHON_STEP, .rule = math_rule, .bind = bind_math},
    {"py:sum", "array<bigint> -> bigint", PYTHON_STEP, .rule = sum_integers_rule},
    {"py:sum", "array<double>, boolean -> double", PYTHON_STEP, .rule = sum_doubles_rule},
    {"py:instant", "timestamp, const string -> timestamp", PYTHON_STEP, .rule = instant_rule, .bind = bind_zone},
    /* From 0, or -1, among elements that all differ. */
    {"py:position", "any, const array -> bigint", PYTHON_STEP, .kernel = position_kernel, .bind = bind_collection},
    {"py:pick", "bigint, const array -> ?", PYTHON_STEP & ~FN_NEVER_FAILS, .kernel = pick_kernel, .bind = bind_collection},
    {0},
};
/* clang-format on */
