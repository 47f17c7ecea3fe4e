/* A quick test of whether a value may be among some keys: a bit for each integer where they are dense, and otherwise a
 * Bloom filter that touches one word. */
#pragma once

#include "exec/pipeline.h"

typedef struct KeySet KeySet;

/* `keys` is flat. */
FS_MUST_CHECK FsStatus key_set_new(Arena *arena, const Vector *keys, const KeySet **out, FsError *err);

/* Whether the test pays even right before the join: most values will fail it, and its bits stay in a cache that the
 * join's table does not fit. */
bool key_set_beats_probe(const Vector *keys);

/* Drops rows whose value is not a key, in those morsels where the first rows show that this pays. */
void stream_filter_by_keys(Stream *stream, const Expr *value, const KeySet *keys);
