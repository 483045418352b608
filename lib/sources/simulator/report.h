/* SPDX-License-Identifier: MIT */
/* Reading what the simulator's processes wrote. */
#ifndef LIB_SOURCES_SIMULATOR_REPORT_H
#define LIB_SOURCES_SIMULATOR_REPORT_H

#include "../../../simulator/protocol.h"
#include "base/memory.h"

/* The counts of a program or a function, or with an empty label of everything. */
struct pms_sim_item {
	const char *label; /* first, to sort by */
	uint64_t processes;
	uint64_t count[SIM_COUNTERS];
};

/* All zero is empty. */
struct pms_sim_report {
	char *data;
	const char *simulator;	   /* how it describes itself */
	struct pms_sim_item *item; /* by label; one for each */
	size_t count, capacity;
};

/* Labels are programs with @by_program. Fails unless every process ran to its end. */
int pms_sim_report_read(struct pms_sim_report *report, const char *path, bool by_program,
			pmustat_error *error);
void pms_sim_report_free(struct pms_sim_report *report);

#endif
