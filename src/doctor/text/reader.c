#include "doctor/text/reader.h"

#include "doctor/text/blocks.h"
#include "doctor/text/estimates.h"
#include "doctor/text/outline.h"
#include "io/file.h"

typedef struct Subquery {
    SparkNode *root;
    int64_t host;
} Subquery;

/* The parts of the plan that is being read. */
typedef struct Draft {
    TreeRole role;
    SparkNodeList roots;
    const SparkNode *logical;
    LIST_OF(Subquery) subqueries;
    Lookup details, nodes; /* by number */
    bool lacks_details;
} Draft;

typedef struct Reader {
    Arena *arena;
    SparkPlanList *plans;
    Draft draft;
    const SparkNode *logical; /* for the next plan */
    bool saw_logical;
    size_t argument_bytes;
    FsError *err;
} Reader;

/* Returns whether the node is logical. A physical one, such as a command, loses the logical plan printed below it. */
static bool prune_logical(SparkNode *node) {
    bool is_logical = node->kind == NODE_LOGICAL;
    uint32_t kept = 0;
    LIST_EACH (input, node->inputs) {
        bool is_bare_cache = (*input)->kind == NODE_CACHE && node->kind != NODE_CACHE_SCAN;
        if (prune_logical(*input) || is_bare_cache)
            is_logical |= !node->is_surely_physical && !kind_is_wrapper(node->kind);
        else
            node->inputs.items[kept++] = *input;
    }
    node->inputs.count = kept;
    return is_logical;
}

/* Two points make a plan: one for a known operator, and another if it is surely physical. */
static uint32_t plan_likeness(const SparkNode *node) {
    uint32_t points = (node->kind != NODE_UNKNOWN) + node->is_surely_physical;
    LIST_EACH (input, node->inputs) points += plan_likeness(*input);
    return points;
}

static FsStatus apply_details(Reader *reader, SparkNode *node, size_t depth) {
    Draft *draft = &reader->draft;
    FS_TRY(spark_plan_check_limits(0, depth, reader->err));
    LIST_EACH (input, node->inputs) FS_TRY(apply_details(reader, *input, depth + 1));
    if (node->number != UNKNOWN) {
        draft->lacks_details |= !details_apply(reader->arena, draft->details, node);
        lookup_put(draft->nodes, KEY_OF(node->number), node);
    }
    /* Any number of nodes may share one number's details. */
    reader->argument_bytes += node->arguments.size;
    if (reader->argument_bytes > 2 * (size_t)MAX_TEXT_BYTES)
        return fs_fail(reader->err, "SIZE_LIMIT_EXCEEDED", "The operators' details come to more than %d MiB.",
                       MAX_TEXT_BYTES >> 19);
    return FS_OK;
}

static size_t depth_of(const SparkNode *node) {
    size_t depth = 0;
    for (; node; node = node->parent) depth++;
    return depth;
}

/* One that several operators host is printed for each. */
static FsStatus attach_subqueries(Reader *reader, SparkNode *root) {
    Draft *draft = &reader->draft;
    LIST_EACH (subquery, draft->subqueries) {
        if (lookup_get(draft->nodes, KEY_OF(subquery->root->number))) continue;
        SparkNode *host = lookup_get(draft->nodes, KEY_OF(subquery->host));
        SparkNode *node = node_new(reader->arena, bytes_of("Subquery"));
        node_adopt(reader->arena, host ? host : root, node);
        node_adopt(reader->arena, node, subquery->root);
        FS_TRY(apply_details(reader, subquery->root, depth_of(subquery->root)));
    }
    return FS_OK;
}

/* Returns a hash of the subtree, and counts those of all the subtrees inside it. */
static uint64_t count_inner_trees(const SparkNode *node, Lookup inner) {
    uint64_t hash = hash_text(node->arguments, hash_text(node->name, 0));
    for (uint32_t i = 0; i < node->inputs.count + node->subqueries.count; i++) {
        const SparkNode *child =
            i < node->inputs.count ? node_input(node, i) : node->subqueries.items[i - node->inputs.count];
        uint64_t below = count_inner_trees(child, inner);
        lookup_count(inner, KEY_OF(below));
        hash = hash_text(KEY_OF(below), hash);
    }
    return hash;
}

/* Codegen mode prints a subtree again inside each one above it. */
static SparkNode *common_root(Arena *arena, SparkNodeList roots) {
    if (roots.count == 1) return roots.items[0];
    Lookup inner = lookup_make(arena);
    uint64_t *hashes = arena_array(arena, uint64_t, roots.count);
    for (uint32_t i = 0; i < roots.count; i++) hashes[i] = count_inner_trees(roots.items[i], inner);
    SparkNode *root = node_new(arena, bytes_of("Subtrees"));
    for (uint32_t i = 0; i < roots.count; i++)
        if (lookup_count(inner, KEY_OF(hashes[i])) == 1) node_adopt(arena, root, roots.items[i]);
    return root->inputs.count == 1 && root->subqueries.count == 0 ? root->inputs.items[0] : root;
}

static FsStatus finish_plan(Reader *reader) {
    Arena *arena = reader->arena;
    Draft *draft = &reader->draft;
    if (draft->roots.count == 0) return FS_OK;
    SparkPlan plan = {arena_printf(arena, "Plan %u", reader->plans->count + 1), common_root(arena, draft->roots),
                      .is_whole = draft->role == TREE_PHYSICAL, .duration_ms = UNKNOWN};
    FS_TRY(apply_details(reader, plan.root, 0));
    FS_TRY(attach_subqueries(reader, plan.root));
    if (draft->logical) estimates_apply(arena, draft->logical, plan.root);
    plan.is_cut_short = draft->lacks_details;
    spark_plan_finish(arena, &plan);
    list_push(arena, reader->plans, plan);
    return FS_OK;
}

static FsStatus start_plan(Reader *reader, TreeRole role) {
    FS_TRY(finish_plan(reader));
    reader->draft = (Draft){role, .logical = reader->logical, .details = lookup_make(reader->arena),
                            .nodes = lookup_make(reader->arena)};
    reader->logical = NULL;
    return FS_OK;
}

static FsStatus read_tree(Reader *reader, const Block *block) {
    SparkNodeList roots = {0}, physical = {0};
    reader->saw_logical |= block->role == TREE_IGNORED || block->role == TREE_OPTIMIZED;
    if (block->role == TREE_IGNORED) return FS_OK;
    FS_TRY(outline_parse(reader->arena, block->lines, &roots, reader->err));
    if (block->role == TREE_OPTIMIZED) {
        reader->logical = roots.items[0];
        return FS_OK;
    }
    LIST_EACH (root, roots) {
        bool is_logical = prune_logical(*root);
        reader->saw_logical |= is_logical;
        bool is_titled = block->role != TREE_UNTITLED && root == roots.items;
        if (is_titled || (!is_logical && plan_likeness(*root) >= 2)) list_push(reader->arena, &physical, *root);
    }
    if (physical.count == 0) return FS_OK;
    Draft *draft = &reader->draft;
    bool is_part = draft->roots.count > 0 && (block->role == TREE_LATER_SUBTREE || block->role == TREE_SUBQUERY);
    if (!is_part) FS_TRY(start_plan(reader, block->role));
    LIST_EACH (root, physical) {
        if (is_part && block->role == TREE_SUBQUERY)
            list_push(reader->arena, &draft->subqueries, (Subquery){*root, block->number});
        else
            list_push(reader->arena, &draft->roots, *root);
    }
    return FS_OK;
}

static FsStatus fail_without_plan(const Reader *reader, Bytes text) {
    const char *found = "It holds neither a Spark plan nor a Spark event.";
    if (text_trim(text).size == 0) found = "It is empty.";
    if (reader->saw_logical) found = "It holds a logical plan, but no physical one.";
    if (text_has(text, "Found 0 WholeStageCodegen")) found = "Codegen mode prints no plan until the query has run.";
    return read_fail(reader->err,
                     "%s Expected what df.explain() prints from `== Physical Plan ==` on, or an event log.", found);
}

FsStatus plan_text_read(Arena *arena, Bytes text, SparkPlanList *plans, FsError *err) {
    Reader reader = {arena, plans, .err = err};
    LineList lines = {0};
    BlockList blocks = {0};
    FS_TRY(lines_split(arena, text, &lines, err));
    FS_TRY(blocks_find(arena, lines, &blocks, err));
    LIST_EACH (block, blocks) {
        if (!block->details)
            FS_TRY(read_tree(&reader, block));
        else if (reader.draft.roots.count > 0)
            details_remember(reader.draft.details, block->number, block->details);
    }
    FS_TRY(finish_plan(&reader));
    return plans->count > 0 ? FS_OK : fail_without_plan(&reader, text);
}
