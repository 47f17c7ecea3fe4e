/* Where arenas get their blocks. Large ones come from one region of huge pages, since faulting in small pages can take
 * longer than the work that fills them. Freed memory is used again from the lowest address up, and stays with the
 * process until `heap_trim`. */
#pragma once

#include "base/common.h"

/* Reserves the region, once for the process. Until then, or if that fails, blocks come from malloc. */
void heap_reserve(size_t limit_bytes);

/* These return NULL if there is no memory. */
void *heap_allocate(size_t size_bytes);
void *heap_grow(void *block, size_t old_bytes, size_t new_bytes);
void heap_free(void *block, size_t size_bytes);

/* Gives free memory back to the system, unless a block was allocated since the last call. */
void heap_trim(void);

/* Makes `malloc` keep what is freed too. For a process that runs little but the engine. */
void keep_freed_memory(void);
