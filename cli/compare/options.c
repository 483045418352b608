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

enum {
	OPTION_BUDGET = OPTION_VERB,
	OPTION_TIMEOUT,
	OPTION_REGIONS,
	OPTION_SIMULATE,
	OPTION_PER_PROGRAM,
	OPTION_JOBS,
	OPTION_SHELL,
	OPTION_WAIT_CHILDREN,
	OPTION_INPUT,
	OPTION_CONCLUDE,
	OPTION_FAIL_ABOVE,
	OPTION_SAVE,
	OPTION_BASELINE,
	OPTION_CSV,
	OPTION_MARKDOWN,
};

static const struct option known[] = {
	WHAT_OPTIONS,
	FUNCTION_OPTION,
	{ "regions", no_argument, NULL, OPTION_REGIONS },
	{ "simulate", no_argument, NULL, OPTION_SIMULATE },
	SYSTEM_OPTIONS,
	{ "per-program", no_argument, NULL, OPTION_PER_PROGRAM },
	{ "jobs", required_argument, NULL, OPTION_JOBS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "runs", required_argument, NULL, 'r' },
	{ "budget", required_argument, NULL, OPTION_BUDGET },
	{ "warmup", required_argument, NULL, 'w' },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "shell", no_argument, NULL, OPTION_SHELL },
	{ "ignore-failure", no_argument, NULL, 'i' },
	{ "wait-children", no_argument, NULL, OPTION_WAIT_CHILDREN },
	{ "input", required_argument, NULL, OPTION_INPUT },
	{ "setup", required_argument, NULL, 's' },
	{ "prepare", required_argument, NULL, 'p' },
	{ "conclude", required_argument, NULL, OPTION_CONCLUDE },
	{ "cleanup", required_argument, NULL, 'c' },
	{ "command-name", required_argument, NULL, 'n' },
	{ "parameter-list", required_argument, NULL, 'L' },
	{ "parameter-scan", required_argument, NULL, 'P' },
	{ "parameter-step-size", required_argument, NULL, 'D' },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "save", required_argument, NULL, OPTION_SAVE },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "json", no_argument, NULL, 'j' },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{ "markdown", no_argument, NULL, OPTION_MARKDOWN },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

struct parser {
	struct compare_options *options;
	int argc;
	char **argv;
	const char *scan[3], *step; /* -D may come after -P */
};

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

static int set_style(struct compare_options *options, enum style style)
{
	if (options->style && options->style != style)
		return fail("choose one of --json, --csv and --markdown");
	options->style = style;
	return 0;
}

/* getopt takes only an option's first value. */
static const char *next_value(const struct parser *parser)
{
	return optind < parser->argc ? parser->argv[optind++] : NULL;
}

static int take_parameter(struct parser *parser, int code)
{
	const char *name = optarg, *value = next_value(parser);

	if (code == 'L')
		return value ? templates_add_list(&parser->options->templates, name, value)
			     : fail("-L takes a name and then its values, as in -L level 1,6,9");
	if (parser->scan[0])
		return fail("--parameter-scan can be given once; use -L for other parameters");
	parser->scan[0] = name;
	parser->scan[1] = value;
	parser->scan[2] = next_value(parser);
	return parser->scan[2]
		       ? 0
		       : fail("--parameter-scan takes a name and two numbers, as in -P level 1 9");
}

static int take_command_option(struct parser *parser, int code)
{
	struct command_templates *templates = &parser->options->templates;

	switch (code) {
	case 's':
		return texts_add(&templates->hook[HOOK_SETUP], optarg);
	case 'p':
		return texts_add(&templates->hook[HOOK_PREPARE], optarg);
	case OPTION_CONCLUDE:
		return texts_add(&templates->hook[HOOK_CONCLUDE], optarg);
	case 'c':
		return texts_add(&templates->hook[HOOK_CLEANUP], optarg);
	case 'n':
		return texts_add(&templates->names, optarg);
	case 'L':
	case 'P':
		return take_parameter(parser, code);
	case 'D':
		parser->step = optarg;
		return 0;
	case OPTION_SHELL:
		templates->shell = true;
		return 0;
	case 'N': /* hyperfine's way to ask for no shell */
		return 0;
	default:
		return request_option(&parser->options->request, "compare", code, parser->argv);
	}
}

static int take_option(struct parser *parser, int code)
{
	struct compare_options *options = parser->options;

	switch (code) {
	case 'r':
		return parse_number("-r", optarg, LEAST_VALUES, MOST_RUNS, &options->runs);
	case 'w':
		return parse_number("--warmup", optarg, 0, MOST_RUNS, &options->warm_ups);
	case OPTION_REGIONS:
		options->request.meter_options.split = PMUSTAT_SPLIT_REGION;
		return 0;
	case OPTION_SIMULATE:
		options->request.plan_options.simulate = true;
		return 0;
	case OPTION_PER_PROGRAM:
		options->request.meter_options.split = PMUSTAT_SPLIT_PROGRAM;
		return 0;
	case OPTION_JOBS:
		return parse_number("--jobs", optarg, 1, MOST_JOBS, &options->jobs);
	case OPTION_BUDGET:
		return parse_time("--budget", optarg, 1, &options->budget_s);
	case OPTION_TIMEOUT:
		return parse_time("--timeout", optarg, 1e-3, &options->timeout_s);
	case 'i':
		options->ignore_failure = true;
		return 0;
	case OPTION_WAIT_CHILDREN:
		options->wait_children = true;
		return 0;
	case OPTION_INPUT:
		options->input = strcmp(optarg, "null") ? optarg : NULL;
		return 0;
	case OPTION_FAIL_ABOVE:
		return gates_add(&options->gates, optarg);
	case OPTION_SAVE:
		options->save = optarg;
		return 0;
	case OPTION_BASELINE:
		options->baseline = optarg;
		return 0;
	case 'o':
		options->output = optarg;
		return 0;
	case 'j':
		return set_style(options, STYLE_JSON);
	case OPTION_CSV:
		return set_style(options, STYLE_CSV);
	case OPTION_MARKDOWN:
		return set_style(options, STYLE_MARKDOWN);
	case 'h':
		options->help = true;
		return 0;
	default:
		return take_command_option(parser, code);
	}
}

static int make_commands(const struct parser *parser)
{
	struct command_templates *templates = &parser->options->templates;

	if (optind == parser->argc)
		return fail(
			"compare needs one or more commands, each in quotes; see `pmustat compare --help`");
	if (parser->step && !parser->scan[0])
		return fail("-D is the step of --parameter-scan, which was not given");
	if (parser->scan[0] && templates_add_scan(templates, parser->scan[0], parser->scan[1],
						  parser->scan[2], parser->step ?: "1"))
		return EXIT_OWN;
	for (int i = optind; i < parser->argc; i++)
		if (texts_add(&templates->commands, parser->argv[i]))
			return EXIT_OWN;
	return commands_expand(&parser->options->commands, templates);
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
	struct parser parser = { .options = options, .argc = argc, .argv = argv };
	int code;

	options->warm_ups = NOT_GIVEN;
	while ((code = getopt_long(argc, argv, ":e:M:r:w:s:p:c:n:L:P:D:o:Nijh", known, NULL)) != -1)
		if (take_option(&parser, code))
			return EXIT_OWN;
	if (!options->help && (make_commands(&parser) || check(options)))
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
