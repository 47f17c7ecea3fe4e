#include "plan/grouping_sets.h"

static IndexList joined(Arena *arena, IndexList first, IndexList second) {
    first.capacity = 0;
    LIST_EACH (key, second) list_push(arena, &first, *key);
    return first;
}

GroupingSets grouping_rollup(Arena *arena, GroupingSets elements) {
    GroupingSets sets = {arena_new_array(arena, IndexList, elements.count + 1), elements.count + 1};
    for (uint32_t i = elements.count; i > 0; i--)
        sets.items[i - 1] = joined(arena, sets.items[i], elements.items[elements.count - i]);
    return sets;
}

FsStatus grouping_product(Arena *arena, GroupingSets *sets, GroupingSets others, FsError *err) {
    if ((uint64_t)sets->count * others.count > MAX_GROUPING_SETS)
        return fs_unsupported(err, "Grouping by more than %d sets", MAX_GROUPING_SETS);
    GroupingSets product = {0};
    LIST_EACH (set, *sets)
        LIST_EACH (other, others) list_push(arena, &product, joined(arena, *set, *other));
    *sets = product;
    return FS_OK;
}

FsStatus grouping_cube(Arena *arena, GroupingSets elements, GroupingSets *out, FsError *err) {
    *out = (GroupingSets){arena_new(arena, IndexList), 1};
    LIST_EACH (element, elements)
        FS_TRY(grouping_product(arena, out, (GroupingSets){(IndexList[]){*element, {0}}, 2}, err));
    return FS_OK;
}

GroupingSets grouping_singles(Arena *arena, uint32_t key_count) {
    GroupingSets elements = {arena_new_array(arena, IndexList, key_count), key_count};
    for (uint32_t i = 0; i < key_count; i++) list_push(arena, &elements.items[i], i);
    return elements;
}
