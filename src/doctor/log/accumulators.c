#include "doctor/log/accumulators.h"

#include "doctor/log/fields.h"

enum { PAGE_COUNT = 512, PAGE_SLOTS = 1024 };

Accumulators accumulators_make(Arena *arena) {
    return (Accumulators){arena, arena_new_array(arena, Accumulator *, PAGE_COUNT)};
}

static Accumulator **page_of(Accumulators accumulators, int64_t id) {
    return &accumulators.pages[id / PAGE_SLOTS % PAGE_COUNT];
}

const Accumulator *accumulator_find(Accumulators accumulators, int64_t id) {
    const Accumulator *page = id < 0 ? NULL : *page_of(accumulators, id);
    return page && page[id % PAGE_SLOTS].id_plus_one - 1 == id ? &page[id % PAGE_SLOTS] : NULL;
}

static Accumulator *claim(Accumulators accumulators, int64_t id, int64_t value) {
    if (id == UNKNOWN || id == INT64_MAX || value == UNKNOWN) return NULL;
    Accumulator **page = page_of(accumulators, id);
    if (!*page) *page = arena_new_array(accumulators.arena, Accumulator, PAGE_SLOTS);
    Accumulator *slot = &(*page)[id % PAGE_SLOTS];
    if (slot->id_plus_one != id + 1) *slot = (Accumulator){id + 1, value, UNKNOWN, UNKNOWN};
    return slot;
}

void accumulators_read_totals(Accumulators accumulators, Bytes list, int64_t stage, int64_t task_bytes) {
    JsonScanner scanner = container_open(list, JSON_IS_ARRAY);
    for (JsonValue element, name, field; json_next_element(&scanner, &element) && element.kind == JSON_IS_OBJECT;) {
        int64_t id = UNKNOWN, value = UNKNOWN;
        while (json_next_field(&scanner, &name, &field)) {
            if (text_is(name.text, "ID")) id = value_as_figure(field);
            if (text_is(name.text, "Value")) value = value_as_figure(field);
            json_skip(&scanner, field);
        }
        Accumulator *slot = claim(accumulators, id, value);
        if (!slot) continue;
        slot->value = FS_MAX(slot->value, value);
        slot->largest_task_bytes = FS_MAX(slot->largest_task_bytes, task_bytes);
        slot->stage = stage;
    }
}

void accumulators_read_pairs(Accumulators accumulators, Bytes list) {
    JsonScanner scanner = container_open(list, JSON_IS_ARRAY);
    for (JsonValue pair, id, value; json_next_element(&scanner, &pair) && pair.kind == JSON_IS_ARRAY;) {
        if (!json_next_element(&scanner, &id) || !json_next_element(&scanner, &value)) return;
        Accumulator *slot = claim(accumulators, value_as_figure(id), value_as_figure(value));
        if (slot) slot->value = value_as_figure(value);
        json_skip(&scanner, pair);
    }
}
