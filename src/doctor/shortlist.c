#include "doctor/shortlist.h"

static void release(void *shortlist) {
    LIST_EACH (entry, ((Shortlist *)shortlist)->entries) json_decref(entry->json);
}

Shortlist *shortlist_new(Arena *arena, size_t max_count, size_t max_size) {
    Shortlist *list = arena_new(arena, Shortlist);
    *list = (Shortlist){arena, max_count, max_size};
    arena_defer(arena, release, list);
    return list;
}

static bool drop_one_below(Shortlist *list, Rank rank) {
    Entry *lowest = NULL;
    LIST_EACH (entry, list->entries)
        if (rank_compare(entry->rank, lowest ? lowest->rank : rank) < 0) lowest = entry;
    if (!lowest) return false;
    json_decref(lowest->json);
    list->size -= lowest->size;
    *lowest = list->entries.items[--list->entries.count];
    return true;
}

Entry *shortlist_admit(Shortlist *list, Entry entry) {
    while (list->entries.count == list->max_count || list->size + entry.size > list->max_size) {
        list->dropped_count++;
        if (entry.size > list->max_size || !drop_one_below(list, entry.rank)) return NULL;
    }
    list->size += entry.size;
    list_push(list->arena, &list->entries, entry);
    return &list->entries.items[list->entries.count - 1];
}
