/* SPDX-License-Identifier: MIT */
/* The state of counting a command by task with no privilege. */
#ifndef LIB_SOURCES_PROGRAMS_BY_EXIT_H
#define LIB_SOURCES_PROGRAMS_BY_EXIT_H

#include "sources/programs/exit_tasks.h"
#include "sources/programs/programs.h"

#define PMS_CPU_CLOCK SIZE_MAX

/* An event on one CPU whose tasks report to it. The members of a group follow their leader. */
struct pms_reporter {
	struct pms_by_exit *method;
	int fd, cpu;
	size_t counter; /* or PMS_CPU_CLOCK, for the event that measures a task's time on the CPU */
	struct pms_ring ring;	 /* with samples, only a leader has one */
	size_t members;		 /* of the group that it leads; or 0 */
	int timer_fd, faults_fd; /* that take the group's samples; or -1 */
};

struct pms_by_exit {
	struct pms_programs *programs;
	struct pms_exit_tasks tasks;
	struct pms_reporter *reporter;
	size_t reporter_count;
	struct pms_ring *sideband; /* by online CPU */
	size_t sideband_count;
	struct pms_reading *given; /* by counter: what has gone to the ledger */
	struct pms_reading *total;
	bool lost;	/* tasks were forgotten, and may be part of any later rest */
	bool sampled;	/* the kernel writes nothing at an exit */
	bool throttled; /* it has held samples back, and may have stopped their groups */
};

/* by_exit.c: add a @reading of @reporter to @sum, which is by counter. */
void pms_reporter_add(const struct pms_reporter *reporter, const struct pms_reading *reading,
		      struct pms_reading *sum);

/* samples.c: add the events that take samples to each group, which was opened with @how. */
int pms_samples_open(struct pms_by_exit *method, struct pms_open how);
int pms_samples_map(struct pms_reporter *leader, size_t size);

/* Charge the samples up to @until_ns, to which the tasks have been followed. */
void pms_samples_take(struct pms_by_exit *method, uint64_t until_ns);

/* With the totals just read: who gets what no sample has shown; or NULL, if one still may. */
struct pms_account *pms_samples_settle(struct pms_by_exit *method);

#endif
