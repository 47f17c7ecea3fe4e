/* Casts from and to variants. */
#pragma once

#include "data/variant.h"
#include "functions/kernel.h"

/* The first argument's. */
Variant *arg_variants(const Call *call);

/* Where there is no variant, the node is a null. */
FS_MUST_CHECK FsStatus variants_read(Arena *arena, const Variant *variants, uint32_t count, const VariantNode **out,
                                     FsError *err);

/* What lies in some arrays and objects, end to end. An array's keys are null. */
typedef struct VariantItems {
    Vector *keys;
    Variant *values;
} VariantItems;

/* Takes the items of a node for each row of `lists` that is not null, and sets the spans. */
FS_MUST_CHECK FsStatus variant_items(Arena *arena, const VariantNode *nodes, Vector *lists, VariantItems *out,
                                     FsError *err);

/* A vector of the given variants, which it borrows. */
FS_MUST_CHECK FsStatus vector_of_variants(Arena *arena, const Variant *variants, uint32_t count, const Vector **out,
                                          FsError *err);

/* Fills the result from a variant for each row. What cannot be cast is an error, or null in a `try_` form. */
FS_MUST_CHECK FsStatus put_variants_cast(const Call *call, const Variant *variants, FsError *err);

Kernel from_variant_kernel, to_variant_kernel;
