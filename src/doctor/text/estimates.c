/* A join or a cache is known in both plans by the columns that it mentions, and a join keeps the order of its sides. */
#include "doctor/text/estimates.h"

#include "doctor/lookup.h"

typedef struct Estimate {
    int64_t bytes[2];      /* of each side of a join, or of a cache */
    struct Estimate *next; /* the one before it that mentions the same columns */
} Estimate;

typedef struct Matcher {
    Arena *arena;
    Lookup estimates;
} Matcher;

/* The same for the same set of ids, in any order and however often each is mentioned. */
static uint64_t signature_of(Arena *arena, const SparkNode *node) {
    Bytes text = node->arguments;
    if (node->kind == NODE_CACHE) bracket_contents(node->arguments, &text);
    ArenaMark mark = arena_mark(arena);
    Lookup seen = lookup_make(arena);
    uint64_t signature = node->kind == NODE_CACHE;
    for (Mention mention; next_mention(&text, true, &mention);)
        if (lookup_count(seen, mention.id) == 1) signature += hash_text(mention.id, 0);
    arena_rewind(arena, mark);
    return signature;
}

static void remember(Matcher *matcher, const SparkNode *node, Estimate estimate) {
    uint64_t signature = signature_of(matcher->arena, node);
    estimate.next = lookup_get(matcher->estimates, KEY_OF(signature));
    lookup_put(matcher->estimates, KEY_OF(signature), arena_copy(matcher->arena, &estimate, sizeof(estimate)));
}

/* Returns whether the node's size is a product, as it is at and above a join. */
static bool collect(Matcher *matcher, const SparkNode *node) {
    bool is_join = text_is(node->name, "Join"), is_product = is_join || kind_is_join(node->kind);
    Estimate estimate = {{UNKNOWN, UNKNOWN}};
    for (uint32_t side = 0; side < node->inputs.count; side++) {
        const SparkNode *input = node->inputs.items[side];
        if (collect(matcher, input))
            is_product = true;
        else if (side < 2)
            estimate.bytes[side] = input->figures.bytes;
    }
    if (node->kind == NODE_CACHE) {
        is_product &= node->figures.rows == UNKNOWN; /* a cache that is built has been measured */
        estimate.bytes[0] = is_product ? UNKNOWN : node->figures.bytes;
    }
    if (is_join || node->kind == NODE_CACHE) remember(matcher, node, estimate);
    return is_product;
}

/* Goes in the reverse of the order of collecting, so that joins on the same columns pair up. */
static void distribute(Matcher *matcher, SparkNode *node) {
    if (kind_is_join(node->kind) || node->kind == NODE_CACHE) {
        uint64_t signature = signature_of(matcher->arena, node);
        const Estimate *estimate = lookup_get(matcher->estimates, KEY_OF(signature));
        if (estimate) lookup_put(matcher->estimates, KEY_OF(signature), estimate->next);
        if (estimate) memcpy(node->join.estimates, estimate->bytes, sizeof(estimate->bytes));
        if (estimate && node->kind == NODE_CACHE) node->figures.bytes = estimate->bytes[0];
    }
    if (node->kind == NODE_CACHE) return; /* the logical plan ends there */
    for (uint32_t i = node->inputs.count; i-- > 0;) distribute(matcher, node->inputs.items[i]);
}

void estimates_apply(Arena *arena, const SparkNode *logical, SparkNode *physical) {
    Matcher matcher = {arena, lookup_make(arena)};
    collect(&matcher, logical);
    distribute(&matcher, physical);
}
