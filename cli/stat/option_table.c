// SPDX-License-Identifier: MIT
/* What each of stat's options does. */
#include "stat/option_table.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "render/format.h"

#define MOST_MS UINT64_C(1000000000000)

static int add_ids(struct stat_options *options, int value)
{
	enum pmustat_target target = value;
	struct pmustat_meter_options *meter = &options->request.meter_options;
	const char *option = target == PMUSTAT_TARGET_THREADS ? "-t" : "-p";
	/* Lists come from `pgrep -d,`, and just as often from `pidof` or plain `pgrep`. */
	const char *const gaps = ", \t\r\n";
	int *ids = reallocarray(options->ids, meter->id_count + strlen(optarg) + 1, sizeof(*ids));
	size_t before = meter->id_count;

	if (!ids)
		return fail("out of memory");
	meter->ids = options->ids = ids;
	if (meter->id_count && meter->target != target && meter->target != PMUSTAT_TARGET_CGROUPS)
		return fail("give either -p or -t, not both");
	meter->target = target;
	for (const char *at = optarg + strspn(optarg, gaps); *at; at += strspn(at, gaps)) {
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

static int set_split(struct stat_options *options, int value)
{
	struct pmustat_meter_options *meter = &options->request.meter_options;
	enum pmustat_split split = value;

	if (meter->split && meter->split != split)
		return fail("give only one of -A, --function, --regions and the --per- options");
	meter->split = split;
	/* The others give labels, and not places. */
	if (split <= PMUSTAT_SPLIT_THREAD || split == PMUSTAT_SPLIT_CLUSTER)
		options->report.split = split;
	return 0;
}

#define FORMAT_CHOICE(choice, name, has_value, its_code) \
	if (code == (its_code))                          \
		format = &choice##_format;

static int set_format(struct stat_options *options, int code)
{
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

static int set_topdown(struct stat_options *options, int as_tree)
{
	options->request.topdown = true;
	options->report.conclusions |= as_tree;
	if (as_tree)
		return set_number("--td-level", 0, 8, 0, &options->request.topdown_levels);
	if (!options->report.conclusions)
		options->request.topdown_levels = 1;
	return 0;
}

/* perf 6.12's --no-merge is its -A, which also keeps PMUs apart. */
static int set_no_merge(struct stat_options *options, int split)
{
	options->request.plan_options.split_cores = true;
	options->request.plan_options.split_units = true;
	return set_split(options, split);
}

static int set_per_cache(struct stat_options *options, int split)
{
	if (optarg && (tolower((unsigned char)*optarg) != 'l' || optarg[1] < '1' ||
		       optarg[1] > '4' || optarg[2]))
		return fail("--per-cache= takes a level from L1 to L4, not '%s'", optarg);
	options->request.meter_options.cache_level = optarg ? optarg[1] - '0' : 0;
	return set_split(options, split);
}

static int add_filter(struct stat_options *options, int unused)
{
	(void)unused;
	return request_add_filter(&options->request, optarg);
}

static int set_delay(struct stat_options *options, int unused)
{
	(void)unused;
	options->delay_ms = 0;
	options->start_paused = !strcmp(optarg, "-1");
	return options->start_paused
		       ? 0
		       : parse_number("-D, besides -1,", optarg, 0, MOST_MS, &options->delay_ms);
}

static int set_metric_only(struct stat_options *options, int only)
{
	options->report.metric_only = only;
	options->metric_only_chosen = true;
	return 0;
}

/* Another option's other name; -T is -M transaction. */
static int take_as(struct stat_options *options, int letter)
{
	struct request *request = &options->request;

	return letter == 'e' ? texts_add(&request->events, optarg)
			     : texts_add(&request->metrics, "transaction");
}

/* perf's options that change no count, and those that are left out. */
enum reply {
	IGNORED,
	BPF_PROG,
	IOSTAT,
	SMI_COST,
	TPEBS
};

static int reply(struct stat_options *options, int which)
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

	(void)options;
	return which == IGNORED ? 0 : fail("stat does not support %s", replies[which]);
}

/* clang-format off */
/* The offset of a member, which must have this type. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIELD(type, member) .field = _Generic(((struct stat_options *)0)->member, \
					      type: offsetof(struct stat_options, member))
/* NOLINTEND(bugprone-macro-parentheses) */
#define SETS(member) no_argument, OPTION_SETS, true, { { FIELD(bool, member) } }
#define CLEARS(member) no_argument, OPTION_SETS, false, { { FIELD(bool, member) } }
#define COUNTS(member) no_argument, OPTION_COUNTS, 0, { { FIELD(unsigned int, member) } }
#define TEXT(member) required_argument, OPTION_TEXT, 0, { { FIELD(const char *, member) } }
#define NUMBER(member, least, most) \
	required_argument, OPTION_NUMBER, least, { { FIELD(uint64_t, member), most } }
#define CALLS(has_arg, function, value) has_arg, OPTION_CALLS, value, { .take = (function) }
#define SPLIT(split) CALLS(no_argument, set_split, PMUSTAT_SPLIT_##split)
#define FORMAT(format, name, has_arg, code) \
	{ name, (code) < 256 ? (char)(code) : 0, CALLS(has_arg, set_format, code) },

const struct stat_option stat_option_table[] = {
	/* What */
	{ "simulate", 0, SETS(request.plan_options.simulate) },
	{ "detailed", 'd', COUNTS(details) },
	{ "topdown", 0, CALLS(no_argument, set_topdown, false) },
	{ "td-level", 0, CALLS(required_argument, set_topdown, true) },
	{ "passes", 0, SETS(passes) },
	{ "null", 'n', SETS(null_run) },
	{ "transaction", 'T', CALLS(no_argument, take_as, 'M') },
	{ "pfm-events", 0, CALLS(required_argument, take_as, 'e') },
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
	{ "repeat", 'r', NUMBER(repeats, 0, 100000) },
	{ "pre", 0, TEXT(pre) },
	{ "post", 0, TEXT(post) },
	{ "sync", 'S', SETS(sync) },

	/* Output */
	FORMAT_OPTIONS(FORMAT)
	{ "json-output", 0, CALLS(no_argument, set_format, 'j') },
	{ "output", 'o', TEXT(output) },
	{ "log-fd", 0, NUMBER(log_fd, 0, INT_MAX) },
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
	{ "bpf-counters", 0, CALLS(no_argument, reply, IGNORED) },
	{ "bpf-attr-map", 0, CALLS(required_argument, reply, IGNORED) },
	{ "bpf-prog", 'b', CALLS(required_argument, reply, BPF_PROG) },
	{ "iostat", 0, CALLS(optional_argument, reply, IOSTAT) },
	{ "smi-cost", 0, CALLS(no_argument, reply, SMI_COST) },
	{ "record-tpebs", 0, CALLS(no_argument, reply, TPEBS) },
};
/* clang-format on */

const size_t stat_option_count = sizeof(stat_option_table) / sizeof(*stat_option_table);
_Static_assert(sizeof(stat_option_table) <= MOST_STAT_OPTIONS * sizeof(*stat_option_table),
	       "raise MOST_STAT_OPTIONS");
