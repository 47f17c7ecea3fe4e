/* Rules out rows by a row group's statistics, bloom filters and page indexes. An index that is corrupt rules out none.
 */
#pragma once

#include "formats/format.h"
#include "formats/parquet/binding.h"

typedef struct RowRange {
    uint64_t begin, end;
} RowRange;

typedef LIST_OF(RowRange) RowRangeList;

typedef struct RowGroupFacts {
    Arena *scratch;
    const FileRequest *request;
    const File *file;
    const FileBinding *binding;
    const Statistics *statistics; /* for each leaf */
    uint64_t row_count;
} RowGroupFacts;

/* The rows that may meet the request's condition, in order. `*all_pass` is as for a FilePiece. */
FS_MUST_CHECK FsStatus find_candidate_rows(const RowGroupFacts *group, RowRangeList *out, bool *all_pass, FsError *err);

/* The bounds as two values of the column's type, or NULL if they cannot be trusted. */
const Vector *statistics_range(Arena *scratch, const Conversion *conversion, const Statistics *statistics,
                               FsError *err);
