/* The limits of this process's control group and of those above it, in cgroup v1 and v2. */
#pragma once

#include <stdint.h>

/* The lowest quota in processors, rounded up. UINT64_MAX if there is none. */
uint64_t cgroup_cpu_limit(void);
/* The lowest limit in bytes. UINT64_MAX if there is none. */
uint64_t cgroup_memory_limit(void);
