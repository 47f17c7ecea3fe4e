/* Makes a tree of the lines that draw one. */
#pragma once

#include "doctor/text/lines.h"
#include "doctor/tree.h"

/* There are several roots where the top is cut off. An Initial Plan that another replaces is left out. */
FS_MUST_CHECK FsStatus outline_parse(Arena *arena, LineList lines, SparkNodeList *roots, FsError *err);
