/* SPDX-License-Identifier: MIT */
/* What a name in a formula turns out to be as an event, found without adding it to a plan. */
#ifndef LIB_METRICS_PROBE_H
#define LIB_METRICS_PROBE_H

#include "events/event.h"
#include "metrics/catalog.h"

struct pms_probe {
	const char *name;
	struct pms_pmu *core;
	bool exists;
	bool unknown;		    /* where its name would be listed cannot be read */
	enum pmustat_status status; /* PMUSTAT_EXACT, or why it is known not to count */
	const char *reason;
	bool any_core; /* a core event that does not name its kind of core */
	bool no_core;  /* its count cannot be divided between kinds of core */
	bool takes_modifiers;
	bool has_modes; /* its name chooses user or kernel mode */
	unsigned int sources;
	double scale;
};

/* @core, which may be NULL, is as for pms_events_parse(). Returns 0 or a transient failure. */
int pms_probe_event(struct pms_catalog *catalog, const char *name, struct pms_pmu *core,
		    const struct pms_probe **result);

/*
 * Whether this machine has the probe's event, which a portable name leaves open. Returns 1, 0 or a
 * transient failure.
 */
int pms_probe_is_offered(const struct pms_catalog *catalog, const struct pms_probe *probe);

/* Returns 0 if @name is one event on any kind of core, and otherwise explains in full. */
int pms_check_event(pmustat_host *host, const char *name, pmustat_error *error);

static inline bool pms_takes_a_counter(const struct pms_event *event)
{
	return event->parts && !pms_part_is_software(event->parts);
}

/* Whether sysfs has the event in "pmu/event/", or the PMU in "pmu/term=value/". Returns 1, 0 or a
 * transient failure. */
int pms_sysfs_lists(pmustat_host *host, const char *name);

#endif
