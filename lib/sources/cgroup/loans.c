// SPDX-License-Identifier: MIT
// Taking back the slots of cgroups that have no row.
#include "sources/cgroup/loans.h"

#include <errno.h>
#include <pmustat/monitor.h>

#include "base/memory.h"

int pms_loans_add(struct pms_loans *loans, struct pms_loan loan)
{
	if (pms_grow(&loans->loan, &loans->capacity, loans->count + 1, sizeof(loan)) < 0)
		return -ENOMEM;
	loans->loan[loans->count++] = loan;
	return 0;
}

void pms_loans_recall(const struct pms_loans *loans, struct pms_charge *charge)
{
	for (size_t i = 0; i < loans->count; i++)
		pms_charge_unassign(charge, loans->loan[i].id);
}

int pms_loans_settle(struct pms_loans *loans, struct pms_charge *charge, unsigned int bank)
{
	const size_t words = pms_charge_slot_words(charge);
	uint64_t *slots = pms_charge_slots(charge, bank);
	bool astray = false;
	int ret = 0;

	while (!ret && loans->count) {
		const struct pms_loan *loan = &loans->loan[--loans->count];
		uint64_t *word = slots + loan->slot * words;

		for (size_t i = 0; i < words; i++) {
			if (loan->heir != PMUSTAT_SLOT_NONE)
				slots[loan->heir * words + i] += word[i];
			astray |= loan->astray && word[i];
			word[i] = 0;
		}
		ret = pms_charge_free_slot(charge, loan->slot);
	}
	return ret ?: astray;
}
