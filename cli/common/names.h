/* SPDX-License-Identifier: MIT */
/* The names of the workloads in cgroups, as stat, top and serve give them. */
#ifndef CLI_COMMON_NAMES_H
#define CLI_COMMON_NAMES_H

#include <pmustat/pmustat.h>

#include "common/identity.h"

/* The names are other people's text. Each is NULL if unknown; cgroups below one have them too. */
struct workload {
	uint64_t cgroup_id;
	char *namespace, *pod, *container;
	/*
	 * What to call a cgroup that is itself a named pod, container or sandbox: "shop/cart",
	 * "shop/cart/redis", "shop/cart sandbox", or "redis" outside Kubernetes.
	 */
	char *title;
	/* The kubelet may yet name it. Once this is false, nothing here changes. */
	bool waiting;

	/* Private. */
	bool seen, removed, asked_engines;
	uint64_t started_ns;

	struct identity identity; /* whose kind may also be "sandbox" */
};

/* Start from all zero. */
struct workloads {
	const char *root; /* of the host's files; NULL for "/" */
	struct workload **by_id;
	size_t count;
};

/* Name the cgroups of a meter's newest snapshot, and forget all others. Returns 0 or -ENOMEM. */
int workloads_update(struct workloads *names, const pmustat_snapshot *snapshot);

/* Valid until an update no longer has the cgroup. NULL if @names is, or lacks the row. */
const struct workload *workloads_of(const struct workloads *names, const struct pmustat_row *row);

void workloads_free(struct workloads *names);

#endif
