/* SPDX-License-Identifier: MIT */
/* The state behind pmustat_imc, for the files that change, describe and watch the chips. */
#ifndef LIB_SOURCES_IMC_CONTROL_H
#define LIB_SOURCES_IMC_CONTROL_H

#include "sources/imc/store.h"

struct pmustat_imc {
	struct pms_imc_debugfs debugfs;
	struct pms_imc_journal journal; /* as last loaded */
	uint64_t chosen, recovered;	/* sets of chips */
	int lock_fd;			/* -1 unless this is changing or leasing the chips */
};

/* Load the journal, and undo what a dead process left. What a live one holds is left alone. */
int pms_imc_recover(pmustat_imc *imc, pmustat_error *error);

/* A mode's name, or else its number. */
struct pms_imc_label {
	char text[24];
};
struct pms_imc_label pms_imc_label(uint64_t mode);

#endif
