// SPDX-License-Identifier: MIT
/* Reading the command line of compare. */
#include "compare/options.h"

#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "compare/order.h"

#define LONGEST_BUDGET_S 86400

/* clang-format off */
const char compare_usage[] =
	"usage: pmustat compare [OPTIONS] 'OLD ARGS' 'NEW ARGS'...\n"
	"       pmustat compare [OPTIONS] --save FILE | --baseline FILE 'COMMAND ARGS'...\n"
	"\n"
	"Run the commands in turn, and show how each differs from the first.\n"
	"\n"
	WHAT_HELP
	"  -r, --repeat N           run each command N times\n"
	"      --budget SECONDS     without -r, run for about this long in all (3)\n"
	"  -w, --warmup N           first run each command N times unmeasured (1)\n"
	"      --shell              run the commands with sh -c\n"
	"      --ignore-failure     carry on when a command's exit status is not 0\n"
	"      --wait-children      count until all that a command started has exited too\n"
	"      --fail-above NAME=N% exit 1 if NAME is shown to have risen by more; may be repeated\n"
	"      --save FILE          keep every run's values\n"
	"      --baseline FILE      compare with the runs that were saved in FILE\n"
	"  -j, --json               one object for each event and each command but the first\n"
	"      --markdown           a table for a pull request\n"
	SYSTEM_HELP;
/* clang-format on */

enum {
	OPTION_BUDGET = OPTION_VERB,
	OPTION_SHELL,
	OPTION_IGNORE_FAILURE,
	OPTION_WAIT_CHILDREN,
	OPTION_FAIL_ABOVE,
	OPTION_SAVE,
	OPTION_BASELINE,
	OPTION_MARKDOWN,
};

static const struct option known[] = {
	WHAT_OPTIONS,
	SYSTEM_OPTIONS,
	{ "repeat", required_argument, NULL, 'r' },
	{ "budget", required_argument, NULL, OPTION_BUDGET },
	{ "warmup", required_argument, NULL, 'w' },
	{ "shell", no_argument, NULL, OPTION_SHELL },
	{ "ignore-failure", no_argument, NULL, OPTION_IGNORE_FAILURE },
	{ "wait-children", no_argument, NULL, OPTION_WAIT_CHILDREN },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "save", required_argument, NULL, OPTION_SAVE },
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "json", no_argument, NULL, 'j' },
	{ "markdown", no_argument, NULL, OPTION_MARKDOWN },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int set_budget(struct compare_options *options, const char *text)
{
	char *end;

	options->budget_s = strtod(text, &end);
	end += strspn(end, " \t");
	end += *end == 's';
	if (end[strspn(end, " \t\r\n")] ||
	    !(options->budget_s > 0 && options->budget_s <= LONGEST_BUDGET_S))
		return fail("--budget takes seconds, above 0 and up to %d, not '%s'",
			    LONGEST_BUDGET_S, text);
	return 0;
}

static int set_style(struct compare_options *options, enum style style)
{
	if (options->style && options->style != style)
		return fail("choose one of --json and --markdown");
	options->style = style;
	return 0;
}

static int take_option(struct compare_options *options, int code, char **argv)
{
	switch (code) {
	case 'r':
		return parse_number("-r", optarg, LEAST_VALUES, MOST_RUNS, &options->runs);
	case 'w':
		return parse_number("--warmup", optarg, 0, MOST_RUNS, &options->warm_ups);
	case OPTION_BUDGET:
		return set_budget(options, optarg);
	case OPTION_SHELL:
		options->shell = true;
		return 0;
	case OPTION_IGNORE_FAILURE:
		options->ignore_failure = true;
		return 0;
	case OPTION_WAIT_CHILDREN:
		options->wait_children = true;
		return 0;
	case OPTION_FAIL_ABOVE:
		return gates_add(&options->gates, optarg);
	case OPTION_SAVE:
		options->save = optarg;
		return 0;
	case OPTION_BASELINE:
		options->baseline = optarg;
		return 0;
	case 'j':
		return set_style(options, STYLE_JSON);
	case OPTION_MARKDOWN:
		return set_style(options, STYLE_MARKDOWN);
	case 'h':
		options->help = true;
		return 0;
	default:
		return request_option(&options->request, "compare", code, argv);
	}
}

static int check(const struct compare_options *options)
{
	bool compares = options->command_count + !!options->baseline >= 2;

	if (!options->command_count || (!compares && !options->save))
		return fail("compare needs two commands, each in quotes, or one with --save or "
			    "--baseline; see `pmustat compare --help`");
	if (options->command_count > MOST_COMMANDS)
		return fail("compare takes at most %d commands; put each in quotes", MOST_COMMANDS);
	if (options->gates.count && !compares)
		return fail("--fail-above has nothing to compare with; give a second command or "
			    "--baseline");
	if (options->runs && options->budget_s > 0)
		return fail("choose one of -r and --budget");
	return 0;
}

int compare_options_parse(struct compare_options *options, int argc, char **argv)
{
	int code;

	options->warm_ups = 1;
	while ((code = getopt_long(argc, argv, ":e:M:r:w:jh", known, NULL)) != -1)
		if (take_option(options, code, argv))
			return EXIT_OWN;
	options->command = argv + optind;
	options->command_count = argc - optind;
	if (!options->help && check(options))
		return EXIT_OWN;
	if (options->budget_s <= 0)
		options->budget_s = 3;
	return 0;
}

void compare_options_free(struct compare_options *options)
{
	request_free(&options->request);
	gates_free(&options->gates);
}
