#include "doctor/log/accumulators.h"

#include <stdlib.h>

#include "doctor/log/fields.h"
#include "io/file.h"

enum { RING_SIZE = 1 << 19 };

FsStatus accumulators_make(Arena *arena, Accumulators *out, FsError *err) {
    out->ring = calloc(RING_SIZE, sizeof(Accumulator)); /* a small log touches few of its pages */
    if (!out->ring) return read_fail(err, "There is no memory for its metrics.");
    arena_defer(arena, free, out->ring);
    return FS_OK;
}

const Accumulator *accumulator_find(Accumulators accumulators, int64_t id) {
    const Accumulator *slot = id < 0 ? NULL : &accumulators.ring[id % RING_SIZE];
    return slot && slot->id_plus_one - 1 == id ? slot : NULL;
}

static Accumulator *claim(Accumulators accumulators, int64_t id, int64_t value) {
    if (id == UNKNOWN || id == INT64_MAX || value == UNKNOWN) return NULL;
    Accumulator *slot = &accumulators.ring[id % RING_SIZE];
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
