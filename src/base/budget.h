/* The one memory budget that every arena of an engine charges. */
#pragma once

#include <stdatomic.h>

#include "base/common.h"

typedef struct MemoryBudget {
    size_t limit_bytes;
    atomic_size_t used_bytes;
    /* Frees what was kept only to save time, and says whether there was any. May be NULL. */
    bool (*reclaim)(void *context);
    void *reclaim_context;
} MemoryBudget;

/* Most of the memory that the machine, the container and the process's own limits allow. */
size_t budget_default_limit(void);

/* Charges the bytes unless that would pass the limit. */
FS_MUST_CHECK bool budget_try_charge(MemoryBudget *budget, size_t size_bytes);
size_t budget_free_bytes(const MemoryBudget *budget);
/* Whether something that holds so much, and needs about as much again to finish, should turn to disk. What can
 * be reclaimed goes first. */
bool budget_is_tight(MemoryBudget *budget, size_t held_bytes);

void budget_overdraw(MemoryBudget *budget, size_t size_bytes);
void budget_refund(MemoryBudget *budget, size_t size_bytes);
