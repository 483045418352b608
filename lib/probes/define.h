/* SPDX-License-Identifier: MIT */
/*
 * Probes that are defined in tracefs, where each becomes a tracepoint. Only these can follow a
 * process into its children and leave all other processes alone: an inherited event of the uprobe
 * PMU makes the fork fail. A definition does nothing until an event is opened on it.
 */
#ifndef LIB_PROBES_DEFINE_H
#define LIB_PROBES_DEFINE_H

#include "host/host.h"

/* Start from zero, but for kernel. */
struct pms_probe {
	bool kernel;
	unsigned int serial;
	uint64_t id; /* of the tracepoint */
};

/* Have the probe also fire at the kernel's function @name. Returns 0 or -errno. */
int pms_probe_add_function(pmustat_host *host, struct pms_probe *probe, const char *name);

/* The same at @offset in the file @fd, raising the semaphore at that offset unless it is 0. */
int pms_probe_add_offset(pmustat_host *host, struct pms_probe *probe, int fd, uint64_t offset,
			 uint64_t semaphore);

/* False while an event is open on it. The host removes whatever is left when it is closed. */
bool pms_probe_remove(pmustat_host *host, struct pms_probe *probe);

/* The status and the reason for a failure to add to a probe. */
enum pmustat_status pms_probe_refusal(pmustat_host *host, const struct pms_probe *probe, int code,
				      const char **reason);

#endif
