/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, and the lists such as "0-3,8" that spell them. */
#ifndef LIB_BASE_CPUSET_H
#define LIB_BASE_CPUSET_H

#include "base/memory.h"

#define PMS_CPU_LIMIT 8192

struct pms_cpuset {
	uint64_t word[PMS_CPU_LIMIT / 64];
};

#define pms_for_each_cpu(cpu, set) \
	for (int(cpu) = pms_cpuset_next(set, -1); (cpu) >= 0; (cpu) = pms_cpuset_next(set, cpu))

static inline bool pms_cpuset_has(const struct pms_cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < PMS_CPU_LIMIT && (set->word[cpu / 64] >> (cpu % 64) & 1);
}

static inline void pms_cpuset_add(struct pms_cpuset *set, int cpu)
{
	set->word[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

/* The lowest CPU above @after, or -1. */
int pms_cpuset_next(const struct pms_cpuset *set, int after);
unsigned int pms_cpuset_count(const struct pms_cpuset *set);

/* Empty text is the empty set. Returns 0, -EINVAL, or -ERANGE at PMS_CPU_LIMIT. */
int pms_cpuset_parse(const char *text, struct pms_cpuset *set);
int pms_cpuset_read(int dir_fd, const char *path, struct pms_cpuset *set);
const char *pms_cpuset_format(struct pms_arena *arena, const struct pms_cpuset *set);

#endif
