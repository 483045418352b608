// SPDX-License-Identifier: MIT
/* What each of stat's options does. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "render/format.h"
#include "stat/options.h"

int stat_add_ids(struct stat_options *options, const char *list, enum pmustat_target target)
{
	struct pmustat_meter_options *meter = &options->request.meter_options;
	const char *option = target == PMUSTAT_TARGET_THREADS ? "-t" : "-p";
	/* Lists come from `pgrep -d,`, and just as often from `pidof` or plain `pgrep`. */
	const char *const gaps = ", \t\r\n";
	int *ids = reallocarray(options->ids, meter->id_count + strlen(list) + 1, sizeof(*ids));
	size_t before = meter->id_count;

	if (!ids)
		return fail("out of memory");
	meter->ids = options->ids = ids;
	if (meter->id_count && meter->target != target && meter->target != PMUSTAT_TARGET_CGROUPS)
		return fail("give either -p or -t, not both");
	meter->target = target;
	for (const char *at = list + strspn(list, gaps); *at; at += strspn(at, gaps)) {
		char word[32];
		uint64_t id;

		snprintf(word, sizeof(word), "%.*s", (int)strcspn(at, gaps), at);
		if (parse_number(option, word, 1, INT_MAX, &id))
			return EXIT_OWN;
		ids[meter->id_count++] = (int)id;
		at += strcspn(at, gaps);
	}
	return meter->id_count > before ? 0 : fail("%s needs at least one id", option);
}

static int add_ids(void *state, int target)
{
	return stat_add_ids(state, optarg, target);
}

int stat_set_split(struct stat_options *options, enum pmustat_split split)
{
	struct pmustat_meter_options *meter = &options->request.meter_options;

	if (meter->split && meter->split != split)
		return fail("give only one of -A, --function, --regions and the --per- options");
	meter->split = split;
	/* The others give labels, and not places. */
	if (split <= PMUSTAT_SPLIT_THREAD || split == PMUSTAT_SPLIT_CLUSTER)
		options->report.split = split;
	return 0;
}

static int set_split(void *state, int split)
{
	return stat_set_split(state, split);
}

#define FORMAT_CHOICE(choice, name, has_value, its_code) \
	if (code == (its_code))                          \
		format = &choice##_format;

static int set_format(void *state, int code)
{
	struct stat_options *options = state;
	const struct format *format = NULL;

	FORMAT_OPTIONS(FORMAT_CHOICE)
	if (options->report.format != &table_format && options->report.format != format)
		return fail("give only one of -x, --csv and --json");
	options->report.format = format;
	if (format != &separated_format)
		return 0;
	options->report.separator = strcmp(optarg, "\\t") ? optarg : "\t";
	if (!*optarg || strpbrk(optarg, "0123456789.\"\n"))
		return fail(
			"-x needs a separator that no number holds, such as ',' or ';', not '%s'",
			optarg);
	return 0;
}

static int set_topdown(void *state, int as_tree)
{
	struct stat_options *options = state;

	options->request.topdown = true;
	options->report.conclusions |= as_tree;
	if (as_tree)
		return set_number("--td-level", 0, 8, 0, &options->request.topdown_levels);
	if (!options->report.conclusions)
		options->request.topdown_levels = 1;
	return 0;
}

/* perf 6.12's --no-merge is its -A, which also keeps PMUs apart. */
static int set_no_merge(void *state, int split)
{
	struct stat_options *options = state;

	options->request.plan_options.split_cores = true;
	options->request.plan_options.split_units = true;
	return set_split(options, split);
}

static int set_per_cache(void *state, int split)
{
	struct stat_options *options = state;

	if (optarg && (tolower((unsigned char)*optarg) != 'l' || optarg[1] < '1' ||
		       optarg[1] > '4' || optarg[2]))
		return fail("--per-cache= takes a level from L1 to L4, not '%s'", optarg);
	options->request.meter_options.cache_level = optarg ? optarg[1] - '0' : 0;
	return set_split(options, split);
}

static int add_filter(void *state, int unused)
{
	struct stat_options *options = state;

	(void)unused;
	return request_add_filter(&options->request, optarg);
}

static int set_delay(void *state, int unused)
{
	struct stat_options *options = state;

	(void)unused;
	options->delay_ms = 0;
	options->start_paused = !strcmp(optarg, "-1");
	return options->start_paused
		       ? 0
		       : parse_number("-D, besides -1,", optarg, 0, MOST_MS, &options->delay_ms);
}

static int set_metric_only(void *state, int only)
{
	struct stat_options *options = state;

	options->report.metric_only = only;
	options->metric_only_chosen = true;
	return 0;
}

/* -T is -M transaction. */
static int add_transaction(void *state, int unused)
{
	(void)unused;
	return texts_add(&((struct stat_options *)state)->request.metrics, "transaction");
}

/* perf's options that are left out. */
enum reply {
	BPF_PROG,
	IOSTAT,
	SMI_COST,
	TPEBS
};

static int reply(void *state, int which)
{
	static const char replies[][88] = {
		[BPF_PROG] = "-b or --bpf-prog: use `bpftool prog profile`",
		[IOSTAT] =
			"--iostat: use -a --no-merge with the events of `pmustat list uncore_iio`",
		[SMI_COST] =
			"--smi-cost: write 1 to /sys/devices/cpu/freeze_on_smi, and use -a -M smi",
		[TPEBS] =
			"--record-tpebs, which samples: use `perf record -W` for retirement latencies",
	};

	(void)state;
	return fail("stat does not support %s", replies[which]);
}

/* clang-format off */
#define OPTIONS_OF struct stat_options
#define SPLIT(split) CALLS(no_argument, set_split, PMUSTAT_SPLIT_##split)
#define FORMAT(format, name, has_arg, code) \
	{ name, (code) < 256 ? (char)(code) : 0, CALLS(has_arg, set_format, code) },

const struct verb_option stat_option_table[] = {
	/* What */
	{ "simulate", 0, SETS(request.plan_options.simulate) },
	{ "detailed", 'd', COUNTS(details) },
	{ "topdown", 0, CALLS(no_argument, set_topdown, false) },
	{ "td-level", 0, CALLS(required_argument, set_topdown, true) },
	{ "passes", 0, SETS(passes) },
	{ "null", 'n', SETS(null_run) },
	{ "transaction", 'T', CALLS(no_argument, add_transaction, 0) },
	{ "pfm-events", 0, TEXTS(request.events) },
	{ "filter", 0, CALLS(required_argument, add_filter, 0) },
	{ "all-user", 0, SETS(request.plan_options.user_only) },
	{ "all-kernel", 0, SETS(request.plan_options.kernel_only) },
	{ "cputype", 0, TEXT(request.plan_options.core_type) },
	{ "metric-no-group", 0, SETS(request.plan_options.metric_no_group) },
	{ "metric-no-merge", 0, SETS(request.plan_options.metric_no_merge) },
	{ "metric-no-threshold", 0, SETS(request.plan_options.metric_no_threshold) },
	{ "imc-mode", 0, TEXT(imc_mode) },

	/* Where */
	{ "pid", 'p', CALLS(required_argument, add_ids, PMUSTAT_TARGET_PROCESSES) },
	{ "tid", 't', CALLS(required_argument, add_ids, PMUSTAT_TARGET_THREADS) },
	{ "all-cpus", 'a', SETS(all_cpus) },
	{ "for-each-cgroup", 0, TEXT(request.meter_options.cgroup_patterns) },
	{ "no-inherit", 'i', SETS(request.meter_options.no_inherit) },

	/* Rows */
	{ "no-aggr", 'A', SPLIT(CPU) },
	{ "no-merge", 0, CALLS(no_argument, set_no_merge, PMUSTAT_SPLIT_CPU) },
	{ "hybrid-merge", 0, CLEARS(request.plan_options.split_cores) },
	{ "percore-show-thread", 0, SETS(request.meter_options.percore_show_thread) },
	{ "per-core", 0, SPLIT(CORE) },
	{ "per-cluster", 0, SPLIT(CLUSTER) },
	{ "per-cache", 0, CALLS(optional_argument, set_per_cache, PMUSTAT_SPLIT_CACHE) },
	{ "per-die", 0, SPLIT(DIE) },
	{ "per-socket", 0, SPLIT(SOCKET) },
	{ "per-node", 0, SPLIT(NODE) },
	{ "per-thread", 0, SPLIT(THREAD) },
	{ "per-program", 0, SPLIT(PROGRAM) },
	{ "per-process", 0, SPLIT(PROCESS) },
	{ "top", 0, NUMBER(report.top, 1, INT_MAX) },
	{ "sort", 0, TEXT(report.sort) },
	{ "regions", 0, SETS(regions) },

	/* When */
	{ "interval-print", 'I', NUMBER(interval_ms, 1, MOST_MS) },
	{ "interval-count", 0, NUMBER(interval_count, 1, MOST_MS) },
	{ "interval-clear", 0, SETS(interval_clear) },
	{ "delay", 'D', CALLS(required_argument, set_delay, 0) },
	{ "control", 0, TEXT(control) },
	{ "timeout", 0, NUMBER(timeout_ms, 1, MOST_MS) },
	{ "wait-children", 0, SETS(wait_children) },
	{ "repeat", 'r', NUMBER(repeats, 0, MOST_REPEATS) },
	{ "pre", 0, TEXT(pre) },
	{ "post", 0, TEXT(post) },
	{ "sync", 'S', SETS(sync) },

	/* Output */
	FORMAT_OPTIONS(FORMAT)
	{ "json-output", 0, CALLS(no_argument, set_format, 'j') },
	{ "output", 'o', TEXT(output) },
	{ "log-fd", 0, NUMBER(log_fd, 1, INT_MAX) },
	{ "append", 0, SETS(append) },
	{ "quiet", 0, SETS(quiet) },
	{ "verbose", 'v', COUNTS(verbosity) },
	{ "metric-only", 0, CALLS(no_argument, set_metric_only, true) },
	{ "no-metric-only", 0, CALLS(no_argument, set_metric_only, false) },
	{ "no-scale", 0, SETS(request.meter_options.unscaled) },
	{ "summary", 0, SETS(summary) },
	{ "no-csv-summary", 0, SETS(report.no_csv_summary) },
	{ "table", 0, SETS(run_table) },
	{ "big-num", 'B', CLEARS(report.ungrouped) },
	{ "plan", 0, SETS(plan_only) },
	{ "strict", 0, SETS(request.meter_options.strict) },
	{ "help", 'h', SETS(help) },

	/* The rest of perf's */
	{ "bpf-counters", 0, IGNORED(no_argument) },
	{ "bpf-attr-map", 0, IGNORED(required_argument) },
	{ "bpf-prog", 'b', CALLS(required_argument, reply, BPF_PROG) },
	{ "iostat", 0, CALLS(optional_argument, reply, IOSTAT) },
	{ "smi-cost", 0, CALLS(no_argument, reply, SMI_COST) },
	{ "record-tpebs", 0, CALLS(no_argument, reply, TPEBS) },
	/* Those that other verbs have too */
	SHARED(what),
	SHARED(where),
	SHARED(function),
	SHARED(system),
	END_OF_OPTIONS,
};
/* clang-format on */
