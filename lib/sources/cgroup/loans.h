/* SPDX-License-Identifier: MIT */
/*
 * Slots that the kernel gave to new cgroups which match no pattern.
 *
 * The program cannot match names, so with patterns it gives every new cgroup a slot. One that turns
 * out to have no row holds its slot only until the next flush.
 */
#ifndef LIB_SOURCES_CGROUP_LOANS_H
#define LIB_SOURCES_CGROUP_LOANS_H

#include "sources/cgroup/program.h"

struct pms_loans {
	struct pms_loan {
		uint64_t id;
		uint32_t slot;
		uint32_t heir; /* the slot that takes over its counts, or PMUSTAT_SLOT_NONE */
		bool astray;   /* it is not known where the cgroup is, and so who that should be */
	} * loan;	       /* malloc-ed */
	size_t count, capacity;
};

/* Returns 0 or -ENOMEM. */
int pms_loans_add(struct pms_loans *loans, struct pms_loan loan);

/* Stop charging the slots. Comes before a flush. */
void pms_loans_recall(const struct pms_loans *loans, struct pms_charge *charge);

/*
 * After that flush, pass on their counts in the idle @bank and free them. Returns -errno, or
 * whether some counts were astray.
 */
int pms_loans_settle(struct pms_loans *loans, struct pms_charge *charge, unsigned int bank);

#endif
