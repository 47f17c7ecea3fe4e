/* The limits of the container that we run in. */
#pragma once

#include "base/common.h"

/* Both give UINT64_MAX where there is no limit. */
uint64_t cgroup_memory_bytes(void);
uint64_t cgroup_core_count(void);
