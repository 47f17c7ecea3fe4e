#include "exec/router.h"

#include "data/compare.h"
#include "exec/sort_order.h"

static int compare_keys(const Routing *routing, const Vector *const *a, uint32_t a_row, const Vector *const *b,
                        uint32_t b_row) {
    for (uint32_t i = 0; i < routing->positions.count; i++) {
        const Expr *key = routing->sort_keys.items[i];
        int order = value_compare_directed(a[i], a_row, b[i], b_row, key->descending, key->nulls_first);
        if (order) return order;
    }
    return 0;
}

static const Vector **keys_of(const Routing *routing, Arena *arena, const Batch *rows) {
    const Vector **keys = arena_array(arena, const Vector *, routing->positions.count);
    for (uint32_t i = 0; i < routing->positions.count; i++) keys[i] = rows->columns[routing->positions.items[i]];
    return keys;
}

static SortColumn sort_column(const Routing *routing, const Vector *const *keys, uint32_t i) {
    return (SortColumn){keys[i], routing->sort_keys.items[i]->descending, routing->sort_keys.items[i]->nulls_first};
}

static uint64_t *leading_words(const Routing *routing, Arena *arena, const Vector *const *keys) {
    uint64_t *words = arena_array(arena, uint64_t, keys[0]->length);
    sort_leading_words(sort_column(routing, keys, 0), words);
    return words;
}

static FsStatus choose_splitters(const QueryContext *query, Arena *arena, Router *router, Batch *sample, FsError *err) {
    const Routing *routing = &router->routing;
    uint32_t key_count = routing->positions.count, count = routing->count, *order;
    Batch *keys = batch_new(sample->arena, sample->row_count, key_count);
    keys->columns = keys_of(routing, sample->arena, sample);
    SortColumn *columns = arena_array(arena, SortColumn, key_count);
    for (uint32_t i = 0; i < key_count; i++) columns[i] = sort_column(routing, keys->columns, i);
    FS_TRY(sort_order(query, sample->arena, columns, key_count, sample->row_count, &order, err));

    uint32_t *chosen = arena_array(arena, uint32_t, count), chosen_count = 0, bucket = 0;
    router->buckets = arena_array(arena, uint32_t, 2 * (size_t)count);
    router->is_uniform = arena_new_array(arena, bool, 2 * (size_t)count);
    for (uint64_t i = 1; i < count; i++) {
        uint32_t place = (uint32_t)(i * sample->row_count / count), row = order[place];
        if (chosen_count > 0 && compare_keys(routing, keys->columns, chosen[chosen_count - 1], keys->columns, row) == 0)
            continue;
        uint32_t reach = sample->row_count / count / 2, earlier = order[place - FS_MIN(reach, place)],
                 later = order[FS_MIN(place + reach, sample->row_count - 1)];
        bool is_hot =
            routing->parts_hot_keys && (compare_keys(routing, keys->columns, earlier, keys->columns, row) == 0 ||
                                        compare_keys(routing, keys->columns, later, keys->columns, row) == 0);
        router->buckets[2 * (size_t)chosen_count] = bucket;
        router->buckets[2 * (size_t)chosen_count + 1] = bucket += is_hot;
        router->is_uniform[bucket++] = is_hot;
        chosen[chosen_count++] = row;
    }
    router->buckets[2 * (size_t)chosen_count] = bucket;
    router->bucket_count = bucket + 1;
    FS_TRY(batch_copy(arena, batch_select(keys, chosen, chosen_count), &router->splitters, err));
    router->splitter_words = leading_words(routing, arena, router->splitters->columns);
    return FS_OK;
}

FsStatus router_new(const QueryContext *query, Arena *arena, const Routing *routing, Batch *sample, const Router **out,
                    FsError *err) {
    Router *router = arena_new(arena, Router);
    *router = (Router){*routing, routing->method == ROUTE_TOGETHER ? 1 : routing->count};
    *out = router;
    return routing->method == ROUTE_BY_RANGE ? choose_splitters(query, arena, router, sample, err) : FS_OK;
}

static void route_by_range(const Router *router, Arena *scratch, const Vector *const *keys, uint32_t *buckets) {
    const uint64_t *words = leading_words(&router->routing, scratch, keys), *splitters = router->splitter_words;
    uint32_t count = router->splitters->row_count;
    for (uint32_t row = 0; row < keys[0]->length; row++) {
        uint32_t low = words_below(splitters, count, words[row], false), high = low;
        if (low < count && splitters[low] == words[row]) high = words_below(splitters, count, words[row], true);
        int order = 1;
        while (low < high && order != 0) {
            uint32_t middle = (low + high) / 2;
            order = compare_keys(&router->routing, keys, row, router->splitters->columns, middle);
            low = order < 0 ? low : middle + (order > 0);
            high = order < 0 ? middle : high;
        }
        buckets[row] = router->buckets[2 * low + (order == 0)];
    }
}

/* The hash is mixed anew at each depth, and so says nothing of where a table will put the bucket's rows. */
static void route_by_hash(const Router *router, Arena *scratch, const Vector *const *keys, uint32_t *buckets) {
    const Routing *routing = &router->routing;
    uint32_t count = keys[0]->length;
    uint64_t *hashes = arena_array(scratch, uint64_t, count), factor = 0x9E3779B97F4A7C15;
    vectors_hash(scratch, keys, routing->positions.count, count, hashes);
    for (uint32_t i = 0; i < routing->depth; i++) factor *= 0xD1342543DE82EF95;
    for (uint32_t row = 0; row < count; row++)
        buckets[row] = (uint32_t)((hashes[row] * factor >> 32) * router->bucket_count >> 32);
    for (uint32_t i = 0; routing->null_safe && i < routing->positions.count; i++)
        for (uint32_t row = 0; !routing->null_safe[i] && keys[i]->validity && row < count; row++)
            if (!bitmap_get(keys[i]->validity, row)) buckets[row] = row % router->bucket_count;
}

static const uint32_t *route(const Router *router, Arena *scratch, const Batch *rows) {
    const Routing *routing = &router->routing;
    const Vector **keys = keys_of(routing, scratch, rows);
    uint32_t *buckets = arena_new_array(scratch, uint32_t, rows->row_count);
    if (routing->method == ROUTE_BY_RANGE) route_by_range(router, scratch, keys, buckets);
    if (routing->method == ROUTE_BY_HASH) route_by_hash(router, scratch, keys, buckets);
    for (uint32_t row = 0; routing->method >= ROUTE_BY_NUMBER && row < rows->row_count; row++) {
        uint32_t number = ((const uint32_t *)keys[0]->values)[row];
        buckets[row] = routing->method == ROUTE_IN_TURN
                           ? (number * 0x9E3779B9 + row) % routing->count
                           : coalesced_partition(number - routing->first_number, routing->number_count, routing->count);
    }
    return buckets;
}

void router_order(const Router *router, Arena *scratch, const Batch *rows, uint32_t *order, uint32_t *ends) {
    uint32_t count = rows->row_count;
    const uint32_t *buckets = route(router, scratch, rows);
    for (uint32_t row = 0; row < count; row++) ends[buckets[row]]++;
    for (uint32_t bucket = 0, start = 0; bucket < router->bucket_count; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (uint32_t row = 0; row < count; row++) order[ends[buckets[row]]++] = row;
}
