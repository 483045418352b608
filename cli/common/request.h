/* SPDX-License-Identifier: MIT */
/* The options that several verbs share, and the host and plan that they ask for. */
#ifndef CLI_COMMON_REQUEST_H
#define CLI_COMMON_REQUEST_H

#include <pmustat/pmustat.h>

#include "common/names.h"
#include "common/options.h"

/* The general counters that the default events of top and serve leave to other programs. */
#define SPARE_COUNTERS 2

/* Groups of options, for the table of a verb whose state has a member request; and their help. */
extern const struct verb_option system_options[], what_options[], function_options[],
	where_options[];
/* clang-format off */
#define SHARED(group) ALSO(group##_options, struct request, request)
#define SYSTEM_HELP \
	"      --sysroot DIR        read sys, proc and run below DIR\n" \
	"      --cpuid ID           use the vendor tables of this CPU\n" \
	"      --tables DIR         read vendor tables from a kernel's pmu-events/arch\n"
#define WHAT_HELP \
	"  -e, --event EVENTS       events, in perf's syntax (see `pmustat list`)\n" \
	"  -M, --metrics METRICS    metrics (see `pmustat list --metrics`), or NAME=FORMULA\n" \
	"      --metric-file FILE   read metric definitions from FILE\n" \
	"      --counters N         use at most N general counters per core PMU\n"
#define FUNCTION_HELP \
	"      --function SYMBOL    a row for what happens inside this function; it may be a glob,\n" \
	"                           follow a library's name, as in libc.so.6:malloc, and be repeated\n"
#define CPU_HELP "  -C, --cpu CPUS           only these CPUs, such as 0-3,8\n"
#define CGROUP_HELP \
	"  -G, --cgroup PATH        this cgroup and all below it; may be repeated\n" \
	"      --depth N            fold cgroups more than N levels down into their ancestors\n" \
	"      --max-cgroups N      give at most N cgroups counts of their own\n" \
	"      --host-root DIR      find the names of pods and containers below DIR (default /)\n"
/* clang-format on */

/* Start from all zero. Unless said otherwise, calls return 0, or EXIT_OWN after a message. */
struct request {
	struct pmustat_host_options host_options;
	struct pmustat_plan_options plan_options;
	struct pmustat_meter_options meter_options; /* -G sets the target and the cgroups */
	struct texts events, metrics, metric_files, cgroups, functions;
	struct texts filters; /* in pairs: one of the events' texts, and a filter for it */
	bool topdown;
	unsigned int topdown_levels; /* 0 for all */
	struct workloads names;
	char *host_cgroups;
	pmustat_host *host;
	pmustat_plan *plan;
	int sweeper_fd;
	int metrics_error; /* the -errno, if the plan failed for its metrics */
};

/* Whether the user named nothing to count, so that the verb's defaults apply. */
static inline bool request_is_empty(const struct request *request)
{
	return !request->events.count && !request->metrics.count && !request->metric_files.count &&
	       !request->topdown;
}

/* Give the events of the last -e a filter. */
int request_add_filter(struct request *request, const char *filter);

/* Without -G, count the whole tree of cgroups: the one below --host-root, if there is one. */
int request_default_cgroup(struct request *request);

int request_open_host(struct request *request);

/* Open the host, and make a plan of the events and metrics; it is empty if none were given. */
int request_open_plan(struct request *request);

void request_free(struct request *request);

#endif
