// SPDX-License-Identifier: MIT
/* Reading list's options. */
#include "list_options.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"

const char list_usage[] =
	"usage: pmustat list [OPTIONS] [KIND|PATTERN...]\n"
	"\n"
	"Lists the events that you can count here. A kind or a pattern, such as '*', also lists those\n"
	"that you cannot, with the reason. A kind is hw, sw, cache, pmu, tracepoint, pfm, metric or\n"
	"metricgroup. A pattern is a glob on the name, or text to find in the name, kind or description.\n"
	"\n"
	"      --metrics            list metrics instead\n"
	"      --unit PMU           of the PMUs' own events, only this one's; may be a glob\n"
	"      --cputype TYPE       the same for a kind of core, such as core or atom\n"
	"      --deprecated         as perf: include deprecated events\n"
	"      --no-desc            no descriptions; -d, --desc brings them back\n"
	"  -v, --long-desc          the vendor's full descriptions\n"
	"      --details            encodings, formulas and thresholds\n"
	"      --names              only the names that can be opened\n"
	"      --raw-dump           the same on one line\n"
	"  -j, --json               one object for each line\n"
	"  -o, --output FILE        write to FILE\n" SYSTEM_HELP;

#define OPTIONS_OF struct list_options
static const struct verb_option table[] = {
	{ "cputype", 0, TEXT(cputype) },
	{ "debug", 0, IGNORED(no_argument) },
	{ "deprecated", 0, SETS(deprecated) },
	{ "desc", 'd', CLEARS(no_desc) },
	{ "details", 0, SETS(details) },
	{ "help", 'h', SETS(help) },
	{ "json", 'j', SETS(json) },
	{ "long-desc", 'v', SETS(long_desc) },
	{ "metrics", 0, SETS(metrics) },
	{ "names", 0, SETS(names) },
	{ "no-desc", 0, SETS(no_desc) },
	{ "output", 'o', TEXT(output) },
	{ "raw-dump", 0, SETS(raw_dump) },
	{ "unit", 0, TEXT(unit) },
	SHARED(system),
	END_OF_OPTIONS,
};

int list_options_parse(struct list_options *options, int argc, char **argv)
{
	int status = parse_options("list", table, options, argc, argv);

	options->words = argv + optind;
	return status;
}

static bool is_cputype(const char *pmu, const char *type)
{
	return !strcasecmp(pmu, type) || (!strncmp(pmu, "cpu_", 4) && !strcasecmp(pmu + 4, type));
}

static int find_cputype(void *context, const struct pmustat_pmu_info *pmu)
{
	const struct list_options *options = context;

	return is_cputype(pmu->name, options->cputype);
}

int list_open(struct list_options *options, struct out *out)
{
	pmustat_error error;
	int ret = 1;

	out_init(out, STDOUT_FILENO);
	if (request_open_host(&options->request))
		return EXIT_OWN;
	if (options->cputype)
		ret = pmustat_host_pmus(options->request.host, find_cputype, options, &error);
	if (ret <= 0)
		return ret ? fail_with(&error, NULL)
			   : fail("--cputype: this machine has no PMU '%s'; see `pmustat info`",
				  options->cputype);
	if (options->output)
		out->fd = open(options->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	return out->fd < 0 ? fail("cannot open %s: %s", options->output, strerror(errno)) : 0;
}

int list_close(struct list_options *options, struct out *out, int status)
{
	const char *name = options->output ?: "standard output";

	if (status)
		out_flush(out);
	else
		status = finish_output(out, name);
	if (out->fd > STDOUT_FILENO && close(out->fd) < 0 && !status)
		status = fail("cannot write to %s: %s", name, strerror(errno));
	request_free(&options->request);
	return status;
}

bool list_kind(const char *word, unsigned int *types)
{
	static const struct {
		char name[2][16];
		unsigned int types;
	} kinds[] = {
		{ { "hw", "hardware" }, PMUSTAT_ENTRY_HARDWARE },
		{ { "sw", "software" }, PMUSTAT_ENTRY_SOFTWARE | PMUSTAT_ENTRY_TOOL },
		{ { "cache", "hwcache" }, PMUSTAT_ENTRY_CACHE },
		{ { "pmu", "pmu" }, PMUSTAT_ENTRY_PMU },
		{ { "tracepoint", "tracepoints" }, PMUSTAT_ENTRY_TRACEPOINT },
		{ { "pfm", "pfm" }, PMUSTAT_ENTRY_LIBPFM },
		{ { "metric", "metrics" }, PMUSTAT_ENTRY_METRIC },
		{ { "metricgroup", "metricgroups" }, PMUSTAT_ENTRY_GROUP },
		/* perf lists the markers in its own cache of programs, and there is none here. */
		{ { "sdt", "sdt" }, 0 },
	};

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (strcasecmp(word, kinds[i].name[0]) != 0 &&
		    strcasecmp(word, kinds[i].name[1]) != 0)
			continue;
		*types = kinds[i].types;
		return true;
	}
	return false;
}

bool list_has_unit(const struct list_options *options, const struct pmustat_entry *entry)
{
	const char *pmu = entry->type == PMUSTAT_ENTRY_TRACEPOINT ? NULL : entry->pmu;
	char instances[300];

	if (pmu && options->unit) {
		snprintf(instances, sizeof(instances), "%s_[0-9]*", options->unit);
		return !fnmatch(options->unit, pmu, FNM_CASEFOLD) ||
		       !fnmatch(instances, pmu, FNM_CASEFOLD);
	}
	return !pmu || !options->cputype || is_cputype(pmu, options->cputype);
}
