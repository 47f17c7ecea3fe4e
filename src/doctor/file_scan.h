/* What a scan of files reads. */
#pragma once

#include "doctor/tree.h"

typedef struct FileScan {
    Bytes format;    /* in lower case */
    Bytes table;     /* the table's name, else the last part of its path; may be empty */
    Bytes source;    /* tells one table from another; empty if that is cut off */
    Bytes only_path; /* empty if there are several, or it is cut off */
    Bytes output;    /* its columns, as items */
    bool is_output_closed;
    /* As printed, with their brackets. `data` is NULL for one that is missing. */
    Bytes partition_filters, pushed_filters, data_filters, runtime_filters, read_schema;
} FileScan;

/* NULL if the node scans something else. */
const FileScan *file_scan_parse(Arena *arena, const SparkNode *node);

/* The "Key" that the text starts with if ": " follows, else nothing. */
Bytes leading_field_name(Bytes text);

static inline bool list_is_complete(Bytes list) { return text_ends(list, "]") && !text_ends(list, "...]"); }
static inline bool scan_is_of_text(const FileScan *scan) { return text_is_among(scan->format, "csv json text"); }
static inline bool scan_is_one_gzip_file(const FileScan *scan) {
    return scan_is_of_text(scan) && text_ends(scan->only_path, ".gz");
}
