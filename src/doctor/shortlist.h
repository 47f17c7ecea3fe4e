/* Keeps the highest ranked of any number of JSON objects, within a count and a total size. */
#pragma once

#include <jansson.h>

#include "base/list.h"

typedef struct Rank {
    int severity;
    double cost;
} Rank;

typedef struct Entry {
    json_t *json;
    Rank rank;
    size_t size;
    int64_t id, plan; /* `plan` counts all plans, kept or not */
    uint64_t shape;   /* of a finding's subtree */
    int64_t last_plan;
} Entry;

typedef LIST_OF(Entry) EntryList;

typedef struct Shortlist {
    Arena *arena;
    size_t max_count, max_size;
    EntryList entries;
    size_t size;
    int64_t dropped_count;
} Shortlist;

static inline int rank_compare(Rank a, Rank b) {
    return a.severity != b.severity ? a.severity - b.severity : (a.cost > b.cost) - (a.cost < b.cost);
}

/* Its objects are released with the arena. */
Shortlist *shortlist_new(Arena *arena, size_t max_count, size_t max_size);

/* Drops lower entries to make room, and returns the new one for the caller to give its `json`; or NULL. */
Entry *shortlist_admit(Shortlist *list, Entry entry);
