/* SPDX-License-Identifier: MIT */
/* An event as the user named it, and its encoding on each PMU that counts it. */
#ifndef LIB_EVENTS_EVENT_H
#define LIB_EVENTS_EVENT_H

#include <pmustat/core.h>

#include "host/pmu.h"

enum pms_flag {
	PMS_EXCLUDE_USER = 1 << 0,
	PMS_EXCLUDE_KERNEL = 1 << 1,
	PMS_EXCLUDE_HV = 1 << 2,
	PMS_EXCLUDE_IDLE = 1 << 3,
	PMS_EXCLUDE_HOST = 1 << 4,
	PMS_EXCLUDE_GUEST = 1 << 5,
	PMS_PINNED = 1 << 6,
	PMS_EXCLUSIVE = 1 << 7,
	PMS_WEAK = 1 << 8,
	PMS_MODES_CHOSEN = 1 << 9,   /* the user gave u, k or h */
	PMS_GUESTS_CHOSEN = 1 << 10, /* the user gave G or H */
	PMS_RELOAD = 1 << 11,	     /* have an interrupt reload the counter, if there is one */
};

/* What perf_event_open() is told. A breakpoint's address and length are config[1] and [2]. */
struct pms_encoding {
	uint32_t type;
	uint32_t breakpoint_type;
	uint64_t config[5];
	unsigned int flags;
};

/* An event on one PMU instance. */
struct pms_part {
	struct pms_event *event;
	struct pms_part *next; /* of the same event */
	struct pms_pmu *pmu;   /* NULL for software, tracepoints, breakpoints, or with no PMU */
	struct pms_encoding encoding;
	uint64_t counter_mask, fixed_mask; /* as in struct pms_alias */
	bool fixed_only;
	bool missing;	 /* its kind of core lacks the event, or is offline */
	bool has_no_pmu; /* sysfs shows none for it, and the kernel has agreed */

	/* Set by the plan. */
	struct pmustat_demand demand; /* on a core PMU; zero until it is needed */
	enum {
		PMS_UNTRIED,
		PMS_OPENS,
		PMS_REFUSED
	} trial;
	struct pms_group *group;
	struct pms_part *next_in_group;
};

enum pms_event_kind {
	PMS_EVENT_PERF,
	PMS_EVENT_OCCUPANCY,
	PMS_EVENT_TOTAL_BYTES,
	PMS_EVENT_LOCAL_BYTES,
	PMS_EVENT_ENERGY,
	PMS_EVENT_DURATION,
	PMS_EVENT_USER_TIME,
	PMS_EVENT_SYSTEM_TIME,
	PMS_EVENT_SIMULATED,
	PMS_EVENT_CPU_WAIT,
	PMS_EVENT_CPU_THROTTLED,
	PMS_EVENT_MEMORY_STALL,
	PMS_EVENT_IO_STALL,
	PMS_EVENT_PREEMPTIONS,
	PMS_EVENT_CONSTANT,
	PMS_EVENT_SENSOR,
	PMS_EVENT_GPU,
};

static inline bool pms_is_resctrl_kind(enum pms_event_kind kind)
{
	return kind >= PMS_EVENT_OCCUPANCY && kind <= PMS_EVENT_ENERGY;
}

static inline bool pms_is_wait_kind(enum pms_event_kind kind)
{
	return kind >= PMS_EVENT_CPU_WAIT && kind <= PMS_EVENT_IO_STALL;
}

static inline bool pms_is_cgroup_kind(enum pms_event_kind kind)
{
	return pms_is_wait_kind(kind) || kind == PMS_EVENT_PREEMPTIONS;
}

/* Whether a row's count is its own share plus its children's. Times that overlap are not. */
static inline bool pms_kind_has_self(enum pms_event_kind kind)
{
	return kind != PMS_EVENT_DURATION && !pms_is_wait_kind(kind);
}

struct pms_event_placement {
	struct pms_cpuset *cpus; /* the only ones that it is opened on; or NULL */
	bool per_core; /* with a row for each CPU, a core's count is in its first thread's */
};

struct pms_event {
	struct pmustat_event_info info;
	size_t column;
	enum pms_event_kind kind;
	struct pms_part *parts;		   /* only perf events have any; their counts are added */
	const char *own_name;		   /* without its group's modifiers */
	const char *tracepoint;		   /* SYSTEM:NAME, if it is one */
	const char *filter;		   /* on its fields, or NULL */
	const char *shortfall;		   /* why the kernel may miss some of it, or NULL */
	struct pms_file_probe *file_probe; /* of a uprobe: or usdt: that has a part; else NULL */
	const struct pms_gauge *gauge; /* of a constant, a sensor or a GPU's figure; else NULL */
	bool per_package;
	struct pms_event_placement placement;
	bool on_any_core;    /* its name is not tied to one kind of core */
	unsigned int bundle; /* events written in one {} share a number other than 0 */
	bool loose_bundle;   /* its bundle is a wish, as a metric's is, and not all or nothing */
	unsigned int metric; /* numbers the request that its bundle is for; or 0 */
	enum pmustat_status status; /* PMUSTAT_EXACT, or why it is known not to count */
	const char *reason;	    /* with PMUSTAT_EXACT, a note for its values; or NULL */
};

/* Tool and cache-monitoring events may stand in a {} without being members. */
static inline bool pms_continues_bundle(const struct pms_event *event, unsigned int bundle)
{
	return event->bundle == bundle || event->kind != PMS_EVENT_PERF;
}

struct pms_events {
	struct pms_event **event; /* the array is malloc-ed; the events are in an arena */
	size_t count, capacity;
	unsigned int bundles;
	const char *modes; /* modifiers for new events that choose no mode; or NULL */
	bool unsorted;	   /* a glob gives tracepoints in the kernel's order */
};

/*
 * Where one name gave the events from @first on, keep only the core's if it has one: an Arm DSU or
 * mesh repeats names such as bus_access, and a formula means the core's.
 */
void pms_events_prefer_core(struct pms_events *events, size_t first);

/* Whether it takes no counter, and so is never multiplexed. */
bool pms_part_is_software(const struct pms_part *part);

/* The CPUs that can count it; NULL for all. */
static inline const struct pms_cpuset *pms_part_cpus(const struct pms_part *part)
{
	return part->pmu ? part->pmu->cpus : NULL;
}

/*
 * Parse perf's event syntax and append the events. With @core, core events are encoded for that
 * PMU alone. -ENOENT is an unknown name. On failure nothing is appended.
 */
int pms_events_parse(pmustat_host *host, struct pms_arena *arena, const char *text,
		     struct pms_pmu *core, struct pms_events *events, pmustat_error *error);

#endif
