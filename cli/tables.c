// SPDX-License-Identifier: MIT
/* pmustat tables: make the index of vendors' event names and metrics. */
#include <stdlib.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/fail.h"
#include "common/options.h"
#include "verbs.h"
#include <pmustat/pmustat.h>

struct job {
	const char *index;
	bool help;
	struct out out;
};

static const char help[] =
	"usage: pmustat tables import [--system | -o FILE] PATH\n"
	"\n"
	"Index vendors' event names and metrics, for -e, -M and list to use from then on.\n"
	"PATH is a kernel's source tree, its tools/perf/pmu-events/arch folder, Intel's perfmon\n"
	"repository, or a tarball of one of those, such as /usr/src/linux-source-6.12.tar.xz.\n"
	"The index goes in ~/.cache/pmustat. `pmustat info` shows which tables are in use.\n"
	"\n"
	"      --system             write " PMUSTAT_SYSTEM_INDEX ", for every user\n"
	"  -o, --output FILE        write FILE, to be named with --tables or PMUSTAT_TABLES\n"
	"  -h, --help               show this help\n";

static int set_index(void *state, int system)
{
	struct job *job = state;

	if (job->index)
		return fail("give only one of --system and -o FILE");
	job->index = system ? PMUSTAT_SYSTEM_INDEX : optarg;
	return 0;
}

#define OPTIONS_OF struct job
static const struct verb_option options[] = {
	{ "system", 0, CALLS(no_argument, set_index, true) },
	{ "output", 'o', CALLS(required_argument, set_index, false) },
	{ "help", 'h', SETS(help) },
	END_OF_OPTIONS,
};

static int import(struct job *job, char **words)
{
	struct pmustat_import made;
	pmustat_error error;

	if (!words[0])
		return fail("tables needs an action: pmustat tables import PATH");
	if (strcasecmp(words[0], "import") != 0)
		return fail("tables has no action '%s'; use pmustat tables import PATH", words[0]);
	if (!words[1] || words[2])
		return fail("tables import takes one path; see `pmustat tables --help`");
	if (pmustat_tables_import(words[1], job->index, &made, &error) < 0)
		return fail_with(&error, NULL);
	out_printf(&job->out, "Indexed %zu events and %zu metrics from %zu tables in ", made.events,
		   made.metrics, made.tables);
	out_plain(&job->out, made.path);
	out_printf(&job->out, " (%zu kB).\n", (made.bytes + 999) / 1000);
	if (!job->index && getenv("PMUSTAT_TABLES"))
		out_text(&job->out, "PMUSTAT_TABLES is set; unset it to use this index.\n");
	return 0;
}

int verb_tables(int argc, char **argv)
{
	static struct job job;
	int status = parse_options("tables", options, &job, argc, argv);

	if (status)
		return status;
	out_init(&job.out, STDOUT_FILENO);
	if (job.help)
		out_text(&job.out, help);
	else
		status = import(&job, argv + optind);
	return status ? status : finish_output(&job.out, "standard output");
}
