/* SPDX-License-Identifier: MIT */
/* The options that several verbs share, and the host and plan that they ask for. */
#ifndef CLI_COMMON_REQUEST_H
#define CLI_COMMON_REQUEST_H

#include <getopt.h>
#include <pmustat/pmustat.h>

#include "common/names.h"

enum {
	OPTION_SYSROOT = 256,
	OPTION_CPUID,
	OPTION_TABLES,
	OPTION_COUNTERS,
	OPTION_METRIC_FILE,
	OPTION_DEPTH,
	OPTION_MAX_CGROUPS,
	OPTION_HOST_ROOT,
	OPTION_FUNCTION,
	OPTION_VERB, /* a verb numbers its own from here */
};

/* The general counters that the default events of top and serve leave to other programs. */
#define SPARE_COUNTERS 2

/* clang-format off */
/* Pieces for a verb's getopt_long() table, with the letters "e:M:C:G:", and for its help. */
#define SYSTEM_OPTIONS \
	{ "sysroot", required_argument, NULL, OPTION_SYSROOT }, \
	{ "cpuid", required_argument, NULL, OPTION_CPUID }, \
	{ "tables", required_argument, NULL, OPTION_TABLES }
#define SYSTEM_HELP \
	"      --sysroot DIR        read sys, proc and run below DIR\n" \
	"      --cpuid ID           use the vendor tables of this CPU\n" \
	"      --tables DIR         read vendor tables from a kernel's pmu-events/arch\n"
#define WHAT_OPTIONS \
	{ "event", required_argument, NULL, 'e' }, \
	{ "metrics", required_argument, NULL, 'M' }, \
	{ "metric-file", required_argument, NULL, OPTION_METRIC_FILE }, \
	{ "counters", required_argument, NULL, OPTION_COUNTERS }
#define WHAT_HELP \
	"  -e, --event EVENTS       events, in perf's syntax (see `pmustat list`)\n" \
	"  -M, --metrics METRICS    metrics (see `pmustat list --metrics`), or NAME=FORMULA\n" \
	"      --metric-file FILE   read metric definitions from FILE\n" \
	"      --counters N         use at most N general counters per core PMU\n"
#define FUNCTION_OPTION { "function", required_argument, NULL, OPTION_FUNCTION }
#define FUNCTION_HELP \
	"      --function SYMBOL    a row for what happens inside this function; it may be a glob,\n" \
	"                           follow a library's name, as in libc.so.6:malloc, and be repeated\n"
#define CPU_OPTION { "cpu", required_argument, NULL, 'C' }
#define CPU_HELP "  -C, --cpu CPUS           only these CPUs, such as 0-3,8\n"
#define CGROUP_OPTIONS \
	{ "cgroup", required_argument, NULL, 'G' }, \
	{ "depth", required_argument, NULL, OPTION_DEPTH }, \
	{ "max-cgroups", required_argument, NULL, OPTION_MAX_CGROUPS }, \
	{ "host-root", required_argument, NULL, OPTION_HOST_ROOT }
#define CGROUP_HELP \
	"  -G, --cgroup PATH        this cgroup and all below it; may be repeated\n" \
	"      --depth N            fold cgroups more than N levels down into their ancestors\n" \
	"      --max-cgroups N      give at most N cgroups counts of their own\n" \
	"      --host-root DIR      find the names of pods and containers below DIR (default /)\n"
/* clang-format on */

struct texts {
	const char **text;
	size_t count;
};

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
};

/*
 * Take what getopt_long() returned, if the verb has no use for it: one of the options above, or a
 * bad one. Start the letters with ":" (after any "+"), so that getopt itself stays quiet.
 */
int request_option(struct request *request, const char *verb, int code, char **argv);

/* Whether the user named nothing to count, so that the verb's defaults apply. */
static inline bool request_is_empty(const struct request *request)
{
	return !request->events.count && !request->metrics.count && !request->metric_files.count &&
	       !request->topdown;
}

/* Give the events of the last -e a filter. */
int request_add_filter(struct request *request, const char *filter);

/* Refuse whatever getopt_long() left over. */
int refuse_operands(const char *verb, int argc, char **argv);

/* Without -G, count the whole tree of cgroups: the one below --host-root, if there is one. */
int request_default_cgroup(struct request *request);

int request_open_host(struct request *request);

/* Open the host, and make a plan of the events and metrics; it is empty if none were given. */
int request_open_plan(struct request *request);

void request_free(struct request *request);

/* The whole number that was given to @option, from @least to @most. */
int parse_number(const char *option, const char *text, uint64_t least, uint64_t most,
		 uint64_t *value);

/* The same for optarg, stored with @add added. */
int set_number(const char *option, uint64_t least, uint64_t most, unsigned int add,
	       unsigned int *field);

int texts_add(struct texts *texts, const char *text);

#endif
