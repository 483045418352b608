/* SPDX-License-Identifier: MIT */
/* The PMUs that sysfs describes. The host owns everything here. */
#ifndef LIB_HOST_PMU_H
#define LIB_HOST_PMU_H

#include "base/cpuset.h"
#include "host/host.h"

#define PMS_PMU_DIR "sys/bus/event_source/devices"

struct pms_pmu {
	pmustat_host *host;
	const char *name;

	/* Valid after pms_pmu_load(). */
	bool loaded;
	const char *problem; /* why its directory cannot be used, or NULL */
	uint32_t type;
	bool core;		       /* a CPU's own counters */
	bool uncore;		       /* has a cpumask: opened only there, for no task */
	const struct pms_cpuset *cpus; /* its cpumask or cpus; NULL if unrestricted */

	/* Valid for a core PMU after pms_core_pmus(). */
	const char *cpuid; /* as pms_read_cpuid() gives it */
	bool arm, intel;
	bool has_slots; /* Intel's event "slots" */

	/* Caches. */
	struct pms_format *formats;
	struct pms_names events;
	bool events_listed;
	bool arm_events_read;
	uint64_t arm_missing; /* see pms_arm_lacks() */
	bool long_probed, long_is_native;
};

struct pms_pmus {
	int dir_fd;
	struct pms_pmu *pmu; /* in natural order, and not yet loaded */
	size_t count;
	struct pms_pmu **core; /* see pms_core_pmus() */
	size_t core_count;
};

/* A machine with no such directory has no PMUs. */
int pms_pmus(pmustat_host *host, struct pms_pmus **result, pmustat_error *error);

/* The same, with core[] filled in and loaded: more than one on a hybrid machine. */
int pms_core_pmus(pmustat_host *host, struct pms_pmus **result, pmustat_error *error);

/* Returns 0, a transient failure, or -EINVAL with problem set. */
int pms_pmu_load(struct pms_pmu *pmu);

/* Fill in @error for a failure to load or read the PMU, and return @code. */
int pms_pmu_fail(const struct pms_pmu *pmu, int code, pmustat_error *error);

/* Whether it has a list of CPUs that is empty, as cpu_atom's is on a chip without small cores. */
static inline bool pms_pmu_is_offline(const struct pms_pmu *pmu)
{
	return pmu && pmu->cpus && pms_cpuset_next(pmu->cpus, -1) < 0;
}

/* Whether @name means this PMU: itself, a glob, or a name less "uncore_" and its number. */
bool pms_pmu_matches(const struct pms_pmu *pmu, const char *name);

/* Read a file in its directory, such as "identifier"; as pms_read_text(). @folder may be ".". */
int pms_pmu_read(const struct pms_pmu *pmu, const char *folder, const char *file, char *text,
		 size_t size);

/* A folder that is absent or unreadable is empty. Returns 0 or a transient failure. */
int pms_pmu_list(struct pms_pmu *pmu, const char *folder, struct pms_names *names);

/* A numeric file in caps/. -ENODATA if it is absent or 0, which both mean unknown. */
int pms_pmu_cap(const struct pms_pmu *pmu, const char *name, uint64_t *value);

/* Where a term's value goes: into the bits of mask in config[word], lowest first. */
struct pms_format {
	struct pms_format *next;
	const char *name;
	unsigned int word;
	uint64_t mask;
};

/* Returns 0 or -errno: -ENOENT if it has no such term, -EINVAL if the file is malformed. */
int pms_pmu_format(struct pms_pmu *pmu, const char *term, const struct pms_format **result);

#endif
