// SPDX-License-Identifier: MIT
/* Reading the command line of compare. */
#include "compare/options.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

#define LONGEST_S 86400
#define NOT_GIVEN UINT64_MAX

/* clang-format off */
const char compare_usage[] =
	"usage: pmustat compare [OPTIONS] 'OLD ARGS' 'NEW ARGS'...\n"
	"       pmustat compare [OPTIONS] [--save FILE] [--baseline FILE] 'COMMAND ARGS'...\n"
	"\n"
	"Run the commands in turn, and show how each differs from the first.\n"
	"\n"
	WHAT_HELP
	FUNCTION_HELP
	"      --regions            compare the regions that the commands mark, as EVENT@REGION\n"
	"      --simulate           count on a simulated CPU, which needs no PMU and no privilege\n"
	"      --per-program        also compare each program, as EVENT@PROGRAM\n"
	"      --jobs N             with --simulate, at most N runs at once (one for each CPU)\n"
	"  -r, --repeat N           run each command N times\n"
	"      --budget SECONDS     without -r, run for about this long in all (3)\n"
	"  -w, --warmup N           first run each command N times unmeasured (1)\n"
	"      --timeout TIME       fail if a run takes longer than this, such as 30s\n"
	"      --shell              run the commands with sh -c\n"
	"  -i, --ignore-failure     carry on when a command's exit status is not 0\n"
	"      --wait-children      count until all that a command started has exited too\n"
	"      --input FILE         give each run this file as its input\n"
	"  -s, --setup COMMAND      run this before a command's first run\n"
	"  -p, --prepare COMMAND    and this before each run\n"
	"      --conclude COMMAND   this after each run\n"
	"  -c, --cleanup COMMAND    and this after the last; none of the four is counted\n"
	"  -n, --command-name NAME  call a command this; give it once for each\n"
	"  -L, --parameter-list NAME A,B,...      run each command with {NAME} as each value\n"
	"  -P, --parameter-scan NAME LOW HIGH     the same with numbers, in steps of -D (1)\n"
	"      --fail-above NAME=N% exit 1 if NAME is shown to have risen by more; may be repeated\n"
	"      --save FILE          keep every run's values\n"
	"      --baseline FILE      compare with the runs that were saved in FILE\n"
	"  -j, --json               one object for each event and each command but the first\n"
	"      --csv                the same as lines of CSV\n"
	"      --markdown           a table for a pull request\n"
	"  -o, --output FILE        write the report to FILE\n"
	SYSTEM_HELP;
/* clang-format on */

/* A number without a unit is in @plain_s. */
static int parse_time(const char *option, const char *text, double plain_s, double *seconds)
{
	static const struct {
		char name[4];
		double seconds;
	} units[] = { { "ms", 1e-3 }, { "s", 1 }, { "m", 60 }, { "min", 60 }, { "h", 3600 } };
	char *unit;
	double number = strtod(text, &unit);
	size_t length = strcspn(unit += strspn(unit, " \t"), " \t\r\n");

	*seconds = length ? 0 : number * plain_s;
	for (size_t i = 0; i < sizeof(units) / sizeof(*units); i++)
		if (length == strlen(units[i].name) && !strncasecmp(unit, units[i].name, length))
			*seconds = number * units[i].seconds;
	if (unit[length + strspn(unit + length, " \t\r\n")] ||
	    !(*seconds > 0 && *seconds <= LONGEST_S))
		return fail(
			"%s takes %sseconds, or a time such as 90s or 5m, above 0 and up to a day; not '%s'",
			option, plain_s < 1 ? "milli" : "", text);
	return 0;
}

static int set_style(void *state, int style)
{
	struct compare_options *options = state;

	if (options->style && (int)options->style != style)
		return fail("choose one of --json, --csv and --markdown");
	options->style = style;
	return 0;
}

/* getopt takes only an option's first value. */
static const char *next_value(const struct compare_options *options)
{
	return options->argv[optind] ? options->argv[optind++] : NULL;
}

static int take_parameter(void *state, int code)
{
	struct compare_options *options = state;
	const char *name = optarg, *value = next_value(options);

	if (code == 'L')
		return value ? templates_add_list(&options->templates, name, value)
			     : fail("-L takes a name and then its values, as in -L level 1,6,9");
	if (options->scan[0])
		return fail("--parameter-scan can be given once; use -L for other parameters");
	options->scan[0] = name;
	options->scan[1] = value;
	options->scan[2] = next_value(options);
	return options->scan[2]
		       ? 0
		       : fail("--parameter-scan takes a name and two numbers, as in -P level 1 9");
}

static int set_split(void *options, int split)
{
	((struct compare_options *)options)->request.meter_options.split = split;
	return 0;
}

enum {
	WARM_UPS,
	BUDGET,
	TIMEOUT,
	INPUT,
	GATE
};

static int take_value(void *state, int which)
{
	struct compare_options *options = state;

	switch (which) {
	case WARM_UPS:
		return parse_number("--warmup", optarg, 0, MOST_RUNS, &options->warm_ups);
	case BUDGET:
		return parse_time("--budget", optarg, 1, &options->budget_s);
	case TIMEOUT:
		return parse_time("--timeout", optarg, 1e-3, &options->timeout_s);
	case INPUT:
		options->input = strcmp(optarg, "null") ? optarg : NULL;
		return 0;
	default:
		return gates_add(&options->gates, optarg);
	}
}

#define OPTIONS_OF struct compare_options
static const struct verb_option table[] = {
	{ "regions", 0, CALLS(no_argument, set_split, PMUSTAT_SPLIT_REGION) },
	{ "simulate", 0, SETS(request.plan_options.simulate) },
	{ "per-program", 0, CALLS(no_argument, set_split, PMUSTAT_SPLIT_PROGRAM) },
	{ "jobs", 0, NUMBER(jobs, 1, MOST_JOBS) },
	{ "repeat", 'r', NUMBER(runs, LEAST_VALUES, MOST_RUNS) },
	{ "runs", 'r', NUMBER(runs, LEAST_VALUES, MOST_RUNS) },
	{ "budget", 0, CALLS(required_argument, take_value, BUDGET) },
	{ "warmup", 'w', CALLS(required_argument, take_value, WARM_UPS) },
	{ "timeout", 0, CALLS(required_argument, take_value, TIMEOUT) },
	{ "shell", 0, SETS(templates.shell) },
	{ "", 'N', IGNORED(no_argument) }, /* hyperfine's way to ask for no shell */
	{ "ignore-failure", 'i', SETS(ignore_failure) },
	{ "wait-children", 0, SETS(wait_children) },
	{ "input", 0, CALLS(required_argument, take_value, INPUT) },
	{ "setup", 's', TEXTS(templates.hook[HOOK_SETUP]) },
	{ "prepare", 'p', TEXTS(templates.hook[HOOK_PREPARE]) },
	{ "conclude", 0, TEXTS(templates.hook[HOOK_CONCLUDE]) },
	{ "cleanup", 'c', TEXTS(templates.hook[HOOK_CLEANUP]) },
	{ "command-name", 'n', TEXTS(templates.names) },
	{ "parameter-list", 'L', CALLS(required_argument, take_parameter, 'L') },
	{ "parameter-scan", 'P', CALLS(required_argument, take_parameter, 'P') },
	{ "parameter-step-size", 'D', TEXT(step) },
	{ "fail-above", 0, CALLS(required_argument, take_value, GATE) },
	{ "save", 0, TEXT(save) },
	{ "baseline", 0, TEXT(baseline) },
	{ "json", 'j', CALLS(no_argument, set_style, STYLE_JSON) },
	{ "csv", 0, CALLS(no_argument, set_style, STYLE_CSV) },
	{ "markdown", 0, CALLS(no_argument, set_style, STYLE_MARKDOWN) },
	{ "output", 'o', TEXT(output) },
	{ "help", 'h', SETS(help) },
	SHARED(what),
	SHARED(function),
	SHARED(system),
	END_OF_OPTIONS,
};

static int make_commands(struct compare_options *options)
{
	struct command_templates *templates = &options->templates;

	if (!options->argv[optind])
		return fail(
			"compare needs one or more commands, each in quotes; see `pmustat compare --help`");
	if (options->step && !options->scan[0])
		return fail("-D is the step of --parameter-scan, which was not given");
	if (options->scan[0] && templates_add_scan(templates, options->scan[0], options->scan[1],
						   options->scan[2], options->step ?: "1"))
		return EXIT_OWN;
	for (int i = optind; options->argv[i]; i++)
		if (texts_add(&templates->commands, options->argv[i]))
			return EXIT_OWN;
	return commands_expand(&options->commands, templates);
}

/* What --prepare sets up is for one run, and an orphan does not say whose it is. */
static bool can_run_side_by_side(const struct compare_options *options)
{
	return options->request.plan_options.simulate && !options->wait_children &&
	       !options->templates.hook[HOOK_PREPARE].count &&
	       !options->templates.hook[HOOK_CONCLUDE].count;
}

static int check(const struct compare_options *options)
{
	if (options->gates.count && options->commands.count < 2 && !options->baseline)
		return fail("--fail-above has nothing to compare with; give a second command or "
			    "--baseline");
	if (options->runs && options->budget_s > 0)
		return fail("choose one of -r and --budget");
	if (options->jobs > 1 && !can_run_side_by_side(options))
		return fail(
			"only simulated runs go side by side, and none with --prepare, --conclude "
			"or --wait-children; drop --jobs");
	return 0;
}

static void choose_defaults(struct compare_options *options)
{
	cpu_set_t cpus;

	if (options->budget_s <= 0)
		options->budget_s = 3;
	if (options->warm_ups == NOT_GIVEN)
		options->warm_ups = !options->request.plan_options.simulate;
	if (!options->jobs && can_run_side_by_side(options))
		options->jobs = sched_getaffinity(0, sizeof(cpus), &cpus) < 0 ? MOST_JOBS
									      : CPU_COUNT(&cpus);
	options->jobs = options->jobs > MOST_JOBS ? MOST_JOBS : options->jobs ?: 1;
}

int compare_options_parse(struct compare_options *options, int argc, char **argv)
{
	options->argv = argv;
	options->warm_ups = NOT_GIVEN;
	if (parse_options("compare", table, options, argc, argv))
		return EXIT_OWN;
	if (!options->help && (make_commands(options) || check(options)))
		return EXIT_OWN;
	choose_defaults(options);
	return 0;
}

void compare_options_free(struct compare_options *options)
{
	request_free(&options->request);
	gates_free(&options->gates);
	commands_free(&options->commands);
	templates_free(&options->templates);
}
