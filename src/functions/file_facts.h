/* What a row can tell of the file that it was read from. The optimizer turns each call into a column of the scan. */
#pragma once

#include "functions/function.h"

typedef enum FileFact {
    FILE_URI = 1, /* file:///a */
    FILE_PATH,    /* file:/a */
    FILE_NAME,
    FILE_SIZE,
    FILE_BLOCK_START,
    FILE_MODIFIED,
    FILE_ROW_INDEX,
    FILE_PARTITION, /* its number among those of the source; each file of a Delta table has its own */
} FileFact;

/* 0 for any other function. */
FileFact function_file_fact(const BoundFunction *function);
