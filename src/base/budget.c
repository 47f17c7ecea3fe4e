#include "base/budget.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"

size_t budget_default_limit(void) {
    uint64_t available = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t container = cgroup_memory_bytes();
    available = FS_MIN(available, container);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0) available = FS_MIN(available, address_space.rlim_cur);
    return available / 4 * 3; /* the client, the Python workers and the page cache need the rest */
}

bool budget_try_charge(MemoryBudget *budget, size_t size_bytes) {
    if (!budget) return true;
    if (size_bytes > budget->limit_bytes) return false;
    do {
        if (atomic_fetch_add(&budget->used_bytes, size_bytes) + size_bytes <= budget->limit_bytes) return true;
        budget_refund(budget, size_bytes);
    } while (budget->reclaim && budget->reclaim(budget->reclaim_context));
    return false;
}

size_t budget_free_bytes(const MemoryBudget *budget) {
    size_t used = budget->used_bytes;
    return budget->limit_bytes - FS_MIN(used, budget->limit_bytes);
}

bool budget_is_tight(MemoryBudget *budget, size_t held_bytes) {
    while (held_bytes > budget->limit_bytes / 64 && held_bytes > budget_free_bytes(budget) / 5 * 2)
        if (!budget->reclaim || !budget->reclaim(budget->reclaim_context)) return true;
    return false;
}

void budget_overdraw(MemoryBudget *budget, size_t size_bytes) {
    if (budget) atomic_fetch_add(&budget->used_bytes, size_bytes);
}

void budget_refund(MemoryBudget *budget, size_t size_bytes) {
    if (budget) atomic_fetch_sub(&budget->used_bytes, size_bytes);
}
