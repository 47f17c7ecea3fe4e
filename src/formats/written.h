/* The files that a write is to make, and those that it made. */
#pragma once

#include "formats/encoder.h"
#include "io/file.h"

typedef struct WriteTarget {
    const Encoder *encoder;
    const char *folder;
    /* The rows have the encoder's columns, and then a string for each of these. It names the row's folder. */
    NameList partition_names;
    uint64_t max_file_rows; /* 0: any number */
    bool wants_empty_file;  /* if there are no rows, and no partition columns */
} WriteTarget;

typedef struct WrittenFile {
    FileInfo info;
    const char *relative_path;
    NameList partition_values; /* NULL for a null or empty one */
    uint64_t row_count;
    Bytes footer;
} WrittenFile;

typedef LIST_OF(WrittenFile) WrittenFileList;
