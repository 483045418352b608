/* SPDX-License-Identifier: MIT */
/* The state of counting by task with privilege. */
#ifndef LIB_SOURCES_PROGRAMS_BY_SWITCH_H
#define LIB_SOURCES_PROGRAMS_BY_SWITCH_H

#include "sources/bpf/loader.h"
#include "sources/programs/programs.h"
#include "sources/programs/slices.h"

#define PMS_SLICES_BATCH 128

enum {
	PMS_MAP_SHARED,
	PMS_MAP_CPUS,
	PMS_MAP_COUNTERS,
	PMS_MAP_TASKS,
	PMS_MAP_BLANK,
	PMS_MAP_TARGETS,
	PMS_MAP_CGROUPS,
	PMS_MAP_PROGRAMS,
	PMS_MAP_RECORDS,
	PMS_MAP_COUNT
};

struct pms_by_switch {
	struct pms_programs *programs;
	struct pms_slices_config wanted, config; /* before loading, and after */
	struct pms_bpf bpf;
	struct pms_bpf_map map[PMS_MAP_COUNT];
	int *clock; /* the descriptors of groups' clocks */
	size_t clock_count;
	struct pms_cgroups *cgroups;
	uint32_t *cgroup_id;	    /* of each that was asked for, as the program has it */
	void *tasks;		    /* a tsearch() tree */
	struct pms_reading *strays; /* by CPU and counter: what has gone to the ledger */
	uint64_t *keys;		    /* room for a batch of the table */
	char *entries;
	bool stopped;	 /* a CPU's counters have */
	int spawned_pid; /* the command's, if a spawner started it; or 0 */
	bool has_tasks;	 /* the table had some at the last read */
	bool is_done;	 /* the last read found that every task of the command had ended */
};

static inline struct pms_slices_cpu *pms_slices_cpu_at(const struct pms_by_switch *method, int cpu)
{
	return (void *)((char *)method->map[PMS_MAP_CPUS].memory +
			cpu * method->map[PMS_MAP_CPUS].value_bytes);
}

/* In the map of counters. The next is that of its group's clock. */
static inline uint32_t pms_slices_counter_key(const struct pms_by_switch *method, int cpu,
					      size_t index)
{
	return ((size_t)cpu * method->config.counters + index) * 2;
}

/* kept.c: give the loaded program to the host; and take it back, if it is the wanted one. */
void pms_slices_keep(struct pms_by_switch *method);
bool pms_slices_take_kept(struct pms_by_switch *method);

/* cgroup_targets.c. Unless @always, the program's cgroups are checked only if the tree changed. */
int pms_slices_find_cgroups(struct pms_by_switch *method, pmustat_error *error);
int pms_slices_follow_cgroups(struct pms_by_switch *method, bool always, pmustat_error *error);

/* slices.c: reading what slices.bpf.c has charged. Each pointer to void is the state. */
int pms_slices_take_record(void *context, void *record, size_t size);
void pms_slices_service(void *state);
int pms_slices_collect(void *state, pmustat_error *error);

/* Have each CPU charge the task that it is running. */
int pms_slices_flush(struct pms_by_switch *method);

#endif
