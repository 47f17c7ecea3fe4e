/* A join whose build keys turned out to be unique is a lookup: its keys determine the build columns. An aggregate that
 * groups by both can leave those columns out, and look them up once a group. */
#pragma once

#include "exec/join_probe.h"

typedef struct Lookup {
    const JoinOperator *join;
    ExprList build_columns, build_keys;
    Arena *arena; /* holds the table */
} Lookup;

typedef LIST_OF(Lookup) LookupList;

/* Removes the keys that other keys determine. The result says how to restore them, and has taken over the tables. */
LookupList lookups_reduce_keys(Stream *input, ExprList *keys);
void lookups_restore_keys(Stream *groups, LookupList lookups);
