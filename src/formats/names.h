/* Finds columns by name, in time that does not grow with their number. */
#pragma once

#include "data/type.h"

enum { NAME_MISSING = -1, NAME_AMBIGUOUS = -2 };

typedef struct NameIndex {
    Arena *arena;
    bool case_sensitive;
    uint32_t mask;
    struct NameSlot *slots;
} NameIndex;

/* Has room for `capacity` names. */
NameIndex name_index_make(Arena *arena, uint32_t capacity, bool case_sensitive);
void name_index_add(NameIndex *index, const char *name, uint32_t position);
/* The position that the name was added with, NAME_MISSING or NAME_AMBIGUOUS. */
int32_t name_index_find(const NameIndex *index, const char *name);

/* The position of each field. */
NameIndex name_index_of_fields(Arena *arena, const Type *schema, bool case_sensitive);
