/* Matches the columns that a query wants with the leaves of one file. */
#pragma once

#include "formats/parquet/column.h"

typedef enum BindingKind { BINDING_MISSING, BINDING_LEAF, BINDING_NESTED } BindingKind;

/* A column, or a part of a nested one. */
typedef struct Binding {
    BindingKind kind;
    const Type *type;
    bool is_shredded;                               /* a variant, of which `type` is the stored form */
    uint32_t first_leaf, end_leaf;                  /* the leaves under it; the first one's levels give its shape */
    uint8_t definition_level;                       /* from which on it is not null */
    uint8_t element_definition, element_repetition; /* lists and maps: the levels of an element */
    struct Binding *children;                       /* one for each field of the type */
} Binding;

typedef struct FileBinding {
    Binding *columns;
    LIST_OF(Leaf) leaves;
    LIST_OF(const SchemaNode *) nodes; /* for each leaf; these live in `scratch` */
} FileBinding;

/* The metadata of a field that is written with this id, and perhaps found by it rather than by its name. */
const char *field_id_metadata(Arena *arena, int32_t id, bool is_found_by_id);

/* Binds the given fields of `schema`. A field that the file lacks reads as null. */
FS_MUST_CHECK FsStatus bind_columns(Arena *arena, Arena *scratch, const Footer *footer, const Type *schema,
                                    IndexList fields, bool case_sensitive, Calendars calendars, FileBinding *out,
                                    FsError *err);
