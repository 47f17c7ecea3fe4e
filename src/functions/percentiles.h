/* What the exact and approximate percentiles share with each other and with windows. */
#pragma once

#include "functions/aggregate.h"

typedef enum PercentileKind { PERCENTILE_CONTINUOUS, PERCENTILE_DISCRETE, PERCENTILE_APPROXIMATE } PercentileKind;

/* The `data` of the bound function. */
typedef struct Percentiles {
    PercentileKind kind;
    const double *fractions;
    uint32_t count; /* at least 1; the results for an empty array of fractions are null */
    bool is_empty, descending, has_weights;
    double relative_error;
} Percentiles;

/* Reads the fractions at `index`, and sets the result type to `type` or an array of it. */
FS_MUST_CHECK FsStatus percentiles_bind(Arena *arena, const Argument *args, uint32_t index, const Type *type,
                                        BoundFunction *bound, Percentiles **out, FsError *err);

/* Fills a result row by row. Its arrays have room for one row. */
typedef struct PercentileWriter {
    Arena *arena;
    const Percentiles *wanted;
    Vector *result, *numbers;
    uint64_t *ranks; /* two for each fraction: those that the answer lies between */
    double *found;   /* the values at those ranks */
} PercentileWriter;

FS_MUST_CHECK FsStatus percentile_writer_start(Arena *arena, const BoundFunction *function, uint32_t row_count,
                                               PercentileWriter *out, FsError *err);
/* Sets `ranks` for a row with `total` values, at least one. */
void percentile_writer_rank(const PercentileWriter *writer, uint64_t total);
/* Writes the row from `found`; null if `total` is 0. */
void percentile_writer_put(const PercentileWriter *writer, uint32_t row, uint64_t total);
