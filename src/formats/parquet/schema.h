/* A Parquet schema as Spark sees it. */
#pragma once

#include "data/type.h"
#include "formats/parquet/footer.h"

typedef enum ShapeKind { SHAPE_VALUE, SHAPE_STRUCT, SHAPE_LIST, SHAPE_MAP } ShapeKind;

/* A field, with the many ways to spell a list or a map reduced to one. */
typedef struct Shape {
    ShapeKind kind;
    const SchemaNode *node;     /* of a value or a struct */
    const SchemaNode *repeated; /* of a list or a map: the node that occurs once for each element */
    uint8_t definition_level;   /* from which on it is not null */
} Shape;

/* Fails if a list or a map is malformed. */
FS_MUST_CHECK FsStatus shape_of(const SchemaNode *node, Shape *out, FsError *err);
/* A group as a struct, whatever its annotation. */
FS_MUST_CHECK FsStatus group_type(Arena *arena, const SchemaNode *group, const Type **out, FsError *err);
/* A struct's field, a list's element, or a map's key or value. */
FS_MUST_CHECK FsStatus shape_child(const Shape *shape, uint32_t index, Shape *out, FsError *err);

/* "INT64 (TIMESTAMP(NANOS,false))" */
const char *value_format_name(Arena *arena, const ValueFormat *format);

/* The schema that Spark recorded in the file, or else the one that it derives. Shares nothing with the footer. */
FS_MUST_CHECK FsStatus footer_schema(Arena *arena, const Footer *footer, const Type **out, FsError *err);

/* Has the fields of both, at every depth. */
FS_MUST_CHECK FsStatus schema_merge(Arena *arena, const Type *left, const Type *right, bool case_sensitive,
                                    const Type **out, FsError *err);
