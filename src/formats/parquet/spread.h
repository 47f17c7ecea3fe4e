/* Parquet stores no value for a null, where a vector has a slot. */
#pragma once

#include "base/common.h"

/* Gives each of `count` rows a slot, with `filler` in those that are not valid. `values` lies in an arena. */
void spread_values(void *out, const void *values, const uint64_t *validity, uint32_t count, const void *filler,
                   size_t width);
