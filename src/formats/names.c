#include "formats/names.h"

#include <unicode/ucasemap.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "text/number_text.h"

typedef struct NameSlot {
    const char *key;
    int32_t position;
} NameSlot;

NameIndex name_index_make(Arena *arena, uint32_t capacity, bool case_sensitive) {
    uint32_t slot_count = (uint32_t)next_power_of_two(2 * (uint64_t)capacity + 1);
    return (NameIndex){arena, case_sensitive, slot_count - 1, arena_new_array(arena, NameSlot, slot_count)};
}

static const char *lower_case(Arena *arena, const char *name) {
    size_t size = strlen(name), capacity = 2 * size + 1;
    char *lower = arena_alloc(arena, capacity);
    bool is_ascii = true;
    for (size_t i = 0; i <= size; i++) {
        is_ascii &= (unsigned char)name[i] < 0x80;
        lower[i] = ascii_lower(name[i]);
    }
    if (is_ascii) return lower;
    UErrorCode status = U_ZERO_ERROR;
    UCaseMap *map = ucasemap_open("", 0, &status);
    ucasemap_utf8ToLower(map, lower, (int32_t)capacity, name, (int32_t)size, &status);
    ucasemap_close(map);
    return status == U_ZERO_ERROR ? lower : name;
}

static NameSlot *find_slot(const NameIndex *index, const char **name) {
    if (!index->case_sensitive) *name = lower_case(index->arena, *name);
    uint32_t slot = (uint32_t)XXH3_64bits(*name, strlen(*name)) & index->mask;
    while (index->slots[slot].key && strcmp(index->slots[slot].key, *name) != 0) slot = (slot + 1) & index->mask;
    return &index->slots[slot];
}

void name_index_add(NameIndex *index, const char *name, uint32_t position) {
    NameSlot *slot = find_slot(index, &name);
    *slot = (NameSlot){name, slot->key ? NAME_AMBIGUOUS : (int32_t)position};
}

int32_t name_index_find(const NameIndex *index, const char *name) {
    const NameSlot *slot = find_slot(index, &name);
    return slot->key ? slot->position : NAME_MISSING;
}

NameIndex name_index_of_fields(Arena *arena, const Type *schema, bool case_sensitive) {
    NameIndex index = name_index_make(arena, schema->field_count, case_sensitive);
    for (uint32_t i = 0; i < schema->field_count; i++) name_index_add(&index, schema->fields[i].name, i);
    return index;
}
