/* Parquet's split-block bloom filter. A look-up reads one block from the file. */
#pragma once

#include "formats/parquet/convert.h"
#include "formats/pruning.h"

/* NULL if there is none at `offset`, or if the stored form of a value cannot be told from the value. */
ValueFilter *bloom_filter_new(Arena *arena, const File *file, uint64_t offset, const Conversion *conversion);
