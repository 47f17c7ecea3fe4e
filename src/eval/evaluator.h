/* Evaluates analysed expressions over batches. An evaluator belongs to one thread. */
#pragma once

#include "data/batch.h"
#include "plan/expr.h"

typedef struct Evaluator Evaluator;

/* `input` lists the columns of the batches to come. */
FS_MUST_CHECK FsStatus evaluator_new(Arena *arena, const QueryContext *query, ExprList exprs, ExprList input,
                                     Evaluator **out, FsError *err);

/* Tells functions such as `rand` where the next batches come from. */
void evaluator_start_morsel(Evaluator *evaluator, uint32_t morsel);

/* Computes expression `index`, in any encoding. The result is valid as long as the batch, and until the next call. */
FS_MUST_CHECK FsStatus evaluator_run(Evaluator *evaluator, uint32_t index, Batch *batch, const Vector **out,
                                     FsError *err);

/* Finds the rows where the condition `index` is true. `*rows` is NULL if that is all of them. Only the columns that the
 * condition reads need be set. */
FS_MUST_CHECK FsStatus evaluator_select(Evaluator *evaluator, uint32_t index, Batch *batch, const uint32_t **rows,
                                        uint32_t *count, FsError *err);

/* The value of an expression that reads no column, as a flat vector of one row. */
FS_MUST_CHECK FsStatus evaluate_constant(Arena *arena, const QueryContext *query, const Expr *expr, const Vector **out,
                                         FsError *err);
