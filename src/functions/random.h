/* Random numbers that repeat. A call takes its seed when it is bound, and each morsel has a sequence of its own, as
 * each partition has in Spark. The functions that use this are FN_NONDETERMINISTIC. */
#pragma once

#include "functions/kernel.h"

/* Spark's XORShiftRandom, read as java.util.Random reads its bits. */
typedef struct Random {
    uint64_t state;
} Random;

Random random_from_seed(int64_t seed);
/* A seed that differs from call to call. */
int64_t random_fresh_seed(void);

static inline uint32_t random_bits(Random *random, int count) {
    uint64_t state = random->state;
    state ^= state << 21;
    state ^= state >> 35;
    random->state = state ^= state << 4;
    return (uint32_t)(state & ((UINT64_C(1) << count) - 1));
}

/* java.util.Random itself, which Spark's sketches use. */
typedef struct JavaRandom {
    uint64_t state;
} JavaRandom;

#define JAVA_RANDOM_FACTOR UINT64_C(0x5DEECE66D)

static inline JavaRandom java_random_from_seed(int64_t seed) {
    return (JavaRandom){(uint64_t)seed ^ JAVA_RANDOM_FACTOR};
}

static inline uint32_t java_random_bits(JavaRandom *random, int count) {
    random->state = random->state * JAVA_RANDOM_FACTOR + 11;
    return (uint32_t)(random->state << 16 >> (64 - count));
}

/* From 0, below 1. */
static inline double random_double(Random *random) {
    int64_t high = random_bits(random, 26);
    return (double)(high << 27 | random_bits(random, 27)) * 0x1p-53;
}

/* Sets `bound->data` to the seed at `index`, a constant int or bigint; a fresh one if the call has no such argument. */
FS_MUST_CHECK FsStatus bind_seed(Arena *arena, const Argument *args, uint32_t index, BoundFunction *bound,
                                 FsError *err);

/* The seed of the current morsel. */
static inline int64_t call_seed(const Call *call) {
    return (int64_t)(*(const uint64_t *)call->function->data + call->morsel);
}

/* State that is zeroed at the start of each morsel, and then `*is_new`. Uses `call->state`. */
void *call_morsel_state(const Call *call, size_t size_bytes, bool *is_new);

/* The current morsel's generator. Uses `call->state`. */
Random *call_random(const Call *call);
