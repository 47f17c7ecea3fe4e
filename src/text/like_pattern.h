/* The patterns of LIKE. A pattern is cut at each `%`; taking each piece at its first match never needs to go back. */
#pragma once

#include "base/list.h"

typedef struct LikePiece {
    Bytes text; /* with a byte that UTF-8 never uses for each `_` */
    bool has_wildcard;
} LikePiece;

typedef struct LikePattern {
    LikePiece first, last; /* tied to the ends of the text */
    LIST_OF(LikePiece) middle;
    bool has_percent; /* otherwise `first` is the whole pattern */
} LikePattern;

/* `escape` is one character. */
FS_MUST_CHECK FsStatus like_compile(Arena *arena, Bytes pattern, Bytes escape, LikePattern *out, FsError *err);
bool like_matches(const LikePattern *pattern, Bytes text);
