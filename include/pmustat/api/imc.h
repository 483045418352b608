/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: the run mode of POWER's in-memory nest counters. */
#ifndef PMUSTAT_API_IMC_H
#define PMUSTAT_API_IMC_H

#include <pmustat/api/types.h>

/*
 * A change is made on all the chosen chips or on none, and is first written to a journal under
 * /run. What a process leaves behind by dying in a change or a lease is undone by the next call
 * here, or the next meter. Failures include -EINVAL for an unknown mode or chip, -ENODEV with no
 * nest PMUs, -ENOENT without the debugfs files, -EPERM under lockdown, -EACCES without root, -EBUSY
 * during a lease, and -ETIMEDOUT if the microcode does not answer.
 */

typedef struct pmustat_imc pmustat_imc;
typedef struct pmustat_imc_lease pmustat_imc_lease;

/* Put every chip in @mode, a name or a number. Open meters after this, and close them first. */
int pmustat_imc_lease_take(pmustat_host *host, const char *mode, pmustat_imc_lease **result,
			   pmustat_error *error);

/* Put everything back and free the lease, which may be NULL. */
int pmustat_imc_lease_return(pmustat_imc_lease *lease, pmustat_error *error);

/* The number of a mode such as "powerbus" or "1". */
int pmustat_imc_mode_parse(const char *text, unsigned int *mode, pmustat_error *error);

/* Choose chips by id, as in "0,8"; NULL means all. Changes nothing. */
int pmustat_imc_open(pmustat_host *host, const char *chips, pmustat_imc **result,
		     pmustat_error *error);
void pmustat_imc_close(pmustat_imc *imc);

/* These three outlast the process, until pmustat_imc_restore() undoes them all. */
int pmustat_imc_pause(pmustat_imc *imc, pmustat_error *error);
int pmustat_imc_resume(pmustat_imc *imc, pmustat_error *error);
int pmustat_imc_set(pmustat_imc *imc, unsigned int mode, pmustat_error *error);
int pmustat_imc_restore(pmustat_imc *imc, pmustat_error *error);

struct pmustat_imc_chip {
	unsigned int id;
	uint64_t mode, command; /* the words of the control block */
	const char *mode_name;	/* the number as text, if it is not a known mode */
	const char *state;	/* "running", "paused" or "unknown" */
	const char *microcode;	/* "running", "paused" or "not started"; NULL if not exported */
	bool confirmed;		/* the microcode reports that state; else it is only requested */
	bool restorable;	/* pmustat_imc_restore() has something to undo */
	bool recovered;		/* this object undid what a dead process had left */
	bool abandoned;		/* a dead process left a change that is not yet undone */
	int holder;		/* the process that has a lease or is making a change, or 0 */
	const char *summary;	/* all of that in words, without the mode */
};
typedef int pmustat_imc_visitor(void *context, const struct pmustat_imc_chip *chip);

/* Visit the chosen chips in order, as the walks of a host do. */
int pmustat_imc_status(pmustat_imc *imc, pmustat_imc_visitor *visit, void *context,
		       pmustat_error *error);

#endif
