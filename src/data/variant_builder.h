/* Writes variants, byte for byte as Spark does. One builder makes many, and reuses its buffers. */
#pragma once

#include "data/builder.h"
#include "data/variant.h"

typedef struct VariantBuilder {
    TextBuffer value, metadata;
    LIST_OF(struct VariantKey) keys;      /* by number */
    LIST_OF(struct VariantEntry) entries; /* of the arrays and objects that are open */
    uint32_t *slots;                      /* a hash table of key numbers plus one */
    size_t slot_count;
} VariantBuilder;

VariantBuilder variant_builder_make(Arena *arena);
/* Drops what has been written. */
void variant_builder_reset(VariantBuilder *builder);
/* Copies the variant to a vector of variants, and resets. */
FS_MUST_CHECK FsStatus variant_builder_finish(VariantBuilder *builder, VectorBuilder *out, FsError *err);

void variant_add_null(VariantBuilder *builder);
/* A boolean, an integer, a date or a timestamp. */
void variant_add_integer(VariantBuilder *builder, TypeKind kind, int64_t value);
void variant_add_floating(VariantBuilder *builder, TypeKind kind, double value);
void variant_add_decimal(VariantBuilder *builder, Decimal value);
void variant_add_bytes(VariantBuilder *builder, TypeKind kind, Bytes value);

/* One row of a vector whose type passes `variant_can_hold`. `type` supplies the names of fields. */
FS_MUST_CHECK FsStatus variant_add_value(VariantBuilder *builder, const Type *type, const Vector *vector, uint32_t row,
                                         FsError *err);
bool variant_can_hold(const Type *type);
FS_MUST_CHECK FsStatus variant_add_variant(VariantBuilder *builder, Variant variant, FsError *err);
/* Adds the fields or elements of a variant that has passed `variant_check` to the open container. */
FS_MUST_CHECK FsStatus variant_add_members(VariantBuilder *builder, const VariantNode *node, FsError *err);

/* For an array or object: open it, announce and add each value, and close it. Keys are borrowed until the reset. */
typedef struct VariantContainer {
    size_t start;
    uint32_t first_entry;
} VariantContainer;

VariantContainer variant_open(const VariantBuilder *builder);
void variant_next_element(VariantBuilder *builder);
void variant_next_field(VariantBuilder *builder, Bytes key);
/* Fails with VARIANT_DUPLICATE_KEY or VARIANT_SIZE_LIMIT. */
FS_MUST_CHECK FsStatus variant_close(VariantBuilder *builder, VariantContainer container, VariantForm form,
                                     FsError *err);
