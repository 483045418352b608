// SPDX-License-Identifier: MIT
/* Reading stat's options, and refusing those that contradict each other. */
#include "stat/options.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "render/format.h"

#define MOST_MS UINT64_C(1000000000000)

const char stat_usage[] =
	"usage: pmustat [stat] [OPTIONS] [[--] COMMAND...]\n"
	"\n"
	"Counts COMMAND with its threads and children. With a target, COMMAND only sets how long to\n"
	"count; with no COMMAND, counting ends at Ctrl-C.\n"
	"\n"
	"What:\n" WHAT_HELP
	"      --simulate           count on a simulated CPU, which needs no PMU and no privilege\n"
	"  -d, --detailed           add cache and TLB events; up to three times\n"
	"      --topdown            where the cycles go, as four bars\n"
	"      --td-level N         the same as a tree, down to level N (0: all)\n"
	"      --passes             run COMMAND once for each group, for exact counts\n"
	"      --imc-mode MODE      put POWER's nest counters in this mode meanwhile\n"
	"Where:\n"
	"  -p, --pid PIDS           these processes\n"
	"  -t, --tid TIDS           these threads\n"
	"  -a, --all-cpus           the whole machine\n"
	"  -C, --cpu CPUS           these CPUs, such as 0-3,8\n" CGROUP_HELP
	"      --for-each-cgroup LIST   only these cgroups, by name or regular expression\n"
	"  -i, --no-inherit         leave out threads and children that start later\n"
	"  -A, --no-aggr            a row for each CPU; or --per-thread, --per-core, --per-cache,\n"
	"                           --per-die, --per-socket, --per-node\n"
	"When:\n"
	"  -I, --interval-print MS  report every MS milliseconds\n"
	"      --interval-count N   stop after N reports\n"
	"  -D, --delay MS           start counting after MS milliseconds\n"
	"      --timeout MS         stop after MS milliseconds\n"
	"      --wait-children      go on until all that COMMAND started has exited too\n"
	"  -r, --repeat N           run N times; show the mean and its standard error\n"
	"Output, on stderr:\n"
	"  -x, --field-separator SEP   perf's columns\n"
	"      --csv                a header, statuses and the same columns in every mode\n"
	"  -j, --json               one object for each line\n"
	"  -o, --output FILE        write to FILE; with --append, at its end\n"
	"      --no-big-num         no commas between thousands\n"
	"      --plan               count nothing: show the encodings and the groups\n"
	"      --strict             fail unless every event can be counted\n"
	"System:\n" SYSTEM_HELP;

enum {
	OPTION_APPEND = OPTION_VERB,
	OPTION_EACH_CGROUP,
	OPTION_IMC_MODE,
	OPTION_INTERVAL_COUNT,
	OPTION_NO_BIG_NUM,
	OPTION_PASSES,
	OPTION_PLAN,
	OPTION_REFUSED,
	OPTION_STRICT,
	OPTION_TD_LEVEL,
	OPTION_TIMEOUT,
	OPTION_TOPDOWN,
	OPTION_WAIT_CHILDREN,
	OPTION_SIMULATE,
	OPTION_SPLIT, /* plus the split */
};

static const char letters[] = "+:e:M:G:p:t:aC:AiI:D:r:dx:jo:Bh";

#define FORMAT_OPTION(format, name, has_value, code) { name, has_value, NULL, code },
#define FORMAT_CHOICE(format, name, has_value, code) { code, &format##_format },

static const struct {
	int code;
	const struct format *format;
} formats[] = { FORMAT_OPTIONS(FORMAT_CHOICE) };

static const struct option long_options[] = {
	WHAT_OPTIONS,
	{ "simulate", no_argument, NULL, OPTION_SIMULATE },
	CGROUP_OPTIONS,
	SYSTEM_OPTIONS,
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "append", no_argument, NULL, OPTION_APPEND },
	{ "big-num", no_argument, NULL, 'B' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "delay", required_argument, NULL, 'D' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "for-each-cgroup", required_argument, NULL, OPTION_EACH_CGROUP },
	{ "help", no_argument, NULL, 'h' },
	{ "imc-mode", required_argument, NULL, OPTION_IMC_MODE },
	{ "interval-count", required_argument, NULL, OPTION_INTERVAL_COUNT },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "json-output", no_argument, NULL, 'j' },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "no-big-num", no_argument, NULL, OPTION_NO_BIG_NUM },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "passes", no_argument, NULL, OPTION_PASSES },
	{ "per-cache", no_argument, NULL, OPTION_SPLIT + PMUSTAT_SPLIT_CACHE },
	{ "per-core", no_argument, NULL, OPTION_SPLIT + PMUSTAT_SPLIT_CORE },
	{ "per-die", no_argument, NULL, OPTION_SPLIT + PMUSTAT_SPLIT_DIE },
	{ "per-node", no_argument, NULL, OPTION_SPLIT + PMUSTAT_SPLIT_NODE },
	{ "per-socket", no_argument, NULL, OPTION_SPLIT + PMUSTAT_SPLIT_SOCKET },
	{ "per-thread", no_argument, NULL, OPTION_SPLIT + PMUSTAT_SPLIT_THREAD },
	{ "pid", required_argument, NULL, 'p' },
	{ "plan", no_argument, NULL, OPTION_PLAN },
	{ "repeat", required_argument, NULL, 'r' },
	{ "strict", no_argument, NULL, OPTION_STRICT },
	/* perf's --table would otherwise pass for short for --tables. */
	{ "table", no_argument, NULL, OPTION_REFUSED },
	{ "td-level", required_argument, NULL, OPTION_TD_LEVEL },
	{ "tid", required_argument, NULL, 't' },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	/* clang-format off */
	FORMAT_OPTIONS(FORMAT_OPTION)
	{ "wait-children", no_argument, NULL, OPTION_WAIT_CHILDREN },
	{ 0 },
	/* clang-format on */
};

static int add_ids(struct stat_options *options, enum pmustat_target target)
{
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

static int set_split(struct stat_options *options, enum pmustat_split split)
{
	if (options->report.split && options->report.split != split)
		return fail("give only one of -A and the --per- options");
	options->report.split = options->request.meter_options.split = split;
	return 0;
}

static int set_format(struct stat_options *options, const struct format *format)
{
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

/* Returns false if @code is not an option that needs no checking. */
static bool take_plain_option(struct stat_options *options, int code)
{
	struct pmustat_meter_options *meter = &options->request.meter_options;
	const struct {
		int code;
		bool *flag;
		const char **text;
	} plain[] = {
		{ 'a', &options->all_cpus, NULL },
		{ 'h', &options->help, NULL },
		{ 'i', &meter->no_inherit, NULL },
		{ OPTION_APPEND, &options->append, NULL },
		{ OPTION_NO_BIG_NUM, &options->report.ungrouped, NULL },
		{ OPTION_PASSES, &options->passes, NULL },
		{ OPTION_PLAN, &options->plan_only, NULL },
		{ OPTION_STRICT, &meter->strict, NULL },
		{ OPTION_SIMULATE, &options->request.plan_options.simulate, NULL },
		{ OPTION_WAIT_CHILDREN, &options->wait_children, NULL },
		{ 'C', NULL, &meter->cpus },
		{ 'o', NULL, &options->output },
		{ OPTION_EACH_CGROUP, NULL, &meter->cgroup_patterns },
		{ OPTION_IMC_MODE, NULL, &options->imc_mode },
	};

	for (size_t i = 0; i < sizeof(plain) / sizeof(*plain); i++) {
		if (plain[i].code != code)
			continue;
		if (plain[i].flag)
			*plain[i].flag = true;
		else
			*plain[i].text = optarg;
		return true;
	}
	return false;
}

static int take_option(struct stat_options *options, int code, char **argv)
{
	for (size_t i = 0; i < sizeof(formats) / sizeof(*formats); i++)
		if (formats[i].code == code)
			return set_format(options, formats[i].format);
	if (code > OPTION_SPLIT)
		return set_split(options, code - OPTION_SPLIT);
	switch (code) {
	case 'A':
		return set_split(options, PMUSTAT_SPLIT_CPU);
	case 'p':
		return add_ids(options, PMUSTAT_TARGET_PROCESSES);
	case 't':
		return add_ids(options, PMUSTAT_TARGET_THREADS);
	case 'I':
		return parse_number("-I", optarg, 1, MOST_MS, &options->interval_ms);
	case OPTION_INTERVAL_COUNT:
		return parse_number("--interval-count", optarg, 1, MOST_MS,
				    &options->interval_count);
	case 'D':
		return parse_number("-D", optarg, 0, MOST_MS, &options->delay_ms);
	case OPTION_TIMEOUT:
		return parse_number("--timeout", optarg, 1, MOST_MS, &options->timeout_ms);
	case 'r':
		return parse_number("-r", optarg, 1, 100000, &options->repeats);
	case 'B':
		options->report.ungrouped = false;
		return 0;
	case 'd':
		options->details++;
		return 0;
	case OPTION_TOPDOWN:
		options->request.topdown = true;
		if (!options->report.conclusions)
			options->request.topdown_levels = 1;
		return 0;
	case OPTION_TD_LEVEL:
		options->request.topdown = options->report.conclusions = true;
		return set_number("--td-level", 0, 8, 0, &options->request.topdown_levels);
	default:
		return take_plain_option(options, code)
			       ? 0
			       : request_option(&options->request, "stat", code, argv);
	}
}

static int choose_target(struct stat_options *options)
{
	struct pmustat_meter_options *meter = &options->request.meter_options;
	bool cgroups = meter->cgroup_count || meter->cgroup_patterns;

	if (meter->id_count && (cgroups || options->all_cpus))
		return fail("-p and -t cannot be combined with -a or -G: choose one target");
	if (meter->cgroup_count && meter->cgroup_patterns)
		return fail("give either -G or --for-each-cgroup, not both");
	if (!cgroups && (meter->cgroup_levels || meter->cgroup_limit))
		return fail("--depth and --max-cgroups need -G");
	if (cgroups)
		meter->target = PMUSTAT_TARGET_CGROUPS;
	else if (!meter->id_count)
		meter->target = options->command && !options->all_cpus && !meter->cpus
					? PMUSTAT_TARGET_COMMAND
					: PMUSTAT_TARGET_CPUS;
	return 0;
}

static int check_timing(const struct stat_options *options)
{
	bool several_runs = options->repeats > 1 || options->passes;

	if (options->interval_count && !options->interval_ms)
		return fail("--interval-count needs -I");
	if (options->wait_children && !options->command)
		return fail("--wait-children needs a command");
	if (options->request.plan_options.simulate && (options->interval_ms || options->delay_ms))
		return fail("--simulate counts a whole run, so it takes neither -I nor -D");
	if (options->append && !options->output)
		return fail("--append needs -o");
	if (several_runs && options->interval_ms)
		return fail(
			"-I cannot be combined with -r or --passes, which report once at the end");
	if (several_runs && !options->command && !options->timeout_ms && !options->plan_only)
		return fail("-r and --passes need a command, or --timeout, to end each run");
	return 0;
}

int stat_options_parse(struct stat_options *options, int argc, char **argv)
{
	int code;

	options->repeats = 1;
	options->report.format = &table_format;
	while ((code = getopt_long(argc, argv, letters, long_options, NULL)) != -1)
		if (take_option(options, code, argv))
			return EXIT_OWN;
	options->command = argv[optind] ? argv + optind : NULL;
	options->report.intervals = options->interval_ms;
	options->report.simulated = options->request.plan_options.simulate;
	options->report.repeated = options->repeats > 1;
	if (options->help)
		return 0;
	return choose_target(options) || check_timing(options) ? EXIT_OWN : 0;
}

void stat_options_free(struct stat_options *options)
{
	request_free(&options->request);
	free(options->ids);
}
