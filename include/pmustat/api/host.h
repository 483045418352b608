/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: what a machine offers. */
#ifndef PMUSTAT_API_HOST_H
#define PMUSTAT_API_HOST_H

#include <pmustat/api/types.h>

struct pmustat_host_options {
	size_t size;
	const char *sysroot; /* read sys, proc and run below this directory */
	const char *cpuid;   /* choose vendor tables for this CPU */
	const char *tables;  /* a kernel's pmu-events/arch folder, in place of the index */
};

/* Reads nothing yet: files are read when a request needs them. @options may be NULL. */
int pmustat_host_open(const struct pmustat_host_options *options, pmustat_host **result,
		      pmustat_error *error);
void pmustat_host_close(pmustat_host *host);

/*
 * The walks below pass records that last until the visitor returns. A visitor that returns
 * other than 0 ends the walk with that result.
 */

enum pmustat_entry_type {
	PMUSTAT_ENTRY_HARDWARE = 1 << 0,
	PMUSTAT_ENTRY_SOFTWARE = 1 << 1,
	PMUSTAT_ENTRY_TOOL = 1 << 2, /* not counted through perf_event */
	PMUSTAT_ENTRY_CACHE = 1 << 3,
	PMUSTAT_ENTRY_PMU = 1 << 4, /* named by the kernel or the vendor */
	PMUSTAT_ENTRY_TRACEPOINT = 1 << 5,
	PMUSTAT_ENTRY_GAUGE = 1 << 10, /* a constant, a sensor or a GPU's figure */
	PMUSTAT_ENTRY_EVENTS = ((1 << 6) - 1) | PMUSTAT_ENTRY_GAUGE, /* all of the above */
	PMUSTAT_ENTRY_LIBPFM = 1 << 6, /* libpfm4's names, even if there are tables */
	PMUSTAT_ENTRY_METRIC = 1 << 7,
	PMUSTAT_ENTRY_GROUP = 1 << 8, /* of metrics */
	PMUSTAT_ENTRY_FORMAT =
		1 << 9, /* a PMU, with its terms and their ranges as the definition */
	/* libpfm4's events as it spells them, UNIT::EVENT:MASK, with its unit as the PMU. */
	PMUSTAT_ENTRY_LIBPFM_OWN = 1 << 11,
};

struct pmustat_entry {
	const char *name;	    /* as -e or -M takes it */
	const char *alias;	    /* a second name, or NULL */
	const char *kind;	    /* such as "Kernel PMU event" */
	const char *pmu;	    /* or NULL */
	const char *description;    /* or NULL */
	enum pmustat_status status; /* PMUSTAT_EXACT, or why this user cannot open it */
	const char *reason;

	enum pmustat_entry_type type;
	bool deprecated;
	/* Each of these may be NULL. */
	const char *core_pmu; /* a core PMU that counts it */
	const char *topic;    /* the vendor's, such as "pipeline" */
	const char *long_description;
	const char *groups; /* of a metric, separated by semicolons */
	/* These are sure to be filled in only if details were asked for. */
	const char *definition; /* an event's PMU/TERMS/, or a metric's formula */
	const char *scale_unit; /* a factor and then a unit, such as "100%" */
	const char *threshold;
	uint64_t period; /* that the vendor suggests for sampling an event, or 0 */
};
typedef int pmustat_entry_visitor(void *context, const struct pmustat_entry *entry);

/*
 * Visit the events that match @pattern in any letter case: a glob on the name, or plain text found
 * in the name, kind or description. NULL matches all.
 */
int pmustat_host_events(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
			void *context, pmustat_error *error);

struct pmustat_list_options {
	size_t size;
	const char *pattern; /* as above */
	unsigned int types;  /* the enum pmustat_entry_type to visit, ORed */
	bool details;
	/* An entry for each kind of core that has a cache event, and each instance of a unit. */
	bool each_core, each_instance;
};

/* The same for events, metrics or both, of some types only. */
int pmustat_host_list(pmustat_host *host, const struct pmustat_list_options *options,
		      pmustat_entry_visitor *visit, void *context, pmustat_error *error);

struct pmustat_cap_info {
	const char *name;
	const char *text; /* NULL if unknown */
	bool is_number;
	uint64_t number;
};

struct pmustat_pmu_info {
	const char *name;
	const char *problem; /* why its directory cannot be used, or NULL */
	uint32_t type;
	bool core;
	const char *cpus;      /* such as "0-3,8"; NULL if unrestricted */
	unsigned int counters; /* general counters found by trying; 0 if unknown */
	const struct pmustat_cap_info *caps;
	size_t cap_count;
};
typedef int pmustat_pmu_visitor(void *context, const struct pmustat_pmu_info *pmu);

int pmustat_host_pmus(pmustat_host *host, pmustat_pmu_visitor *visit, void *context,
		      pmustat_error *error);

struct pmustat_check {
	const char *name;
	bool ok;
	const char *detail;
	const char *remedy; /* or NULL */
};
typedef int pmustat_check_visitor(void *context, const struct pmustat_check *check);

/* Find, by trying, what stands in the way of counting. */
int pmustat_host_checks(pmustat_host *host, pmustat_check_visitor *visit, void *context,
			pmustat_error *error);

/* Save a tar archive that, unpacked, serves as a sysroot. A name ending in .gz is compressed. */
int pmustat_host_capture(pmustat_host *host, const char *path, pmustat_error *error);

/*
 * Remove from tracefs the definitions of probes that a killed process left there. They do nothing,
 * but keep their files in use. Any host that uses a probe does this too.
 */
void pmustat_host_remove_probes(pmustat_host *host);

/* A line that tells machines apart: CPU, number of CPUs and kernel. The host owns it. */
const char *pmustat_host_identity(pmustat_host *host);

#endif
