/* Tells which analysed plans compute the same rows. Column ids, column names, aliases and hints do not count. */
#pragma once

#include "plan/column_map.h"
#include "plan/plan.h"

/* Remembers the nodes that it has seen, so asking about every node of a plan takes one pass. */
typedef struct Fingerprinter Fingerprinter;

Fingerprinter *fingerprinter_new(Arena *arena);
/* One that also tells apart reads of the same paths that listed other files. */
Fingerprinter *fingerprinter_of_versions(Arena *arena, Fingerprint (*listing)(const Source *source));
FS_MUST_CHECK FsStatus plan_fingerprint(Fingerprinter *fingerprinter, const Plan *plan, Fingerprint *out, FsError *err);

/* What the nodes that it has seen read. */
NameList fingerprinter_paths(const Fingerprinter *fingerprinter);

/* Whether it has the fingerprint of its input. */
bool node_is_transparent(const Plan *plan);

/* Extends a fingerprint, which starts as zero. */
Fingerprint fingerprint_add(Fingerprint earlier, Bytes bytes);

static inline bool fingerprints_equal(Fingerprint a, Fingerprint b) { return a.low == b.low && a.high == b.high; }
