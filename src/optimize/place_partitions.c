/* Drops every repartitioning that the query cannot observe. Each that stays gets the executor's form: its `exprs` are
 * sort keys, and unless it is by range, the first is the row's partition, or the one that the row comes from. */
#include "base/nesting.h"
#include "data/collation.h"
#include "eval/typed_window.h"
#include "optimize/rules.h"
#include "plan/partitions.h"

enum { MAX_OBSERVED_PARTITIONS = 1 << 20 };

/* What the query has said about the partitions of a node's rows. */
typedef struct Placement {
    bool is_chosen;
    const Plan *by; /* the repartitioning that they follow, if there is one and it can be repeated */
} Placement;

/* What the nodes above can tell about a node's partitions. */
typedef enum Interest {
    UNOBSERVED,
    OBSERVED_BY_PYTHON, /* a function of whole partitions, to which Spark promises no certain grouping */
    OBSERVED_EXACTLY,
} Interest;

static Interest own_interest(const Plan *plan) {
    return plan->kind == PLAN_PYTHON        ? OBSERVED_BY_PYTHON
           : node_observes_partitions(plan) ? OBSERVED_EXACTLY
                                            : UNOBSERVED;
}

static FsStatus place(const Typer *typer, Plan **slot, Interest interest, Placement *out);

static bool is_single(const Plan *by) { return by->partitions.count == 1 || by->partitions.is_merged; }

static FsStatus check_count(const Typer *typer, int32_t count) {
    if (count <= MAX_OBSERVED_PARTITIONS) return FS_OK;
    return fs_unsupported(typer->err, "Telling more than %d partitions apart", MAX_OBSERVED_PARTITIONS);
}

static FsStatus partition_of_row(const Typer *typer, const Plan *by, const Expr **out) {
    Arena *arena = typer->arena;
    if (by->partitions.method == PARTITION_BY_HASH) {
        LIST_EACH (key, by->exprs)
            if (type_contains((*key)->type, TYPE_MAP) || type_has_collation((*key)->type))
                return fs_unsupported(typer->err, "Telling apart the partitions by a map or a collated string");
        FS_TRY(typed_call(typer, "hash", by->exprs, out));
    } else if (by->partitions.method == PARTITION_BY_ID) {
        FS_TRY(typed_form(typer, EXPR_COALESCE, ARGS(by->exprs.items[0], typed_integer(arena, &type_int, 0)), out));
    } else {
        return typed_call(typer, "spark_partition_id", (ExprList){0}, out);
    }
    return typed_call(typer, "pmod", ARGS(*out, typed_integer(arena, &type_int, by->partitions.count)), out);
}

/* Puts a repartitioning like `by` above the plan. */
static FsStatus repartition(const Typer *typer, const Plan *by, Plan **plan) {
    FS_TRY(check_count(typer, by->partitions.count));
    Plan *node = *plan = node_over(typer->arena, PLAN_REPARTITION, *plan);
    node->partitions = by->partitions;
    node->exprs = by->exprs;
    if (by->partitions.method == PARTITION_BY_RANGE) return FS_OK;
    const Expr *partition;
    FS_TRY(partition_of_row(typer, by, &partition));
    Expr *key = syntax_node(typer->arena, EXPR_SORT_KEY, ARGS(partition));
    key->type = &type_int;
    node->exprs = exprs_of(typer->arena, key);
    if (by->partitions.method == PARTITION_BY_HASH) node->partitions.method = PARTITION_BY_ID;
    return FS_OK;
}

static const Plan into_one = {PLAN_REPARTITION, .partitions = {PARTITION_COALESCE, 1}};

static const Plan *partition_source(const Plan *plan) {
    while (node_keeps_partitions(plan)) plan = plan->inputs.items[0];
    return plan;
}

/* Which of a shuffle's partitions Spark joins depends on where they are stored. */
static FsStatus check_coalesce(const Typer *typer, const Plan *by) {
    const Plan *below = partition_source(by->inputs.items[0]);
    bool joins_shuffled = below->kind == PLAN_REPARTITION && below->partitions.method != PARTITION_COALESCE &&
                          !is_single(below) && below->partitions.count > by->partitions.count;
    if (!joins_shuffled || is_single(by)) return FS_OK;
    return fs_unsupported(typer->err, "Telling apart the partitions of a `coalesce` after a `repartition`");
}

static FsStatus place_repartition(const Typer *typer, Plan **slot, Interest interest, Placement *out) {
    const Plan *by = *slot;
    Plan *input = by->inputs.items[0];
    if (interest == OBSERVED_EXACTLY && by->partitions.method == PARTITION_COALESCE) FS_TRY(check_coalesce(typer, by));
    /* As in Spark, a shuffle makes one directly below it void. */
    while (by->partitions.method != PARTITION_COALESCE && input->kind == PLAN_REPARTITION)
        input = input->inputs.items[0];
    Interest own = own_interest(by);
    FS_TRY(place(typer, &input, FS_MAX(interest, own), out));
    if (is_single(by))
        *out = (Placement){true, &into_one};
    else
        *out = (Placement){true, by->partitions.method == PARTITION_BY_HASH ? by : NULL};
    *slot = input;
    if (!interest)
        note_rewrite(typer, "PlacePartitions",
                     "Dropped a repartition or coalesce, since nothing above it can tell partitions apart.", NULL,
                     NULL);
    return interest ? repartition(typer, by, slot) : FS_OK;
}

/* Without chosen partitions there may as well be one, and a total order is also an order within each. */
static FsStatus sort_locally(const Typer *typer, Plan **slot, Interest interest, Placement placement) {
    if (!placement.is_chosen) return FS_OK;
    if (placement.by == &into_one) return interest ? repartition(typer, &into_one, slot) : FS_OK;
    ExprList keys = (*slot)->exprs;
    *slot = (*slot)->inputs.items[0];
    FS_TRY(repartition(typer, &(Plan){.partitions = {PARTITION_COALESCE}}, slot));
    (*slot)->exprs = exprs_concatenate(typer->arena, (*slot)->exprs, keys);
    return FS_OK;
}

/* Spark leaves rows where they are if each group already lies in one partition. */
static bool keeps_groups_whole(const Plan *by, ExprList keys) {
    for (uint32_t i = 0; by && i < by->exprs.count; i++) {
        bool is_key = false;
        LIST_EACH (key, keys) is_key |= (*key)->kind == EXPR_COLUMN && expr_equal(*key, by->exprs.items[i]);
        if (!is_key) return false;
    }
    return by != NULL;
}

/* Restates a repartitioning of one input of a union over the union's columns. NULL if it needs others. */
static const Plan *over_union(Arena *arena, const Plan *by, const Plan *input, const Plan *set) {
    if (!by || by == &into_one) return by;
    LIST_EACH (key, by->exprs)
        if (!expr_reads_only(*key, input->output)) return NULL;
    ColumnMap columns = column_map_pairs(arena, input->output, set->output);
    Plan *restated = plan_copy(arena, by);
    restated->exprs = exprs_substitute(&columns, by->exprs);
    return restated;
}

static bool place_alike(const Plan *a, const Plan *b) {
    bool are_alike = a && b && a->partitions.count == b->partitions.count && a->exprs.count == b->exprs.count;
    for (uint32_t i = 0; are_alike && i < a->exprs.count; i++)
        are_alike = expr_equal(a->exprs.items[i], b->exprs.items[i]);
    return are_alike;
}

static bool is_partition_id(const Expr *expr, const void *unused) { return expr_calls(expr, "spark_partition_id"); }

/* Which side's partitions a join keeps, if any, depends on Spark's guess at the sizes of the two. */
static FsStatus check_not_across_join(const Typer *typer, const Plan *plan) {
    if (plan->inputs.count != 1 || !node_has(plan, is_partition_id, NULL)) return FS_OK;
    const Plan *below = partition_source(plan->inputs.items[0]);
    for (uint32_t side = 0; below->kind == PLAN_JOIN && side < 2; side++)
        if (plan_chooses_partitions(below->inputs.items[side]))
            return fs_unsupported(typer->err, "`spark_partition_id` after a join of repartitioned rows");
    return FS_OK;
}

static FsStatus place_inputs(const Typer *typer, Plan *plan, Interest interest, Placement *out) {
    *out = (Placement){0};
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        Placement own;
        FS_TRY(place(typer, &plan->inputs.items[i], interest, &own));
        if (plan->kind == PLAN_SET) own.by = over_union(typer->arena, own.by, plan->inputs.items[i], plan);
        *out = (Placement){out->is_chosen || own.is_chosen, i == 0 || place_alike(out->by, own.by) ? own.by : NULL};
    }
    return FS_OK;
}

/* Without adaptive execution, Spark leaves the rows of a shuffle in as many partitions as the setting says. */
static Placement shuffled_placement(const Typer *typer, const Plan *plan) {
    ExprList keys = typer->settings->adapts_partitions ? (ExprList){0} : node_shuffle_keys(plan);
    if (keys.count == 0) return (Placement){0};
    return (Placement){true, plan_shuffle(typer->arena, NULL, keys, typer->settings->shuffle_partitions)};
}

static FsStatus place(const Typer *typer, Plan **slot, Interest interest, Placement *out) {
    FS_TRY(nesting_check(0, typer->err));
    Plan *plan = *slot;
    if (plan->kind == PLAN_REPARTITION) return place_repartition(typer, slot, interest, out);
    if (plan->kind == PLAN_RANGE) {
        *out = (Placement){plan->range.partition_count > 0, plan->range.partition_count == 1 ? &into_one : NULL};
        if (!interest) plan->range.partition_count = 0;
        return check_count(typer, plan->range.partition_count);
    }
    Interest own = own_interest(plan);
    if (own) FS_TRY(check_not_across_join(typer, plan));
    FS_TRY(place_inputs(typer, plan, node_keeps_partitions(plan) ? FS_MAX(interest, own) : own, out));
    if (plan->kind == PLAN_SORT && plan->sort.is_local) return sort_locally(typer, slot, interest, *out);
    if (plan->kind == PLAN_SET) /* Spark joins the partitions of inputs that are partitioned alike */
        return interest && out->by ? repartition(typer, out->by, slot) : FS_OK;
    if (node_keeps_partitions(plan)) return FS_OK;

    bool stays = plan->kind == PLAN_AGGREGATE ? keeps_groups_whole(out->by, plan->keys)
                 : plan->kind == PLAN_WINDOW
                     ? keeps_groups_whole(out->by, window_partition(expr_unaliased(plan->exprs.items[0])))
                     : false;
    if (plan->kind == PLAN_LIMIT)
        *out = (Placement){true, &into_one};
    else if (!stays)
        *out = interest ? shuffled_placement(typer, plan) : (Placement){0};
    return interest && out->by ? repartition(typer, out->by, slot) : FS_OK;
}

FsStatus place_partitions(const Typer *typer, Plan **plan) { return place(typer, plan, UNOBSERVED, &(Placement){0}); }
