/* SPDX-License-Identifier: MIT */
/* stat's options, where perf reads them in another way. */
#ifndef CLI_PERF_OPTIONS_H
#define CLI_PERF_OPTIONS_H

#include "perf/cgroups.h"
#include "stat/options.h"

struct perf_options {
	struct stat_options stat; /* first, so that the dialect finds the rest */
	struct perf_cgroups cgroups;
	struct perf_lists lists;
	int status; /* perf's, for a mistake that is found now */

	/* As typed. Of an option that is given twice, the last counts. */
	const char *pids, *tids, *cpus, *repeats, *log_fd, *delay;
	bool by_cpu, by_thread, by_core, by_cluster, by_die, by_socket, by_node;
	bool json, big_numbers, topdown, usage;
	unsigned int topdown_level;

	char *metrics, *cpu_list, topdown_group[24];
};

extern const struct verb_option perf_option_table[];

/* Turn the above into stat's own options. Returns 0, or EXIT_OWN after a message. */
int perf_options_adapt(struct perf_options *options);

/* Once there is a plan: fail where plain pmustat can do what perf refuses. */
int perf_options_check(const struct stat_options *options);

void perf_options_free(struct perf_options *options);

#endif
