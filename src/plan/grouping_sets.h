/* ROLLUP and CUBE as lists of grouping sets. An element is the keys that come and go together. */
#pragma once

#include "plan/plan.h"

enum { MAX_GROUPING_SETS = 4096 };

GroupingSets grouping_rollup(Arena *arena, GroupingSets elements);
FS_MUST_CHECK FsStatus grouping_cube(Arena *arena, GroupingSets elements, GroupingSets *out, FsError *err);
/* Each set of `*sets` joined with each of `others`. */
FS_MUST_CHECK FsStatus grouping_product(Arena *arena, GroupingSets *sets, GroupingSets others, FsError *err);
/* Each of the first `key_count` keys as an element. */
GroupingSets grouping_singles(Arena *arena, uint32_t key_count);
