/* Formatted mode numbers the operators of its tree, and lists their details below it. */
#pragma once

#include "doctor/lookup.h"
#include "doctor/tree.h"

typedef struct DetailField {
    Bytes name, value;
} DetailField;

typedef struct Details {
    Bytes heading; /* after the number */
    LIST_OF(DetailField) fields;
    bool is_followed; /* by another operator's, so it is not cut short */
    /* Older versions of Spark number a cached plan apart, so that operators may share a number. */
    struct Details *next;
    bool is_used;
} Details;

/* The 7 of "(7) Filter", or UNKNOWN for any other line. */
int64_t details_number(Bytes line);
/* Takes a line such as "Keys [2]: [a#1, b#2]". False for any other. */
bool details_add_field(Arena *arena, Details *details, Bytes line);

void details_remember(Lookup by_number, int64_t number, Details *details);
/* Gives a numbered node the arguments that simple mode would. False if `by_number` lacks its details. Nodes come
 * children first, as their details do. */
bool details_apply(Arena *arena, Lookup by_number, SparkNode *node);
