/* Takes the wrappers out of a plan, and works out what each subtree holds. */
#include "doctor/arguments.h"
#include "doctor/lookup.h"

enum { MAX_KNOWN_INPUTS = 4 };

typedef struct Finisher {
    Arena *arena;
    SparkPlan *plan;
    Lookup exchanges; /* by their arguments */
} Finisher;

static void fill_in(int64_t *figure, int64_t value) {
    if (*figure == UNKNOWN) *figure = value;
}

/* "[a#1], Exchange hashpartitioning(a#1, 200)" */
static SparkNode described_exchange(const SparkNode *reused) {
    Bytes rest = reused->arguments, output;
    return node_parse(next_item(&rest, &output) ? rest : (Bytes){0});
}

/* A log repeats the whole subtree under a reused exchange. */
static bool repeats_exchange(const Finisher *finisher, const SparkNode *reused) {
    Bytes arguments = described_exchange(reused).arguments;
    return (text_has(arguments, "#") || text_has(arguments, "id=")) && lookup_get(finisher->exchanges, arguments);
}

static SparkNode *unwrap(Finisher *finisher, SparkNode *node, bool is_final) {
    SparkNodeList subqueries = {0};
    for (SparkNode *inner;; node = inner) {
        finisher->plan->is_adaptive |= node->kind == NODE_ADAPTIVE || node->kind == NODE_SECTION;
        if (node->kind == NODE_ADAPTIVE) is_final = text_has(node->arguments, "isFinalPlan=true");
        if (node->kind == NODE_SECTION) is_final = text_is(node->name, "Final Plan");
        if (node->kind == NODE_REUSED && repeats_exchange(finisher, node)) node->inputs.count = 0;
        node->is_final = is_final;
        if (node->inputs.count != 1 || !(kind_is_wrapper(node->kind) || node->kind == NODE_REUSED)) break;
        inner = node->inputs.items[0];
        fill_in(&inner->figures.rows, node->figures.rows);
        fill_in(&inner->figures.bytes, node->figures.bytes);
        fill_in(&inner->figures.time_ms, node->figures.time_ms);
        fill_in(&inner->figures.stage, node->figures.stage);
        inner->shuffle.is_read_coalesced =
            node->shuffle.is_read_coalesced || (node->kind == NODE_WRAPPER && text_has(node->arguments, "coalesced"));
        if (text_is(node_plain_name(node), "ShuffleMapStage")) shuffle_read_origin(&inner->shuffle, node->arguments);
        LIST_EACH (subquery, node->subqueries) list_push(finisher->arena, &subqueries, *subquery);
    }
    LIST_EACH (subquery, subqueries) node_adopt(finisher->arena, node, *subquery);
    return node;
}

static void hash_subtree(Arena *arena, SparkNode *node) {
    Bytes arguments = text_before(text_before(node->arguments, "[plan_id="), "[id=");
    uint64_t name = hash_text(node->name, 0);
    node->identity = hash_text(arguments, name);
    ArenaMark mark = arena_mark(arena);
    node->shape = hash_text(without_ids(arena, arguments), name);
    arena_rewind(arena, mark);
    if (!text_has(arguments, "#")) node->identity += (uint64_t)node->number; /* its details may be cut off */
    LIST_EACH (input, node->inputs) {
        node->identity = hash_text(KEY_OF((*input)->identity), node->identity);
        node->shape = hash_text(KEY_OF((*input)->shape), node->shape);
    }
}

static bool lacks_input(const SparkNode *node) {
    if (kind_is_join(node->kind)) return node->inputs.count < 2;
    return node->inputs.count == 0 && node->kind >= NODE_PROJECT && node->kind < NODE_CACHE;
}

static void visit(Finisher *finisher, SparkNode **place, SparkNode *parent) {
    SparkPlan *plan = finisher->plan;
    SparkNode *node = *place = unwrap(finisher, *place, parent && parent->is_final);
    node->parent = parent;
    /* No operator that a rule knows has so many, and rules read an operator once for each of its inputs. */
    if (node->inputs.count > MAX_KNOWN_INPUTS) node->kind = NODE_OTHER;
    if (parent) node->is_cached = parent->is_cached || (parent->kind == NODE_CACHE_SCAN && node->kind != NODE_SUBQUERY);
    if (parent && node->kind != NODE_SUBQUERY)
        node->exchange_above = kind_is_exchange(parent->kind) ? parent : parent->exchange_above;
    node->id = plan->nodes.count;
    list_push(finisher->arena, &plan->nodes, node);
    plan->is_cut_short |= lacks_input(node);
    plan->is_streaming |= node->kind == NODE_STREAMING ||
                          (text_starts(node->name, "WriteTo") && text_has(node->arguments, "MicroBatchWrite"));
    LIST_EACH (input, node->inputs) visit(finisher, input, node);
    LIST_EACH (subquery, node->subqueries) visit(finisher, subquery, node);
    node->last_id = plan->nodes.count - 1;
    if (kind_is_exchange(node->kind)) lookup_put(finisher->exchanges, node->arguments, node);
}

static void resolve_reused(const Finisher *finisher, SparkNode *node) {
    SparkNode described = described_exchange(node);
    if (!kind_is_exchange(described.kind)) return;
    node->kind = described.kind;
    node->arguments = described.arguments;
    node->original = lookup_get(finisher->exchanges, described.arguments);
    if (!node->original) return;
    fill_in(&node->figures.bytes, node->original->figures.bytes);
    fill_in(&node->figures.rows, node->original->figures.rows);
}

static int64_t rows_of_inputs(const SparkNode *node) {
    if (node->inputs.count == 0 || kind_is_join(node->kind)) return UNKNOWN;
    int64_t total = 0;
    LIST_EACH (input, node->inputs)
        if ((*input)->contents.rows == UNKNOWN || __builtin_add_overflow(total, (*input)->contents.rows, &total))
            return UNKNOWN;
    return total;
}

static bool is_single_row(const SparkNode *node) {
    if (node->kind == NODE_AGGREGATE) return node->has_keys && node->keys.size == 0;
    if (node->kind == NODE_LIMIT) return limit_row_count(node) == 1;
    bool passes_rows = kind_is_row_wise(node->kind) || kind_is_exchange(node->kind);
    return passes_rows && node->inputs.count == 1 && node->inputs.items[0]->contents.is_single_row;
}

static Contents contents_of(const SparkNode *node) {
    if (node->original) return node->original->contents;
    bool is_join = kind_is_join(node->kind);
    Contents contents = {is_join,
                         is_single_row(node),
                         node->kind == NODE_AGGREGATE,
                         node->kind == NODE_LIMIT,
                         node->figures.rows == UNKNOWN ? rows_of_inputs(node) : node->figures.rows,
                         node->scan};
    LIST_EACH (input, node->inputs) {
        const Contents *below = &(*input)->contents;
        contents.has_join |= below->has_join;
        contents.has_aggregate |= below->has_aggregate && !is_join;
        contents.has_limit |= below->has_limit && !is_join;
        if (!contents.first_scan) contents.first_scan = below->first_scan;
        bool is_plain = kind_is_row_wise((*input)->kind) || (*input)->kind == NODE_SCAN;
        if (is_plain) contents.plain_scan = (*input)->kind == NODE_SCAN ? *input : below->plain_scan;
    }
    return contents;
}

static void apply_estimates(const SparkNode *join) {
    for (uint32_t side = 0; side < 2; side++) {
        SparkNode *exchange = join_exchange(join, side);
        if (!exchange || exchange->figures.bytes != UNKNOWN) continue;
        exchange->figures.bytes = join->join.estimates[side];
        exchange->is_estimate = true;
    }
}

/* Depth first, so that an exchange mostly comes before those that reuse it. */
static void summarize(SparkNode *node) {
    LIST_EACH (input, node->inputs) summarize(*input);
    LIST_EACH (subquery, node->subqueries) summarize(*subquery);
    node->contents = contents_of(node);
}

void spark_plan_finish(Arena *arena, SparkPlan *plan) {
    Finisher finisher = {arena, plan, lookup_make(arena)};
    visit(&finisher, &plan->root, NULL);
    for (uint32_t id = plan->nodes.count; id-- > 0;) {
        SparkNode *node = plan->nodes.items[id];
        if (node->kind == NODE_REUSED) resolve_reused(&finisher, node);
        node_read_arguments(arena, node);
        if (kind_is_join(node->kind)) apply_estimates(node);
        hash_subtree(arena, node);
    }
    /* The second pass serves a reused exchange that comes before its original. */
    summarize(plan->root);
    summarize(plan->root);
}
