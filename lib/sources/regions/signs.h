/* SPDX-License-Identifier: MIT */
/* How a marked program learns that it is being counted, and tells pmustat if it could not. */
#ifndef LIB_SOURCES_REGIONS_SIGNS_H
#define LIB_SOURCES_REGIONS_SIGNS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Holds PID:FD:INODE. */
#define PMS_STORE_VARIABLE "PMUSTAT_REGIONS"

/* The same outlasts a cleared environment in this soft limit, which Linux does not enforce. */
#define PMS_STORE_LIMIT RLIMIT_LOCKS
#define PMS_LIMIT_FD_SHIFT 22
#define PMS_LIMIT_INODE_SHIFT 31

/* Above the numbers that the held child has open, and that shells hand out. */
#define PMS_SHARED_FD 63

/* Where a store is: under the same number in the command, and in /proc/PID/fd. */
struct pms_address {
	long pid, fd;
	uint64_t inode, inode_mask; /* a limit has room for only some of its bits */
};

/* 0 if the address does not fit. */
static inline uint64_t pms_address_as_limit(const struct pms_address *address)
{
	if (address->fd >> (PMS_LIMIT_INODE_SHIFT - PMS_LIMIT_FD_SHIFT))
		return 0;
	return (address->inode << PMS_LIMIT_INODE_SHIFT | address->fd << PMS_LIMIT_FD_SHIFT |
		address->pid) &
	       LONG_MAX;
}

/* These return whether there is one. A set-ID program trusts neither. */
static inline bool pms_address_in_variable(struct pms_address *address)
{
	char *text = secure_getenv(PMS_STORE_VARIABLE);

	if (!text)
		return false;
	address->pid = strtol(text, &text, 10);
	address->fd = strtol(text + !!*text, &text, 10);
	address->inode = strtoull(text + !!*text, NULL, 10);
	address->inode_mask = UINT64_MAX;
	return true;
}

static inline bool pms_address_in_limit(struct pms_address *address)
{
	struct rlimit limit;

	if (getrlimit(PMS_STORE_LIMIT, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY ||
	    getauxval(AT_SECURE))
		return false;
	address->pid = (long)(limit.rlim_cur % (1U << PMS_LIMIT_FD_SHIFT));
	address->fd = (long)(limit.rlim_cur % (1U << PMS_LIMIT_INODE_SHIFT) >> PMS_LIMIT_FD_SHIFT);
	address->inode = limit.rlim_cur >> PMS_LIMIT_INODE_SHIFT;
	address->inode_mask = (uint64_t)LONG_MAX >> PMS_LIMIT_INODE_SHIFT;
	return address->fd >= PMS_SHARED_FD;
}

#define PMS_IDLE_NAME "pmustat-markers"
#define PMS_NO_LIBRARY_NAME "pmustat-no-lib" /* it had an address, but not libpmustat */

/*
 * A program that finds no store cannot know whether one was hidden from it. It takes one of those
 * names for an instant, and a pmustat that follows it gets a record of that from the kernel.
 */
static inline void pms_announce_idle(const char *sign)
{
	char name[16];

	if (!prctl(PR_GET_NAME, name) && !prctl(PR_SET_NAME, sign))
		prctl(PR_SET_NAME, name);
}

#endif
