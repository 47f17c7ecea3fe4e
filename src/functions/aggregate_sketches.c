/* Sketches that are a fixed block of counters: approx_count_distinct and count_min_sketch. */
#include <math.h>

#include "functions/aggregate.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/random.h"
#include "functions/spark_hash.h"

/* The block in a state, which is made when it is first needed. */
static FsStatus block_of(const AggregateCall *call, uint32_t row, size_t size_bytes, void *out, FsError *err) {
    StateBuffer *block = aggregate_state(call, row);
    if (FS_UNLIKELY(block->size == 0)) {
        FS_TRY(state_buffer_grow(block, call->state_arena, size_bytes, err));
        memset(block->data, 0, block->size = size_bytes);
    }
    memcpy(out, &block->data, sizeof(block->data));
    return FS_OK;
}

/* HyperLogLog (Flajolet, Fusy, Gandouet and Meunier, 2007), with a byte for each of 2^bits registers. */

static int index_bits(const BoundFunction *function) { return *(const int *)function->data; }

static FsStatus distinct_update(const AggregateCall *call, FsError *err) {
    int bits = index_bits(call->function);
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (vector_is_null(call->args[0], row)) continue;
        uint8_t *registers;
        FS_TRY(block_of(call, row, (size_t)1 << bits, &registers, err));
        uint64_t hash = spark_hash_value(HASH_XXHASH64, call->args[0], row, SPARK_HASH_SEED),
                 index = hash >> (64 - bits);
        uint8_t zeros = (uint8_t)(__builtin_clzll(hash << bits | UINT64_C(1) << (bits - 1)) + 1);
        registers[index] = FS_MAX(registers[index], zeros);
    }
    return FS_OK;
}

static FsStatus distinct_merge(const AggregateCall *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        Bytes saved = vector_bytes_at(call->args[0], row);
        if (saved.size == 0) continue;
        uint8_t *registers;
        FS_TRY(block_of(call, row, saved.size, &registers, err));
        for (size_t i = 0; i < saved.size; i++) registers[i] = FS_MAX(registers[i], (uint8_t)saved.data[i]);
    }
    return FS_OK;
}

/* The mean of 2^-register when each register has seen `load` values on average. */
static double expected_weight(double load) {
    double sum = 0, weight = 1;
    for (int zeros = 0; zeros < 64; zeros++, weight /= 2) sum += exp(-load * weight) * weight / 2;
    return sum;
}

/* Where Spark takes a measured bias from tables, this finds the load at which the raw estimate is to be expected. */
static double without_bias(double estimate, double size) {
    const double alpha = 0.5 / M_LN2;
    double load = estimate / size;
    for (int step = 0; step < 8; step++) load -= alpha / expected_weight(load) - estimate / size;
    return load * size;
}

static FsStatus distinct_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    enum { MAX_CORRECTED_BITS = 18 };
    Bytes registers = state_buffer_bytes(state);
    if (registers.size == 0) return put_long(call, row, 0);
    double size = (double)registers.size, weights = 0, empty = 0;
    for (size_t i = 0; i < registers.size; i++) {
        weights += 1 / (double)(UINT64_C(1) << registers.data[i]);
        empty += registers.data[i] == 0;
    }
    int bits = index_bits(call->function);
    double alpha = bits == 4 ? 0.673 : bits == 5 ? 0.697 : bits == 6 ? 0.709 : 0.7213 / (1 + 1.079 / size);
    double estimate = alpha * size * size / weights;
    if (empty > 0 && estimate <= 2.5 * size)
        estimate = size * log(size / empty);
    else if (estimate < 5 * size && bits <= MAX_CORRECTED_BITS)
        estimate = without_bias(estimate, size);
    return put_long(call, row, saturate(floor(estimate + 0.5), LAYOUT_INT64));
}
FINISH_BY_RULE(distinct_finish, distinct_result)

static const AggregateOps distinct_ops = {sizeof(StateBuffer), false,          distinct_update,
                                          save_buffer_states,  distinct_merge, distinct_finish};

static FsStatus bind_distinct(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    enum { MIN_BITS = 4, MAX_BITS = 30 };
    double deviation = 0.05;
    if (bound->arg_count > 1) {
        const Vector *given = args[1].constant;
        if (!given || vector_is_null(given, 0) ||
            (given->type->kind != TYPE_DOUBLE && given->type->kind != TYPE_DECIMAL))
            return fs_fail(err, "_LEGACY_ERROR_TEMP_1104", "The second argument should be a double literal.");
        deviation = *values_as_doubles(arena, given);
    }
    double bits = ceil(2 * log(1.106 / deviation) / M_LN2);
    if (!(bits >= MIN_BITS && bits <= MAX_BITS))
        return fs_fail(err, "FAILED_FUNCTION_CALL",
                       "The relative error of `approx_count_distinct` must be between 0.00004 and 0.39.");
    bound->data = arena_copy(arena, &(int){(int)bits}, sizeof(int));
    return FS_OK;
}

/* The count-min sketch of Cormode and Muthukrishnan (2005). Its block is the total, then the rows of counters. */

enum { MAX_DEPTH = 64 };

typedef struct CountMin {
    int32_t depth, width;
    int64_t factors[MAX_DEPTH];
} CountMin;

static size_t counter_count(const CountMin *shape) { return 1 + (size_t)shape->depth * (size_t)shape->width; }

static FsStatus count_min_update(const AggregateCall *call, FsError *err) {
    const CountMin *shape = call->function->data;
    const Vector *values = call->args[0];
    bool is_text = values->type->layout == LAYOUT_STRING;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (vector_is_null(values, row)) continue;
        uint64_t *counters;
        FS_TRY(block_of(call, row, counter_count(shape) * sizeof(*counters), &counters, err));
        ++*counters++;
        uint32_t first = is_text ? (uint32_t)spark_hash_bytes(HASH_MURMUR3, vector_bytes_at(values, row), 0) : 0;
        uint32_t stride = is_text ? (uint32_t)spark_hash_bytes(HASH_MURMUR3, vector_bytes_at(values, row), first) : 0;
        for (int32_t i = 0; i < shape->depth; i++, counters += shape->width) {
            int32_t hash = (int32_t)(first + (uint32_t)i * stride);
            if (!is_text) {
                uint64_t product = (uint64_t)shape->factors[i] * (uint64_t)vector_integer_at(values, row);
                hash = (int32_t)((product + (product >> 32)) & INT32_MAX);
            }
            hash %= shape->width;
            counters[hash < 0 ? -hash : hash]++;
        }
    }
    return FS_OK;
}

static FsStatus count_min_merge(const AggregateCall *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        Bytes saved = vector_bytes_at(call->args[0], row);
        if (saved.size == 0) continue;
        uint64_t *counters, count;
        FS_TRY(block_of(call, row, saved.size, &counters, err));
        for (size_t at = 0; at < saved.size; at += sizeof(count)) {
            memcpy(&count, saved.data + at, sizeof(count));
            *counters++ += count;
        }
    }
    return FS_OK;
}

static char *write_big_endian(char *out, uint64_t value, size_t size_bytes) {
    for (size_t i = size_bytes; i > 0; i--) *out++ = (char)(value >> 8 * (i - 1));
    return out;
}

/* What Spark's CountMinSketch.readFrom takes. */
static FsStatus count_min_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    enum { VERSION = 1 };
    const CountMin *shape = call->function->data;
    const uint64_t *counters = ((const StateBuffer *)state)->data;
    char *start;
    FS_TRY(string_reserve(call, 3 * sizeof(int32_t) + ((size_t)shape->depth + counter_count(shape)) * sizeof(int64_t),
                          &start, err));
    char *next = write_big_endian(start, VERSION, sizeof(int32_t));
    next = write_big_endian(next, counters ? counters[0] : 0, sizeof(int64_t));
    next = write_big_endian(next, (uint64_t)shape->depth, sizeof(int32_t));
    next = write_big_endian(next, (uint64_t)shape->width, sizeof(int32_t));
    for (int32_t i = 0; i < shape->depth; i++)
        next = write_big_endian(next, (uint64_t)shape->factors[i], sizeof(int64_t));
    for (size_t i = 1; i < counter_count(shape); i++)
        next = write_big_endian(next, counters ? counters[i] : 0, sizeof(int64_t));
    return put_borrowed(call, row, (Bytes){start, (size_t)(next - start)});
}
FINISH_BY_RULE(count_min_finish, count_min_result)

static const AggregateOps count_min_ops = {sizeof(StateBuffer), false,           count_min_update,
                                           save_buffer_states,  count_min_merge, count_min_finish};

static FsStatus bind_count_min(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Vector *parameters[4];
    for (uint32_t i = 1; i < 4; i++) FS_TRY(aggregate_parameter(arena, args, i, bound, &parameters[i], err));
    double error = vector_floating_at(parameters[1], 0), confidence = vector_floating_at(parameters[2], 0);
    if (!(error > 0 && isfinite(error) && confidence > 0 && confidence < 1))
        return fs_fail(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                       "The error must be above 0, and the confidence between 0 and 1.");
    CountMin *shape = arena_new(arena, CountMin);
    *shape = (CountMin){(int32_t)ceil(-log1p(-confidence) / M_LN2), (int32_t)saturate(ceil(2 / error), LAYOUT_INT32)};
    JavaRandom random = java_random_from_seed((int32_t)vector_integer_at(parameters[3], 0));
    for (int32_t i = 0; i < shape->depth; i++) {
        do shape->factors[i] = java_random_bits(&random, 31);
        while (shape->factors[i] == INT32_MAX);
    }
    bound->data = shape;
    return FS_OK;
}

/* clang-format off */
const FunctionDef sketch_aggregates[] = {
    {"approx_count_distinct", "any, [any] -> bigint", FN_NEVER_NULL, .is_aggregate = true, .aggregate = &distinct_ops,
     .bind = bind_distinct, .display = "approx_count_distinct($1)",
     .summary = "An estimate of the number of distinct values, with a relative error of 0.05 or as given."},
    {"count_min_sketch",
     "exact integral|string|binary, const exact double, const exact double, const exact int|bigint -> binary",
     FN_NEVER_NULL, .is_aggregate = true, .aggregate = &count_min_ops, .bind = bind_count_min,
     .parameters = "column, epsilon, confidence, seed", .summary = "A count-min sketch, in Spark's binary form."},
    {0},
};
/* clang-format on */
