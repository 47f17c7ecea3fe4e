/* Undoes what copying and pasting does to plan text, and splits it into lines. */
#pragma once

#include "base/list.h"

enum { MAX_TEXT_BYTES = 32 << 20, MAX_TEXT_LINES = 1000000 };

/* In "   :  +- Sort [a]", the indent is 3, the column 6, there is one colon, and the marker is '+'. */
typedef struct Line {
    Bytes text; /* after the marker; never empty */
    int32_t indent, column, colons;
    char marker;        /* '+' for a last child, ':' for another, or 0 */
    bool follows_blank; /* blank lines are left out */
    bool fills_width;   /* none is longer, so a terminal may have wrapped it */
    Bytes whole;        /* with its indentation */
    int64_t balance;    /* of brackets */
} Line;

typedef LIST_OF(Line) LineList;

FS_MUST_CHECK FsStatus lines_split(Arena *arena, Bytes text, LineList *lines, FsError *err);
