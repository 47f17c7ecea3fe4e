/* The rows and the statistics of each page of a column that does not repeat. */
#pragma once

#include "formats/parquet/footer.h"

typedef struct IndexedPage {
    uint64_t first_row, end_row;
    Statistics statistics;
} IndexedPage;

/* The pages cover the rows in order, and none is empty. Leaves `*pages` alone if there is no sound index. */
FS_MUST_CHECK FsStatus page_index_read(Arena *arena, const File *file, const Statistics *chunk, uint64_t row_count,
                                       const IndexedPage **pages, FsError *err);
