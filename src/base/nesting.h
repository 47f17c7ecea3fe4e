/* Bounds recursion over user input. */
#pragma once

#include "base/error.h"

/* The deepest plan or expression that we accept. */
enum { NESTING_LIMIT = 10000 };

/* Whether the calling thread's stack is nearly used up. */
bool stack_is_low(void);

/* Fails when `depth` passes the limit or the stack is nearly used up. Pass 0 where the depth is not counted. */
FS_MUST_CHECK FsStatus nesting_check(uint32_t depth, FsError *err);
