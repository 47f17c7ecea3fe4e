/* Reads Spark's binary format for variants, which Parquet shares. Variants may come from outside, so every offset is
 * checked.
 *
 * A value starts with a byte whose low two bits are its VariantForm:
 *
 *   primitive     the VariantPrimitive in the other six bits, then its bytes
 *   short string  the length in the other six bits, then the text
 *   array         count, count + 1 offsets, the elements
 *   object        count, a key number for each field in order of key, count + 1 offsets, the values
 *
 * The keys are in the metadata: a header, their count, count + 1 offsets, their text. Integers are little-endian, and
 * as wide as the header says. */
#pragma once

#include "data/decimal.h"
#include "data/vector.h"

typedef enum VariantForm { FORM_PRIMITIVE, FORM_SHORT_STRING, FORM_OBJECT, FORM_ARRAY } VariantForm;

typedef enum VariantPrimitive {
    PRIMITIVE_NULL,
    PRIMITIVE_TRUE,
    PRIMITIVE_FALSE,
    PRIMITIVE_INT1,
    PRIMITIVE_INT2,
    PRIMITIVE_INT4,
    PRIMITIVE_INT8,
    PRIMITIVE_DOUBLE,
    PRIMITIVE_DECIMAL4,
    PRIMITIVE_DECIMAL8,
    PRIMITIVE_DECIMAL16,
    PRIMITIVE_DATE,
    PRIMITIVE_TIMESTAMP,
    PRIMITIVE_TIMESTAMP_NTZ,
    PRIMITIVE_FLOAT,
    PRIMITIVE_BINARY,
    PRIMITIVE_STRING,
} VariantPrimitive;

enum { VARIANT_VERSION = 1, VARIANT_MAX_DEPTH = 1000 };

/* `value` may run on past the value's end. Its data is NULL where there is no variant. */
typedef struct Variant {
    Bytes value, metadata;
} Variant;

static inline Variant variant_at(const Vector *vector, uint32_t row) {
    vector = vector_locate(vector, &row);
    if (vector_is_null(vector, row)) return (Variant){0};
    return (Variant){vector_bytes_at(vector->children[0], row), vector_bytes_at(vector->children[1], row)};
}

/* The outermost level of a variant, decoded. */
typedef struct VariantNode {
    TypeKind kind;  /* TYPE_LONG for every integer, TYPE_STRUCT for an object */
    Variant whole;  /* cut to its size */
    Bytes payload;  /* a scalar's bytes, or the values of an array or object */
    uint32_t count; /* of elements or fields */
    const char *key_numbers, *offsets;
    uint8_t key_number_bytes, offset_bytes;
} VariantNode;

/* These fail with MALFORMED_VARIANT. */
FS_MUST_CHECK FsStatus variant_read(Variant variant, VariantNode *out, FsError *err);
FS_MUST_CHECK FsStatus variant_child(const VariantNode *node, uint32_t index, Variant *out, FsError *err);
FS_MUST_CHECK FsStatus variant_key(const VariantNode *object, uint32_t index, Bytes *out, FsError *err);
/* Gives no variant if there is no such field. */
FS_MUST_CHECK FsStatus variant_field(const VariantNode *object, Bytes key, Variant *out, FsError *err);

/* For code that is about to visit every level: fails unless that takes bounded depth, and time in proportion to the
 * variant's size. */
FS_MUST_CHECK FsStatus variant_check(Variant variant, FsError *err);

/* The type of a node of this kind; NULL for a decimal, an array or an object. */
const Type *variant_scalar_type(TypeKind kind);

/* Also a boolean, date or timestamp. */
int64_t variant_integer(const VariantNode *node);
double variant_floating(const VariantNode *node);
/* Without zeros at the end of its fraction. */
Decimal variant_decimal(const VariantNode *node);

/* The order of an object's keys, which is that of Java's strings. */
int variant_key_compare(Bytes a, Bytes b);
