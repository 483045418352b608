/* SPDX-License-Identifier: MIT */
/* The two ways of counting perf events in cgroups. */
#ifndef LIB_SOURCES_CGROUP_METHODS_H
#define LIB_SOURCES_CGROUP_METHODS_H

#include "sources/cgroup/mount.h"
#include "sources/source.h"

struct pms_cgroup_method {
	size_t state_size; /* the state begins with a struct pms_cgroup_counters, which is not empty
			    */
	int (*start)(void *state, struct pms_scope *scope, pmustat_error *error);
	int (*read)(void *state, const struct pms_grid *grid, pmustat_error *error);
	int (*service)(void *state, pmustat_error *error);
	void (*close)(void *state); /* also after a failed start */
};

/* Each event once per CPU, shared out by a BPF program. Starting fails where that cannot work. */
extern const struct pms_cgroup_method pms_by_bpf_method;

/* Each event once per CPU and cgroup. */
extern const struct pms_cgroup_method pms_by_perf_method;

/* Load and drop the program. Returns 1 if it can read counters' times, 0 if not, or -errno. */
int pms_bpf_probe(pmustat_error *error);

/* Returns 0, or why the program cannot follow the cgroups of this mount. */
int pms_bpf_suits(const struct pms_cgroup_mount *mount, pmustat_error *error);

#endif
