/* Quicksort that descends only where a wanted rank lies. */
#include "functions/selection.h"

typedef struct Part {
    uint64_t *words, *weights;
    size_t count;
} Part;

static Part part_from(Part part, size_t first) {
    return (Part){part.words + first, part.weights ? part.weights + first : NULL, part.count - first};
}

static FS_ALWAYS_INLINE void swap(uint64_t *items, size_t a, size_t b) {
    uint64_t item = items[a];
    items[a] = items[b];
    items[b] = item;
}

/* Moves the words below `limit` to the front, without branching on them. */
static Part take_below(Part part, uint64_t limit) {
    size_t end = 0;
    for (size_t i = 0; i < part.count; i++) {
        bool is_below = part.words[i] < limit;
        swap(part.words, i, end);
        if (part.weights) swap(part.weights, i, end);
        end += is_below;
    }
    part.count = end;
    return part;
}

/* The median of three words at places that no pattern in the input follows. */
static uint64_t choose_pivot(Part part) {
    uint64_t samples[3], place = part.count;
    for (int i = 0; i < 3; i++) {
        place = (place ^ place >> 29) * 0x9E3779B97F4A7C15 + 1;
        samples[i] = part.words[(UInt128)place * part.count >> 64];
    }
    return FS_MAX(FS_MIN(samples[0], samples[1]), FS_MIN(FS_MAX(samples[0], samples[1]), samples[2]));
}

/* Cuts a part in two that are not empty, unless its words are all equal. No word of a double is UINT64_MAX. */
static Part take_lower(Part part) {
    uint64_t pivot = choose_pivot(part);
    Part lower = take_below(part, pivot);
    return lower.count > 0 ? lower : take_below(part, pivot + 1);
}

void words_sort(uint64_t *words, size_t count) {
    enum { INSERTION_SORT_WORDS = 16 };
    Part part = {words, NULL, count};
    while (part.count > INSERTION_SORT_WORDS) {
        Part lower = take_lower(part), upper = part_from(part, lower.count);
        if (upper.count == 0) return;
        Part smaller = lower.count < upper.count ? lower : upper;
        words_sort(smaller.words, smaller.count);
        part = lower.count < upper.count ? upper : lower;
    }
    for (size_t i = 1; i < part.count; i++)
        for (size_t place = i; place > 0 && part.words[place - 1] > part.words[place]; place--)
            swap(part.words, place - 1, place);
}

/* The words of `wanted` are ranks, of which the part's first is `base`, and its weights their places in `found`. */
static void select_within(Part part, uint64_t base, Part wanted, double *found) {
    while (wanted.count > 0) {
        Part lower = take_lower(part), upper = part_from(part, lower.count);
        if (upper.count == 0) {
            for (size_t i = 0; i < wanted.count; i++) found[wanted.weights[i]] = double_of_word(part.words[0]);
            return;
        }
        uint64_t middle = base + (part.weights ? 0 : lower.count);
        for (size_t i = 0; part.weights && i < lower.count; i++) middle += lower.weights[i];
        Part wanted_lower = take_below(wanted, middle), wanted_upper = part_from(wanted, wanted_lower.count);
        if (lower.count < upper.count) {
            select_within(lower, base, wanted_lower, found);
            part = upper, base = middle, wanted = wanted_upper;
        } else {
            select_within(upper, middle, wanted_upper, found);
            part = lower, wanted = wanted_lower;
        }
    }
}

void words_select(uint64_t *words, uint64_t *weights, size_t count, const uint64_t *ranks, size_t rank_count,
                  uint64_t *scratch, double *found) {
    for (size_t i = 0; i < rank_count; i++) scratch[i] = ranks[i], scratch[rank_count + i] = i;
    select_within((Part){words, weights, count}, 0, (Part){scratch, scratch + rank_count, rank_count}, found);
}
