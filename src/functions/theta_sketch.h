/* Theta sketches as Apache DataSketches stores them: the distinct hashes of a set's values that lie below `theta`. */
#pragma once

#include "base/arena.h"

#define THETA_ALL ((uint64_t)INT64_MAX)

typedef struct ThetaSketch {
    uint64_t theta;
    uint64_t *hashes;
    size_t count;
} ThetaSketch;

static inline bool theta_is_empty(ThetaSketch sketch) { return sketch.count == 0 && sketch.theta == THETA_ALL; }

/* Of a value's bytes. An integer is hashed as eight. */
uint64_t theta_hash(Bytes bytes);

/* Sorts the hashes, drops repeats and those from `theta` on, and lowers `theta` until at most `limit` are left. The
 * functions below take and give sketches in this state. */
void theta_settle(ThetaSketch *sketch, size_t limit);

/* Keeps the hashes that `other` has, or with `in_other` false those that it lacks. */
void theta_filter(ThetaSketch *sketch, ThetaSketch other, bool in_other);

FS_MUST_CHECK FsStatus theta_read(Arena *arena, Bytes bytes, ThetaSketch *out, FsError *err);
Bytes theta_write(Arena *arena, ThetaSketch sketch);
