/* Functions that take lambdas. Their arguments are some values and then the lambdas. A kernel gets only the values,
 * flat and with their nulls, and runs a lambda over many elements at a time. */
#pragma once

#include "functions/collections/collection.h"

/* One lambda of a call, before its body is analysed. */
typedef struct LambdaSite {
    Arena *arena;
    const SqlSettings *settings;
    const Argument *values;
    uint32_t index;          /* among the call's lambdas */
    uint32_t variable_count; /* as it was written */
} LambdaSite;

typedef struct HigherOrder {
    uint32_t value_count;
    /* Checks the values, and appends the lambda's parameters. */
    FsStatus (*parameters)(const LambdaSite *site, FieldList *out, FsError *err);
} HigherOrder;

/* Appends the element of the value `index`, or its key and value. */
FS_MUST_CHECK FsStatus lambda_takes_elements(const LambdaSite *site, uint32_t index, TypeKind kind, FieldList *out,
                                             FsError *err);

/* For a `bind`: the lambda at `index` must give this type, but for field names and nullability. NULL is cast. */
FS_MUST_CHECK FsStatus lambda_gives(Arena *arena, BoundFunction *bound, uint32_t index, const Type *type, FsError *err);

/* What the evaluator gives a kernel. */
typedef struct Lambdas {
    FsStatus (*apply)(const struct Lambdas *self, uint32_t index, Arena *arena, const uint32_t *rows,
                      const Vector *const *parameters, const Vector **out, FsError *err);
} Lambdas;

/* Runs a lambda on each row of the flat `parameters`. `rows` says which of the call's rows each belongs to. The result
 * is flat, and lasts as long as `arena` but only until that lambda runs again. */
static inline FsStatus lambda_apply(const Call *call, uint32_t index, Arena *arena, const uint32_t *rows,
                                    const Vector *const *parameters, const Vector **out, FsError *err) {
    return call->lambdas->apply(call->lambdas, index, arena, rows, parameters, out, err);
}

/* comparator_sort.c */
Kernel comparator_sort_kernel;
