/* A clock for durations. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}
