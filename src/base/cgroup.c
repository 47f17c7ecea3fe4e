#include "base/cgroup.h"

#include <stdio.h>
#include <stdlib.h>

/* The number at this position of the file's first line. "max", -1 and a missing file all mean no limit. */
static uint64_t read_limit(const char *path, int position) {
    FILE *file = fopen(path, "re");
    if (!file) return UINT64_MAX;
    char line[64];
    char *next = fgets(line, sizeof(line), file);
    fclose(file);
    long long value = 0;
    for (int i = 0; next && i <= position; i++) value = strtoll(next, &next, 10);
    return value > 0 ? (uint64_t)value : UINT64_MAX;
}

uint64_t cgroup_memory_bytes(void) {
    uint64_t limit = read_limit("/sys/fs/cgroup/memory.max", 0);
    return limit != UINT64_MAX ? limit : read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes", 0);
}

uint64_t cgroup_core_count(void) {
    uint64_t quota = read_limit("/sys/fs/cgroup/cpu.max", 0), period = read_limit("/sys/fs/cgroup/cpu.max", 1);
    if (quota == UINT64_MAX) {
        quota = read_limit("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", 0);
        period = read_limit("/sys/fs/cgroup/cpu/cpu.cfs_period_us", 0);
    }
    return quota == UINT64_MAX || period == UINT64_MAX ? UINT64_MAX : (quota + period - 1) / period;
}
