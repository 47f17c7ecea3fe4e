/* Finds the trees and the details in text that has anything else around them. */
#pragma once

#include "doctor/text/details.h"
#include "doctor/text/lines.h"

/* What the line before a tree says that it is. */
typedef enum TreeRole {
    TREE_UNTITLED,
    TREE_PHYSICAL,
    TREE_OPTIMIZED,
    TREE_IGNORED,
    TREE_FIRST_SUBTREE, /* codegen mode */
    TREE_LATER_SUBTREE,
    TREE_SUBQUERY, /* formatted mode */
} TreeRole;

typedef struct Block {
    Details *details; /* NULL for a tree */
    int64_t number;   /* of the operator that the details are of, or that hosts the subquery */
    TreeRole role;
    LineList lines; /* one for each operator */
} Block;

typedef LIST_OF(Block) BlockList;

FS_MUST_CHECK FsStatus blocks_find(Arena *arena, LineList lines, BlockList *blocks, FsError *err);
