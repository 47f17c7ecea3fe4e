/* AND, OR and XOR over booleans, integers and bitmaps, and the functions that go with bitmaps. */
#include "functions/aggregate.h"
#include "functions/coercion.h"
#include "functions/families.h"

typedef enum BitOperator { AND, OR, XOR } BitOperator;

static FS_ALWAYS_INLINE int64_t apply(BitOperator op, int64_t a, int64_t b) {
    return op == AND ? a & b : op == OR ? a | b : a ^ b;
}

typedef struct Bits {
    int64_t value;
    bool is_set;
} Bits;

static FS_ALWAYS_INLINE void add_bits(BitOperator op, Bits *bits, int64_t value) {
    *bits = (Bits){bits->is_set ? apply(op, bits->value, value) : value, true};
}

static FsStatus bits_update(const AggregateCall *call, FsError *err) {
    const Vector arg = *call->args[0];
    BitOperator op = call->function->def->variant;
    Layout layout = arg.type->layout;
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!arg.validity || bitmap_get(arg.validity, row))
            add_bits(op, (Bits *)call->states + (call->groups ? call->groups[row] : 0),
                     integer_load(layout, arg.values, row));
    return FS_OK;
}

static void bits_combine(const BoundFunction *function, void *state, const void *later) {
    const Bits *other = later;
    if (other->is_set) add_bits(function->def->variant, state, other->value);
}

static FsStatus bits_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    const Bits *bits = state;
    return bits->is_set ? put_integer(call, row, bits->value) : put_null(call, row);
}
FINISH_BY_RULE(bits_finish, bits_result)

static const AggregateOps bits_ops = {sizeof(Bits), false,       bits_update, bits_finish,
                                      bits_update,  bits_finish, bits_combine};

enum { BITMAP_BYTES = 4096, BITMAP_BITS = 8 * BITMAP_BYTES };

/* The state is a pointer, which is NULL until the first row. */
static uint8_t *bitmap_of(const AggregateCall *call, uint32_t row) {
    uint8_t **bitmap = aggregate_state(call, row);
    if (!*bitmap)
        *bitmap = memset(arena_alloc(call->state_arena, BITMAP_BYTES), call->function->def->variant == AND ? 0xFF : 0,
                         BITMAP_BYTES);
    return *bitmap;
}

static FsStatus set_positions(const AggregateCall *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (vector_is_null(call->args[0], row)) continue;
        int64_t position = ((const int64_t *)call->args[0]->values)[row];
        if (position < 0 || position >= BITMAP_BITS)
            return fs_fail(err, "INVALID_BITMAP_POSITION",
                           "The 0-indexed bitmap position %lld is out of bounds. The bitmap has %d bits.",
                           (long long)position, BITMAP_BITS);
        bitmap_of(call, row)[position / 8] |= (uint8_t)(1 << position % 8);
    }
    return FS_OK;
}

static FsStatus add_bitmaps(const AggregateCall *call, FsError *err) {
    BitOperator op = call->function->def->variant;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (vector_is_null(call->args[0], row)) continue;
        Bytes other = vector_bytes_at(call->args[0], row);
        uint8_t *bitmap = bitmap_of(call, row);
        size_t size = FS_MIN(other.size, BITMAP_BYTES);
        for (size_t i = 0; i < size; i++) bitmap[i] = (uint8_t)apply(op, bitmap[i], other.data[i]);
        if (op == AND) memset(bitmap + size, 0, BITMAP_BYTES - size);
    }
    return FS_OK;
}

static FsStatus bitmap_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    const char *bitmap = *(const char *const *)state;
    if (!bitmap)
        bitmap = memset(arena_alloc(call->arena, BITMAP_BYTES), call_variant(call) == AND ? 0xFF : 0, BITMAP_BYTES);
    return put_borrowed(call, row, (Bytes){bitmap, BITMAP_BYTES});
}
FINISH_BY_RULE(bitmap_finish, bitmap_result)

static const AggregateOps construct_ops = {sizeof(uint8_t *), false,       set_positions,
                                           bitmap_finish,     add_bitmaps, bitmap_finish};
static const AggregateOps bitmap_ops = {sizeof(uint8_t *), false,       add_bitmaps,
                                        bitmap_finish,     add_bitmaps, bitmap_finish};

static FsStatus bind_bitmap(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return args[0].type->kind == TYPE_BINARY ? FS_OK : fail_input_type(arena, 0, "BINARY", args[0].type, err);
}

static FsStatus bucket_number_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t value = arg_long(call, 0, row);
    return put_long(call, row, value > 0 ? (value - 1) / BITMAP_BITS + 1 : value / BITMAP_BITS);
}

static FsStatus bit_position_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t value = arg_long(call, 0, row);
    return put_long(call, row, value > 0 ? (value - 1) % BITMAP_BITS : -(value % BITMAP_BITS));
}

static FS_ALWAYS_INLINE FsStatus bitmap_count_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes bitmap = arg_bytes(call, 0, row);
    int64_t count = 0;
    for (size_t i = 0; i < bitmap.size; i++) count += __builtin_popcount((uint8_t)bitmap.data[i]);
    return put_long(call, row, count);
}
ROW_KERNEL(bitmap_count_kernel, bitmap_count_rule)

#define BOOLEANS "boolean -> boolean", FN_ALWAYS_NULLABLE, .is_aggregate = true, .aggregate = &bits_ops
#define INTEGERS "integral -> $1", FN_ALWAYS_NULLABLE, .is_aggregate = true, .aggregate = &bits_ops
#define BITMAPS "any -> binary", FN_NEVER_NULL, .is_aggregate = true, .aggregate = &bitmap_ops, .bind = bind_bitmap

/* clang-format off */
const FunctionDef bit_aggregates[] = {
    {"bool_and", BOOLEANS, .variant = AND, .summary = "Whether all values are true."},
    {"every", BOOLEANS, .variant = AND, .summary = "The same as `bool_and`."},
    {"bool_or", BOOLEANS, .variant = OR, .summary = "Whether any value is true."},
    {"any", BOOLEANS, .variant = OR, .summary = "The same as `bool_or`."},
    {"some", BOOLEANS, .variant = OR, .summary = "The same as `bool_or`."},
    {"bit_and", INTEGERS, .variant = AND, .summary = "The bitwise AND of all values."},
    {"bit_or", INTEGERS, .variant = OR, .summary = "The bitwise OR of all values."},
    {"bit_xor", INTEGERS, .variant = XOR, .summary = "The bitwise exclusive OR of all values."},
    {"bitmap_and_agg", BITMAPS, .variant = AND, .summary = "The intersection of bitmaps."},
    {"bitmap_or_agg", BITMAPS, .variant = OR, .summary = "The union of bitmaps."},
    {"bitmap_construct_agg", "bigint -> binary", FN_NEVER_NULL, .is_aggregate = true, .aggregate = &construct_ops,
     .variant = OR, .summary = "A bitmap with these positions set."},
    {"bitmap_bucket_number", "bigint -> bigint", FN_NEVER_FAILS, .rule = bucket_number_rule,
     .summary = "Which bitmap holds a value."},
    {"bitmap_bit_position", "bigint -> bigint", FN_NEVER_FAILS, .rule = bit_position_rule,
     .summary = "Where in its bitmap a value lies."},
    {"bitmap_count", "any -> bigint", FN_NEVER_FAILS, .kernel = bitmap_count_kernel, .bind = bind_bitmap,
     .summary = "The number of bits that are set."},
    {0},
};
/* clang-format on */
