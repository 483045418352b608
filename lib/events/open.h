/* SPDX-License-Identifier: MIT */
/* Handing an encoding to the kernel, and making sense of a refusal. */
#ifndef LIB_EVENTS_OPEN_H
#define LIB_EVENTS_OPEN_H

#include <linux/perf_event.h>

#include "events/event.h"

struct pms_open {
	int pid;      /* 0 for the caller, -1 for a whole CPU, or with cgroup its directory */
	int cpu;      /* -1 for any */
	int group_fd; /* -1 for a leader */
	bool cgroup, disabled, inherit, on_exec;
	bool group_read; /* read() gives nr, enabled, running, values; else value, enabled, running
			  */
};

/* One perf_event_open(). Returns a descriptor or -errno. */
int pms_open_encoding(const struct pms_encoding *encoding, const struct pms_open *how);

/*
 * The same, giving up what the user did not ask for when the kernel refuses it: the default of
 * leaving guests out, and for a task kernel mode, which renames the event with ":u". The part
 * keeps the change.
 */
int pms_open_part(pmustat_host *host, struct pms_part *part, const struct pms_open *how);

/* Turn the failure @code of opening @part into denied, unsupported or not-counted, with a reason.
 */
enum pmustat_status pms_explain_refusal(pmustat_host *host, const struct pms_part *part,
					const struct pms_open *how, int code, const char **reason);

#endif
