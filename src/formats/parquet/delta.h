/* Parquet's delta encodings. Each value depends on the one before, so a page is expanded whole, into `arena`. */
#pragma once

#include "base/arena.h"

/* DELTA_BINARY_PACKED, to an array of integers of `width` bytes, 4 or 8. */
FS_MUST_CHECK FsStatus delta_expand_integers(Arena *arena, Bytes data, size_t width, uint32_t max_count, Bytes *out,
                                             FsError *err);

/* DELTA_LENGTH_BYTE_ARRAY or, with shared prefixes, DELTA_BYTE_ARRAY, to an array of StringView. */
FS_MUST_CHECK FsStatus delta_expand_strings(Arena *arena, Bytes data, bool has_prefixes, uint32_t max_count, Bytes *out,
                                            FsError *err);
