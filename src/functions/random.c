#include "functions/random.h"

#include <math.h>
#include <sys/random.h>
#include <time.h>

#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/spark_hash.h"

Random random_from_seed(int64_t seed) {
    enum { SCALA_ARRAY_SEED = 0x3C074A61 };
    uint64_t big_endian = __builtin_bswap64((uint64_t)seed);
    Bytes bytes = {(const char *)&big_endian, sizeof(big_endian)};
    uint32_t low = (uint32_t)spark_hash_bytes(HASH_MURMUR3, bytes, SCALA_ARRAY_SEED);
    return (Random){spark_hash_bytes(HASH_MURMUR3, bytes, low) << 32 | low};
}

int64_t random_fresh_seed(void) {
    int64_t seed;
    if (getentropy(&seed, sizeof(seed)) == 0) return seed;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec ^ (int64_t)now.tv_nsec << 32;
}

FsStatus bind_seed(Arena *arena, const Argument *args, uint32_t index, BoundFunction *bound, FsError *err) {
    int64_t *seed = arena_new(arena, int64_t);
    bound->data = seed;
    if (index >= bound->arg_count) {
        *seed = random_fresh_seed();
        return FS_OK;
    }
    const Argument *arg = &args[index];
    if (!arg->constant)
        return fs_fail(err, "SEED_EXPRESSION_IS_UNFOLDABLE", "The seed of `%s` must be a constant.", bound->def->name);
    if (arg->type->kind != TYPE_INT && arg->type->kind != TYPE_LONG && arg->type->kind != TYPE_NULL)
        return fail_input_type(arena, index, "INT\" or \"BIGINT", arg->type, err);
    if (!vector_is_null(arg->constant, 0)) *seed = (int64_t)vector_integer_at(arg->constant, 0);
    return FS_OK;
}

void *call_morsel_state(const Call *call, size_t size_bytes, bool *is_new) {
    struct {
        uint32_t morsel;
        _Alignas(16) char bytes[];
    } *state = *call->state;
    *is_new = !state || state->morsel != call->morsel;
    if (!state) state = *call->state = arena_alloc(call->state_arena, sizeof(*state) + size_bytes);
    if (*is_new) memset(state->bytes, 0, size_bytes);
    state->morsel = call->morsel;
    return state->bytes;
}

Random *call_random(const Call *call) {
    bool is_new;
    Random *random = call_morsel_state(call, sizeof(Random), &is_new);
    if (is_new) *random = random_from_seed(call_seed(call));
    return random;
}

static FsStatus rand_kernel(const Call *call, FsError *err) {
    Random *random = call_random(call);
    for (uint32_t row = 0; row < call->row_count; row++) put_double(call, row, random_double(random));
    return FS_OK;
}

/* Marsaglia's polar method, which yields two numbers at a time. */
static FsStatus randn_kernel(const Call *call, FsError *err) {
    bool is_new;
    struct {
        Random random;
        double spare;
        bool has_spare;
    } *state = call_morsel_state(call, sizeof(*state), &is_new);
    if (is_new) state->random = random_from_seed(call_seed(call));
    for (uint32_t row = 0; row < call->row_count; row++, state->has_spare = !state->has_spare) {
        if (state->has_spare) {
            put_double(call, row, state->spare);
            continue;
        }
        double x, y, square;
        do {
            x = 2 * random_double(&state->random) - 1;
            y = 2 * random_double(&state->random) - 1;
            square = x * x + y * y;
        } while (square >= 1 || square == 0);
        double factor = sqrt(-2 * log(square) / square);
        state->spare = y * factor;
        put_double(call, row, x * factor);
    }
    return FS_OK;
}

static FsStatus bind_rand(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return bind_seed(arena, args, 0, bound, err);
}

static FsStatus uniform_kernel(const Call *call, FsError *err) {
    if (vector_is_null(call->args[0], 0) || vector_is_null(call->args[1], 0)) return all_null(call, err);
    Random *random = call_random(call);
    double min = arg_double(call, 0, 0), max = arg_double(call, 1, 0);
    const Vector *doubles = vector_new(call->arena, &type_double, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++)
        ((double *)doubles->values)[row] = min + (max - min) * random_double(random);
    FS_TRY(cast_vector(call->arena, doubles, call->result->type, &call->function->settings, &doubles, err));
    *call->result = *doubles;
    return FS_OK;
}

static const Type *uniform_type(const Type *min, const Type *max) {
    if (min->kind == TYPE_DOUBLE || max->kind == TYPE_DOUBLE) return &type_double;
    if (min->kind == TYPE_FLOAT || max->kind == TYPE_FLOAT) return &type_float;
    if (min->kind == TYPE_DECIMAL && max->kind == TYPE_DECIMAL) return coerce_decimal_holds(min, max) ? min : max;
    return min->kind > max->kind ? min : max;
}

static FsStatus bind_uniform(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = uniform_type(bound->arg_types[0], bound->arg_types[1]);
    bound->arg_types[0] = bound->arg_types[1] = &type_double;
    if (cast_may_give_null(&type_double, bound->result_type, bound->mode)) bound->flags |= FN_ALWAYS_NULLABLE;
    return bind_seed(arena, args, 2, bound, err);
}

static FsStatus increasing_id_kernel(const Call *call, FsError *err) {
    enum { ROW_BITS = 33 };
    bool is_new;
    uint64_t *next = call_morsel_state(call, sizeof(*next), &is_new);
    uint64_t first = ((uint64_t)call->morsel << ROW_BITS) + *next;
    for (uint32_t row = 0; row < call->row_count; row++) put_long(call, row, (int64_t)(first + row));
    *next += call->row_count;
    return FS_OK;
}

static FsStatus partition_id_kernel(const Call *call, FsError *err) { return put_constant(call, call->morsel); }

#define SEEDED (FN_NONDETERMINISTIC | FN_SEES_NULLS | FN_NEVER_NULL | FN_NEVER_FAILS)

/* clang-format off */
const FunctionDef random_functions[] = {
    {"rand", "[any] -> double", SEEDED, .kernel = rand_kernel, .bind = bind_rand,
     .summary = "A random number from 0 up to 1."},
    {"random", "[any] -> double", SEEDED, .kernel = rand_kernel, .bind = bind_rand, .display = "rand($*)",
     .summary = "The same as `rand`."},
    {"randn", "[any] -> double", SEEDED, .kernel = randn_kernel, .bind = bind_rand,
     .summary = "A random number from the standard normal distribution."},
    {"uniform", "const exact numeric, const exact numeric, [const any] -> ?", FN_NONDETERMINISTIC | FN_SEES_NULLS,
     .kernel = uniform_kernel, .bind = bind_uniform, .summary = "A random number between two bounds, of their type."},
    {"monotonically_increasing_id", "-> bigint", SEEDED, .kernel = increasing_id_kernel,
     .summary = "A number that grows from row to row, with gaps."},
    {"spark_partition_id", "-> int", SEEDED, .kernel = partition_id_kernel, .display = "SPARK_PARTITION_ID()",
     .summary = "The number of the piece of input that holds the row."},
    {"distributed_sequence_id", "[boolean] -> bigint", FN_INTERNAL, .expansion = "bigint(row_number() OVER (ORDER BY true)) - 1",
     .summary = "The row's position, from 0."},
    {0},
};
/* clang-format on */
