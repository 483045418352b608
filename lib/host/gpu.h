/* SPDX-License-Identifier: MIT */
/* What DRM drivers say of each client in /proc/PID/fdinfo. A client is one open device. */
#ifndef LIB_HOST_GPU_H
#define LIB_HOST_GPU_H

#include "host/host.h"

struct pms_gpu_key {
	char prefix[24], unit[9];
	bool level;
	bool of_device; /* all of a device's clients show the same, so theirs do not add up */
	const char *description;
};

/* What sort of key @name is, such as drm-engine-render; or NULL. */
const struct pms_gpu_key *pms_gpu_key_of(const char *name);

/* Whether the machine has a GPU or an accelerator. Returns 1, 0 or a transient failure. */
int pms_has_gpu(const pmustat_host *host);

struct pms_gpu_client {
	char driver[64];
	char id[160];	  /* the same for every descriptor of one client */
	const char *text; /* its fdinfo */
};

typedef int pms_gpu_visitor(void *context, const struct pms_gpu_client *client);

/*
 * Visit the clients of the process @pid, or with 0 of all, once for each descriptor. Returns what a
 * visitor did other than 0, a transient failure, or -EACCES after the rest if some could not be
 * seen.
 */
int pms_gpu_clients(const pmustat_host *host, int pid, pms_gpu_visitor *visit, void *context);

/* The value of @key, in bytes, hertz or as it stands. False if there is none in a known unit. */
bool pms_gpu_value(const struct pms_gpu_client *client, const char *key, uint64_t *value);

#endif
