/* The terms of the filter right above a file scan: the operands of its top-level AND, but for `isnotnull`. */
#pragma once

#include "doctor/rules/rule.h"

#define DAY_WORDS "date dt ds day"
#define DATE_WORDS DAY_WORDS " month year hour"

typedef struct ScanColumn {
    Mention mention;
    bool is_partition, is_temporal;
} ScanColumn;

typedef struct Term {
    Bytes text;
    const ScanColumn *column, *partition_column; /* the first of each that it mentions, or NULL */
    bool has_other_columns;

    /* A comparison of an expression of columns with literals, turned so that the expression is on the left. */
    const char *comparison; /* "=", "<", "<=", ">", ">=" or "IN"; NULL for any other term */
    Bytes expression, literal;
    bool is_bare, is_wrapped; /* an element of an array or a map is neither */
} Term;

typedef struct ScanFilter {
    const SparkNode *scan;
    LIST_OF(ScanColumn *) columns;
    const ScanColumn *date_partition; /* the date-like partition column, or NULL */
    bool reads_all_partitions;
    LIST_OF(Term) terms;
} ScanFilter;

/* False unless the node is a filter right above a file scan. */
bool scan_filter_read(Exam *exam, const SparkNode *node, ScanFilter *out);

/* Whether the scan could have skipped partitions by this term, and did not. */
bool term_misses_pruning(const ScanFilter *filter, const Term *term);

/* Whether the text starts as "2024-05-01" does. */
bool starts_with_date(Bytes text);
/* Whether one of the name's words, which underscores separate, is among `words`. */
bool name_has_word(Arena *arena, Bytes name, const char *words);
