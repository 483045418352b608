/* SPDX-License-Identifier: MIT */
/* The meters behind /metrics. */
#ifndef CLI_SERVE_EXPORTER_H
#define CLI_SERVE_EXPORTER_H

#include "common/request.h"
#include "serve/exposition.h"

#define DEFAULT_CGROUP_LIMIT 2000

struct feed {
	pmustat_meter *meter;
	/* Two earlier scrapes. Metrics and statuses cover the time since the older. */
	struct earlier {
		uint64_t time_ns;	 /* 0 if there is none */
		pmustat_snapshot *total; /* kept only for metrics */
	} older, newer;
};

/* Start from all zero, but for exposition.removed.keep_ns. */
struct exporter {
	/* The cgroups; then all CPUs, for what the first cgroup does not show of the machine. */
	struct feed feed[2];
	size_t feed_count;
	struct exposition exposition;
	bool folding;
	uint64_t start_time_ns, scrapes, scrape_cpu_ns;
	const char *cpus;   /* of -C, or NULL */
	char problem[1100]; /* why the last read failed; empty if it did not */
};

/* Start counting. Returns 0, or fails with a message. */
int exporter_open(struct exporter *exporter, struct request *request);

/* Read the meters and write every series. Returns false if that left a problem. */
bool exporter_scrape(struct exporter *exporter, struct out *out);

/* Read the meters with no output: only a read frees the rows of removed cgroups. */
void exporter_collect(struct exporter *exporter);

void exporter_close(struct exporter *exporter);

#endif
