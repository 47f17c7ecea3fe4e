/* What the property tests share: cmocka, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* SplitMix64. */
static inline uint64_t random_bits(void) {
    static uint64_t state;
    uint64_t mixed = state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

/* Both ends included, and not the whole range. */
static inline int64_t random_between(int64_t low, int64_t high) {
    return (int64_t)((uint64_t)low + random_bits() % ((uint64_t)high - (uint64_t)low + 1));
}

#define random_choice(array) ((array)[random_bits() % (sizeof(array) / sizeof((array)[0]))])
