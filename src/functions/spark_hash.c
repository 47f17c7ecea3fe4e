/* Each value's hash seeds the next, and nulls are skipped. */
#include "functions/spark_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "functions/families.h"
#include "functions/kernel.h"

static FS_ALWAYS_INLINE uint32_t rotate_left(uint32_t value, int bits) { return value << bits | value >> (32 - bits); }

static FS_ALWAYS_INLINE uint32_t murmur_mix(uint32_t state, uint32_t word) {
    return rotate_left(state ^ rotate_left(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
}

/* Unlike the published hash, Spark's mixes each byte of the tail as a signed word of its own. */
static FS_ALWAYS_INLINE uint32_t murmur_bytes(const char *data, size_t size, uint32_t state) {
    size_t at = 0;
    for (uint32_t word; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, data + at, sizeof(word));
        state = murmur_mix(state, word);
    }
    for (; at < size; at++) state = murmur_mix(state, (uint32_t)(int8_t)data[at]);
    state ^= (uint32_t)size;
    state = (state ^ state >> 16) * 0x85EBCA6B;
    state = (state ^ state >> 13) * 0xC2B2AE35;
    return state ^ state >> 16;
}

static FS_ALWAYS_INLINE uint64_t hash_bytes(SparkHash algorithm, const void *data, size_t size, uint64_t seed) {
    return algorithm == HASH_MURMUR3 ? murmur_bytes(data, size, (uint32_t)seed) : XXH64(data, size, seed);
}

uint64_t spark_hash_bytes(SparkHash algorithm, Bytes bytes, uint64_t seed) {
    return hash_bytes(algorithm, bytes.data, bytes.size, seed);
}

/* As Java's BigInteger.toByteArray: big-endian, in the fewest bytes that keep the sign. */
static uint64_t hash_wide_decimal(SparkHash algorithm, Int128 value, uint64_t seed) {
    char bytes[sizeof(value)];
    size_t size = 0;
    do {
        bytes[sizeof(bytes) - ++size] = (char)value;
        value >>= 8;
    } while (value != -((int8_t)bytes[sizeof(bytes) - size] < 0));
    return hash_bytes(algorithm, bytes + sizeof(bytes) - size, size, seed);
}

static FS_ALWAYS_INLINE uint64_t hash_scalar(SparkHash algorithm, Layout layout, const void *values, size_t row,
                                             uint64_t seed) {
    if (layout == LAYOUT_STRING) {
        Bytes text = string_bytes((const StringView *)values + row);
        return hash_bytes(algorithm, text.data, text.size, seed);
    }
    if (layout == LAYOUT_FLOAT || layout == LAYOUT_DOUBLE) {
        double value = floating_load(layout, values, row);
        value = value != value ? __builtin_nan("") : value + 0.0; /* one NaN and one zero */
        if (layout == LAYOUT_FLOAT) return hash_bytes(algorithm, &(float){(float)value}, sizeof(float), seed);
        return hash_bytes(algorithm, &value, sizeof(value), seed);
    }
    int64_t value = integer_load(layout, values, row);
    if (layout == LAYOUT_INT64) return hash_bytes(algorithm, &value, sizeof(value), seed);
    return hash_bytes(algorithm, &(int32_t){(int32_t)value}, sizeof(int32_t), seed);
}

uint64_t spark_hash_value(SparkHash algorithm, const Vector *vector, uint32_t row, uint64_t seed) {
    if (vector_is_null(vector, row)) return seed;
    const Type *type = vector->type;
    if (type->kind == TYPE_CALENDAR_INTERVAL) {
        CalendarInterval value = ((const CalendarInterval *)vector->values)[row];
        seed = hash_bytes(algorithm, &value.micros, sizeof(value.micros), seed);
        seed = hash_bytes(algorithm, &value.days, sizeof(value.days), seed);
        return hash_bytes(algorithm, &value.months, sizeof(value.months), seed);
    }
    if (type->layout == LAYOUT_INT128) return hash_wide_decimal(algorithm, ((const Int128 *)vector->values)[row], seed);
    if (!type_is_nested(type)) return hash_scalar(algorithm, type->layout, vector->values, row, seed);
    Span span = type->layout == LAYOUT_LIST ? ((const Span *)vector->values)[row] : (Span){row, 1};
    for (uint32_t i = 0; i < span.length; i++)
        for (uint32_t field = 0; field < type->field_count; field++)
            seed = spark_hash_value(algorithm, vector->children[field], span.offset + i, seed);
    return seed;
}

static FS_ALWAYS_INLINE void hash_column(SparkHash algorithm, Layout layout, const Vector *column,
                                         uint64_t *restrict hashes, size_t count) {
    const void *values = column->values;
    for (size_t row = 0; row < count; row++) hashes[row] = hash_scalar(algorithm, layout, values, row, hashes[row]);
}

static FS_ALWAYS_INLINE void hash_arguments(SparkHash algorithm, const Call *call, uint64_t *hashes) {
    for (uint32_t i = 0; i < call->arg_count; i++) {
        const Vector *column = call->args[i];
        Layout layout = column->type->layout;
        if (!column->validity && layout == LAYOUT_INT32)
            hash_column(algorithm, LAYOUT_INT32, column, hashes, call->row_count);
        else if (!column->validity && layout == LAYOUT_INT64)
            hash_column(algorithm, LAYOUT_INT64, column, hashes, call->row_count);
        else if (!column->validity && layout == LAYOUT_STRING)
            hash_column(algorithm, LAYOUT_STRING, column, hashes, call->row_count);
        else
            for (uint32_t row = 0; row < call->row_count; row++)
                hashes[row] = spark_hash_value(algorithm, column, row, hashes[row]);
    }
}

FS_KERNEL(FsStatus, hash_kernel, (const Call *call, FsError *err), (call, err)) {
    uint64_t *hashes = arena_array(call->arena, uint64_t, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) hashes[row] = SPARK_HASH_SEED;
    if (call_variant(call) == HASH_XXHASH64) {
        hash_arguments(HASH_XXHASH64, call, hashes);
        call->result->values = hashes;
        return FS_OK;
    }
    hash_arguments(HASH_MURMUR3, call, hashes);
    for (uint32_t row = 0, count = call->row_count; row < count; row++) put_int(call, row, (int32_t)hashes[row]);
    return FS_OK;
}

static FsStatus bind_hash(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    for (uint32_t i = 0; i < bound->arg_count; i++) {
        if (type_contains(args[i].type, TYPE_MAP))
            return fs_fail(err, "DATATYPE_MISMATCH.HASH_MAP_TYPE",
                           "`%s` does not take a \"MAP\", since equal maps may hash differently.", bound->def->name);
        if (type_contains(args[i].type, TYPE_VARIANT))
            return fs_fail(err, "DATATYPE_MISMATCH.HASH_VARIANT_TYPE", "`%s` does not take a \"VARIANT\".",
                           bound->def->name);
    }
    return FS_OK;
}

#define HASH FN_SEES_NULLS | FN_NEVER_NULL | FN_NEVER_FAILS, .kernel = hash_kernel, .bind = bind_hash

/* clang-format off */
const FunctionDef hash_functions[] = {
    {"hash", "any... -> int", HASH, .variant = HASH_MURMUR3, .summary = "Spark's 32-bit Murmur3 hash of the arguments."},
    {"xxhash64", "any... -> bigint", HASH, .variant = HASH_XXHASH64, .summary = "The 64-bit xxHash of the arguments."},
    {0},
};
/* clang-format on */
