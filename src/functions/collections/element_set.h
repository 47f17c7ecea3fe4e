/* Finds equal elements within one array at a time. The whole pool is hashed at once. */
#pragma once

#include "data/elements.h"

typedef struct ElementSet {
    const Vector *pool;
    const uint64_t *hashes;
    bool tells_zeros_apart;
    Arena *arena;
    uint32_t *slots;
    size_t mask, capacity;
} ElementSet;

/* Spark's set operations keep both 0.0 and -0.0, which are otherwise equal. */
ElementSet element_set_make(Arena *arena, const Vector *pool, bool tells_zeros_apart);

/* Empties the set, with room for `count` members. */
void element_set_reset(ElementSet *set, uint32_t count);

/* The position of the member that equals the element at `position`, or NO_ROW. Null equals null. */
uint32_t element_set_find(const ElementSet *set, uint32_t position);
/* The same, but an element that is new joins the set. */
uint32_t element_set_add(ElementSet *set, uint32_t position);
