/* What the parts of the first pass share. */
#pragma once

#include "formats/delta/source.h"
#include "optimize/rules.h"
#include "plan/fingerprint.h"

typedef struct Lowering {
    const Typer *typer;
    ColumnMap current; /* analysed ids to the columns that now stand for them */
    ColumnMap visits,
        sources; /* by the address of an analysed node: how often it is reached, and what is reread for it */
    ColumnMap firsts, by_fingerprint; /* the first node that computes the same rows, by address and by a hash */
    Fingerprinter *fingerprinter;     /* NULL until the plan branches */
    bool has_recursion;
    bool asks_origins; /* some node wants its rows' file or partition, which kept rows have lost */
    PlanList shared;
    SnapshotList snapshots;
} Lowering;

/* lower.c. Leaves `current` as it was. */
FS_MUST_CHECK FsStatus lower_subquery(Lowering *lowering, const Plan *analyzed, Plan **out);

/* share.c */
void count_visits(Lowering *lowering, const Plan *analyzed);
/* Whether the analysed node is better computed once. */
bool is_worth_sharing(const Lowering *lowering, const Plan *analyzed);
const Plan *source_for(const Lowering *lowering, const Plan *analyzed);
void set_source(Lowering *lowering, const Plan *analyzed, const Plan *source);
/* Has the rows computed once, and replaces `*plan` by a reread with the same ids. */
const Plan *share(Lowering *lowering, Plan **plan);
/* The same, for a list of the caller's. */
const Plan *share_in(Arena *arena, PlanList *all, Plan **plan);
Plan *root_above(Arena *arena, PlanList shared, Plan *plan);
/* Runs `visit` on each part of a lowered plan. What it shares in `all` joins the plan's root, before that part. */
FS_MUST_CHECK FsStatus share_within(Arena *arena, Plan **plan, PlanList *all,
                                    FsStatus (*visit)(void *context, Plan **part), void *context);

/* roll_up.c. `*slot` sums or takes extremes over grouping sets, of rows that are unique by `keys`. Does nothing unless
 * each set lies within the one before. */
FS_MUST_CHECK FsStatus roll_up_in_steps(const Typer *typer, PlanList *shared, ExprList keys, Plan **slot);
/* The source's columns under new ids. */
Plan *reread_of(Arena *arena, const Plan *source);

/* subqueries.c */
/* Replaces the subqueries in the node's lowered expressions by columns, from joins that it puts below the node. */
FS_MUST_CHECK FsStatus join_subqueries(Lowering *lowering, Plan **plan);
/* `*plan` is a lowered join whose right input has parameters. `*right_columns` stand for that input's columns. */
FS_MUST_CHECK FsStatus join_laterally(Lowering *lowering, Plan **plan, ExprList *right_columns);

/* decorrelate.c */
/* A subquery without parameters: its rows are `results` for the pairs of an outer row and a row of `plan` that meet
 * `conditions`. */
typedef struct Joinable {
    Plan *plan;
    ExprList conditions, results;
} Joinable;

/* `values` are read from `*outer`, which may be replaced by a plan with more columns. */
FS_MUST_CHECK FsStatus decorrelate(Lowering *lowering, Plan **outer, Plan *subquery, ExprList parameters,
                                   ExprList values, Joinable *out);
/* Adds a column that an outer join pads with null, and that is otherwise true. */
const Expr *add_presence(Arena *arena, Plan **plan);
