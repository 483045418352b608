// SPDX-License-Identifier: MIT
/* Lists of threads, each with the monitor that it belongs to. */
#include "sources/resctrl/members.h"

#include <stdlib.h>

int pms_members_add(struct pms_members *members, int tid, uint32_t monitor)
{
	return pms_append(members->member, members->count, members->capacity,
			  (struct pms_member){ .tid = tid, .monitor = monitor });
}

/* Of two entries for one thread, the listed one sorts before the remembered one. */
static int compare_members(const void *a, const void *b)
{
	const struct pms_member *first = a, *second = b;

	return first->tid != second->tid ? first->tid - second->tid
					 : first->remembered - second->remembered;
}

struct pms_member *pms_members_find(const struct pms_members *members, int tid)
{
	return members->count ? bsearch(&tid, members->member, members->count,
					sizeof(*members->member), pms_compare_ids)
			      : NULL;
}

/* A thread that moves during a scan can be listed twice. Hidden ones are all numbered 0. */
void pms_members_sort(struct pms_members *members)
{
	size_t kept = 0;

	if (members->count)
		qsort(members->member, members->count, sizeof(*members->member), compare_members);
	for (size_t i = 0; i < members->count; i++) {
		int tid = members->member[i].tid;

		if (tid >= 0 && (!kept || !tid || tid != members->member[kept - 1].tid))
			members->member[kept++] = members->member[i];
	}
	members->count = kept;
}

uint64_t pms_members_hash(const struct pms_members *members)
{
	uint64_t sum = members->count;

	for (size_t i = 0; i < members->count; i++) {
		uint64_t mix = (uint64_t)members->member[i].monitor << 32 |
			       (uint32_t)members->member[i].tid;

		for (int round = 0; round < 2; round++)
			mix = (mix ^ mix >> 29) * UINT64_C(0x9e3779b97f4a7c15);
		sum += mix ^ mix >> 32;
	}
	return sum;
}
