/* Integers as bits and digits. */
#include "functions/families.h"
#include "functions/operators.h"

typedef enum BitOperator { AND, OR, XOR } BitOperator;
typedef enum Shift { LEFT, RIGHT, RIGHT_UNSIGNED } Shift;

/* Works on bytes, whatever the width of the integers. */
FS_KERNEL(FsStatus, bitwise_kernel, (const Call *call, FsError *err), (call, err)) {
    const uint8_t *left = call->args[0]->values, *right = call->args[1]->values;
    uint8_t *restrict out = call->result->values;
    uint8_t keeps_common = call_variant(call) == XOR ? 0 : 0xFF, keeps_differing = call_variant(call) == AND ? 0 : 0xFF;
    for (size_t i = 0, size = call->row_count * layout_width(call->result->type->layout); i < size; i++)
        out[i] = (left[i] & right[i] & keeps_common) | ((left[i] ^ right[i]) & keeps_differing);
    return FS_OK;
}

FS_KERNEL(FsStatus, complement_kernel, (const Call *call, FsError *err), (call, err)) {
    const uint8_t *in = call->args[0]->values;
    uint8_t *restrict out = call->result->values;
    for (size_t i = 0, size = call->row_count * layout_width(call->result->type->layout); i < size; i++)
        out[i] = (uint8_t)~in[i];
    return FS_OK;
}

static FsStatus bind_bitwise(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type **types = bound->arg_types;
    promote_string_operands(types, bound->settings.ansi);
    if (types[0]->kind == TYPE_NULL && types[1]->kind == TYPE_NULL) types[0] = &type_int;
    FS_TRY(coerce_operands(arena, bound, type_is_integral, "INTEGRAL", err));
    bound->result_type = types[0];
    return FS_OK;
}

static FS_ALWAYS_INLINE void shift_loop(Shift shift, Layout layout, const Call *call) {
    const void *values = call->args[0]->values;
    const int32_t *distances = call->args[1]->values;
    void *restrict out = call->result->values;
    for (size_t row = 0, count = call->row_count; row < count; row++) {
        int64_t value = integer_load(layout, values, row);
        uint64_t bits = layout == LAYOUT_INT32 ? (uint32_t)value : (uint64_t)value;
        int distance = distances[row] & (layout == LAYOUT_INT32 ? 31 : 63);
        integer_store(layout, out, row,
                      shift == RIGHT ? value >> distance
                                     : (int64_t)(shift == LEFT ? bits << distance : bits >> distance));
    }
}

static FS_ALWAYS_INLINE void shift_loop_by_direction(Layout layout, const Call *call) {
    switch (call_variant(call)) {
    case LEFT: shift_loop(LEFT, layout, call); break;
    case RIGHT: shift_loop(RIGHT, layout, call); break;
    default: shift_loop(RIGHT_UNSIGNED, layout, call); break;
    }
}

FS_KERNEL(FsStatus, shift_kernel, (const Call *call, FsError *err), (call, err)) {
    if (call->result->type->layout == LAYOUT_INT32)
        shift_loop_by_direction(LAYOUT_INT32, call);
    else
        shift_loop_by_direction(LAYOUT_INT64, call);
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus bit_count_rule(const Call *call, uint32_t row, FsError *err) {
    return put_int(call, row, __builtin_popcountll((uint64_t)arg_integer(call, 0, row)));
}
ROW_KERNEL(bit_count_kernel, bit_count_rule)

static FsStatus bit_get_rule(const Call *call, uint32_t row, FsError *err) {
    int32_t position = arg_int(call, 1, row), size = 8 * (int32_t)layout_width(arg_type(call, 0)->layout);
    if (position >= 0 && position < size) return put_integer(call, row, arg_integer(call, 0, row) >> position & 1);
    error_set(err, "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE",
              "The value of parameter(s) `pos` in `%s` is invalid: expects an integer value in [0, %d), but got %d.",
              call->function->def->name, size, position);
    err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    return FS_FAILED;
}

enum { MIN_BASE = 2, MAX_BASE = 36 };

static FS_ALWAYS_INLINE FsStatus put_digits(const Call *call, uint32_t row, uint64_t value, uint32_t base,
                                            bool with_minus) {
    char text[65], *end = text + sizeof(text), *start = end;
    do {
        *--start = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % base];
        value /= base;
    } while (value > 0);
    if (with_minus) *--start = '-';
    return put_bytes(call, row, (Bytes){start, (size_t)(end - start)});
}

static FsStatus bin_rule(const Call *call, uint32_t row, FsError *err) {
    return put_digits(call, row, (uint64_t)arg_long(call, 0, row), 2, false);
}

static uint32_t digit_value(char character) {
    if (character >= '0' && character <= '9') return (uint32_t)(character - '0');
    character |= 'a' - 'A';
    return character >= 'a' && character <= 'z' ? (uint32_t)(character - 'a' + 10) : MAX_BASE;
}

/* Reads up to the first character that is no digit. False on overflow. */
static bool read_digits(Bytes text, uint32_t base, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < text.size && digit_value(text.data[i]) < base; i++)
        if (__builtin_mul_overflow(*out, base, out) || __builtin_add_overflow(*out, digit_value(text.data[i]), out))
            return false;
    return true;
}

/* The number is unsigned, unless the target base is negative. */
static FsStatus conv_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    int64_t from = arg_int(call, 1, row), to = arg_int(call, 2, row), base = to < 0 ? -to : to;
    while (text.size > 0 && text.data[0] == ' ') text = (Bytes){text.data + 1, text.size - 1};
    if (text.size == 0 || FS_MIN(from, base) < MIN_BASE || FS_MAX(from, base) > MAX_BASE) return put_null(call, row);
    bool has_minus = text.data[0] == '-';
    uint64_t value;
    if (!read_digits((Bytes){text.data + has_minus, text.size - has_minus}, (uint32_t)from, &value)) {
        if (call->function->mode == CAST_ANSI)
            return fs_fail(err, "ARITHMETIC_OVERFLOW",
                           "Overflow in function conv(). If necessary set \"spark.sql.ansi.enabled\" to \"false\" to "
                           "bypass this error.");
        value = UINT64_MAX;
    }
    bool has_top_bit = value >> 63;
    if (to < 0) return put_digits(call, row, has_top_bit ? -value : value, (uint32_t)base, has_minus || has_top_bit);
    return put_digits(call, row, !has_minus ? value : has_top_bit ? UINT64_MAX : -value, (uint32_t)base, false);
}

#define CHEAP (FN_CHEAP | FN_NEVER_FAILS)
#define BITWISE "any, any -> ?", CHEAP, .kernel = bitwise_kernel, .bind = bind_bitwise
#define SHIFT "int|bigint, int -> $1", CHEAP, .kernel = shift_kernel

/* clang-format off */
const FunctionDef bit_functions[] = {
    {"&", BITWISE, .variant = AND, .display = "($1 & $2)", .summary = "Bitwise AND."},
    {"|", BITWISE, .variant = OR, .display = "($1 | $2)", .summary = "Bitwise OR."},
    {"^", BITWISE, .variant = XOR, .display = "($1 ^ $2)", .summary = "Bitwise exclusive OR."},
    {"~", "integral -> $1", CHEAP, .kernel = complement_kernel, .display = "~$1", .summary = "Bitwise NOT."},
    {"<<", SHIFT, .variant = LEFT, .display = "($1 << $2)", .summary = "Shifts bits to the left."},
    {">>", SHIFT, .variant = RIGHT, .display = "($1 >> $2)", .summary = "Shifts bits to the right, keeping the sign."},
    {">>>", SHIFT, .variant = RIGHT_UNSIGNED, .display = "($1 >>> $2)",
     .summary = "Shifts bits to the right, filling in zeros."},
    {"shiftleft", SHIFT, .variant = LEFT, .summary = "The same as `<<`."},
    {"shiftright", SHIFT, .variant = RIGHT, .summary = "The same as `>>`."},
    {"shiftrightunsigned", SHIFT, .variant = RIGHT_UNSIGNED, .summary = "The same as `>>>`."},
    {"bit_count", "exact integral|boolean -> int", CHEAP, .kernel = bit_count_kernel,
     .summary = "The number of bits that are set in the value as a bigint."},
    {"bit_get", "integral, int -> tinyint", .rule = bit_get_rule, .summary = "One bit, counted from the lowest."},
    {"getbit", "integral, int -> tinyint", .rule = bit_get_rule, .summary = "The same as `bit_get`."},
    {"bin", "bigint -> string", FN_NEVER_FAILS, .rule = bin_rule, .summary = "The binary digits."},
    {"conv", "string, int, int -> string", FN_ALWAYS_NULLABLE, .rule = conv_rule,
     .summary = "Rewrites a number from one base to another."},
    {0},
};
/* clang-format on */
