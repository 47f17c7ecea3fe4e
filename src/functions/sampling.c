/* The draws behind `sample`, with Spark's sequence for each partition. */
#include <math.h>

#include "functions/aggregate.h"
#include "functions/families.h"
#include "functions/random.h"

static FsStatus bernoulli_kernel(const Call *call, FsError *err) {
    Random *random = call_random(call);
    double lower = arg_double(call, 1, 0), upper = arg_double(call, 2, 0);
    for (uint32_t row = 0; row < call->row_count; row++) {
        double draw = random_double(random);
        put_bool(call, row, (draw >= lower) & (draw < upper));
    }
    return FS_OK;
}

/* WELL19937c, from Panneton, L'Ecuyer and Matsumoto, "Improved long-period generators based on linear recurrences
 * modulo 2" (2006), seeded as Apache Commons Math does. */
enum { WELL_WORDS = 624 };

typedef struct Well {
    uint32_t words[WELL_WORDS], position;
} Well;

static void well_seed(Well *well, uint64_t seed) {
    well->words[0] = (uint32_t)(seed >> 32);
    well->words[1] = (uint32_t)seed;
    for (uint32_t i = 2; i < WELL_WORDS; i++) {
        int32_t earlier = (int32_t)well->words[i - 2];
        well->words[i] = 1812433253U * (uint32_t)(earlier ^ (earlier >> 30)) + i;
    }
}

static uint32_t *well_word(Well *well, uint32_t offset) { return &well->words[(well->position + offset) % WELL_WORDS]; }

static uint32_t well_next(Well *well) {
    uint32_t *current = well_word(well, 0), *last = well_word(well, WELL_WORDS - 1);
    uint32_t near = *well_word(well, 70), middle = *well_word(well, 179), far = *well_word(well, 449);
    uint32_t tail = (*last & 0x80000000) | (*well_word(well, WELL_WORDS - 2) & 0x7FFFFFFF);
    uint32_t a = *current ^ *current << 25 ^ near ^ near >> 27, b = middle >> 9 ^ far ^ far >> 1;
    *current = a ^ b;
    uint32_t result = *last = tail ^ a << 9 ^ b << 21 ^ *current >> 21;
    well->position = (well->position + WELL_WORDS - 1) % WELL_WORDS;
    result ^= result << 7 & 0xE46E1700;
    return result ^ (result << 15 & 0x9B868000);
}

static double well_double(Well *well) {
    uint64_t high = well_next(well) >> 6;
    return (double)(high << 26 | well_next(well) >> 6) * 0x1p-52;
}

/* Partition n is seeded with the nth long of java.util.Random. */
static uint64_t partition_seed(const Call *call) {
    JavaRandom random = java_random_from_seed(*(const int64_t *)call->function->data);
    for (uint64_t i = 0; i < 2 * (uint64_t)call->morsel; i++) java_random_bits(&random, 32);
    uint64_t high = java_random_bits(&random, 32);
    return (high << 32) + (uint64_t)(int32_t)java_random_bits(&random, 32);
}

/* Knuth's product of uniform numbers. */
static FsStatus poisson_kernel(const Call *call, FsError *err) {
    bool is_new;
    Well *well = call_morsel_state(call, sizeof(Well), &is_new);
    if (is_new) well_seed(well, partition_seed(call));
    double mean = arg_double(call, 1, 0), threshold = exp(-mean);
    for (uint32_t row = 0; row < call->row_count; row++) {
        int32_t count = 0;
        for (double product = 1; count < 1000 * mean && (product *= well_double(well)) >= threshold;) count++;
        put_int(call, row, count);
    }
    return FS_OK;
}

static FsStatus bind_draw(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    enum { LARGEST_MEAN = 40 }; /* from there on Spark draws by another method */
    const Vector *mean = NULL;
    if (bound->kernel == poisson_kernel) FS_TRY(aggregate_parameter(arena, args, 1, bound, &mean, err));
    if (mean && vector_floating_at(mean, 0) >= LARGEST_MEAN)
        return fs_unsupported(err, "Sampling with a fraction of %d or more", LARGEST_MEAN);
    return bind_seed(arena, args, 0, bound, err);
}

#define DRAW FN_NONDETERMINISTIC | FN_SEES_NULLS | FN_NEVER_NULL | FN_NEVER_FAILS | FN_INTERNAL, .bind = bind_draw

/* clang-format off */
const FunctionDef sampling_functions[] = {
    {"bernoulli_draw", "any, const double, const double -> boolean", DRAW, .kernel = bernoulli_kernel,
     .summary = "Whether the seed's next random number lies between two bounds."},
    {"poisson_draw", "any, const double -> int", DRAW, .kernel = poisson_kernel,
     .summary = "The seed's next random count with a mean."},
    {0},
};
/* clang-format on */
