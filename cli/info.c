// SPDX-License-Identifier: MIT
/* `pmustat info`: the PMUs, and what stands in the way of counting. */
#include <unistd.h>

#include "common/escape.h"
#include "common/fail.h"
#include "common/number.h"
#include "common/request.h"
#include "verbs.h"

static const char usage[] =
	"usage: pmustat info [OPTIONS]\n"
	"\n"
	"Shows the PMUs and their capabilities, then what stands in the way of counting and how to\n"
	"mend it.\n"
	"\n"
	"      --capture FILE       save a tar archive that, unpacked, works as a --sysroot\n"
	"  -j, --json               one JSON object\n" SYSTEM_HELP;

#define NAME_WIDTH 24

struct info {
	struct out out;
	bool started; /* the JSON array that is being written */
};

static void begin_object(struct info *info, const char *name)
{
	out_text(&info->out, info->started ? ",{\"name\":" : "{\"name\":");
	out_json(&info->out, name);
	info->started = true;
}

static int write_pmu_json(void *context, const struct pmustat_pmu_info *pmu)
{
	struct out *out = &((struct info *)context)->out;

	begin_object(context, pmu->name);
	if (pmu->problem) {
		out_text(out, ",\"type\":null");
		out_json_field(out, "problem", pmu->problem);
	} else {
		out_printf(out, ",\"type\":%u,\"core\":%s", pmu->type,
			   pmu->core ? "true" : "false");
		out_json_field(out, "cpus", pmu->cpus);
	}
	if (pmu->counters)
		out_printf(out, ",\"counters\":%u", pmu->counters);
	out_text(out, ",\"caps\":{");
	for (size_t i = 0; i < pmu->cap_count; i++) {
		out_text(out, i ? "," : "");
		out_json(out, pmu->caps[i].name);
		out_char(out, ':');
		if (pmu->caps[i].is_number)
			out_u64(out, pmu->caps[i].number);
		else
			out_json(out, pmu->caps[i].text);
	}
	out_text(out, "}}");
	return 0;
}

static int write_check_json(void *context, const struct pmustat_check *check)
{
	struct out *out = &((struct info *)context)->out;

	begin_object(context, check->name);
	out_text(out, check->ok ? ",\"ok\":true" : ",\"ok\":false");
	out_json_field(out, "detail", check->detail);
	out_json_field(out, "remedy", check->remedy);
	out_char(out, '}');
	return 0;
}

static int write_pmu(void *context, const struct pmustat_pmu_info *pmu)
{
	struct out *out = &((struct info *)context)->out;

	out_text(out, "  ");
	out_spaces(out, NAME_WIDTH - out_plain(out, pmu->name));
	if (pmu->problem)
		out_text(out, " unusable");
	else
		out_printf(out, " type %u%s", pmu->type, pmu->core ? ", core" : "");
	if (pmu->cpus)
		out_printf(out, ", CPUs %s", *pmu->cpus ? pmu->cpus : "none");
	if (pmu->counters)
		out_printf(out, ", %u general counters", pmu->counters);
	for (size_t i = 0; i < pmu->cap_count; i++) {
		out_text(out, "\n      ");
		out_spaces(out, NAME_WIDTH - 4 - out_plain(out, pmu->caps[i].name));
		out_char(out, ' ');
		if (pmu->caps[i].is_number)
			out_u64(out, pmu->caps[i].number);
		else
			out_plain(out, pmu->caps[i].text ? pmu->caps[i].text : "unknown");
	}
	out_char(out, '\n');
	return 0;
}

static int write_check(void *context, const struct pmustat_check *check)
{
	struct out *out = &((struct info *)context)->out;

	out_printf(out, "  %-3s %-*s ", check->ok ? "ok" : "NO", NAME_WIDTH - 4, check->name);
	out_plain(out, check->detail);
	if (check->remedy) {
		out_printf(out, "\n%*s-> ", NAME_WIDTH + 3, "");
		out_plain(out, check->remedy);
	}
	out_char(out, '\n');
	return 0;
}

static int show(pmustat_host *host, bool json)
{
	static struct info info;
	pmustat_error error;

	out_init(&info.out, STDOUT_FILENO);
	out_text(&info.out, json ? "{\"pmus\":[" : "PMUs\n");
	if (pmustat_host_pmus(host, json ? write_pmu_json : write_pmu, &info, &error) < 0)
		return fail_with(&error, NULL);
	out_text(&info.out, json ? "],\"checks\":[" : "\nChecks\n");
	info.started = false;
	if (pmustat_host_checks(host, json ? write_check_json : write_check, &info, &error) < 0)
		return fail_with(&error, NULL);
	out_text(&info.out, json ? "]}\n" : "");
	return finish_output(&info.out, "standard output");
}

int verb_info(int argc, char **argv)
{
	static const struct option options[] = {
		{ "capture", required_argument, NULL, OPTION_VERB },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		SYSTEM_OPTIONS,
		{ 0 },
	};
	struct request request = { 0 };
	const char *capture = NULL;
	pmustat_error error;
	int code, status = 0;
	bool json = false;

	while (!status && (code = getopt_long(argc, argv, ":jh", options, NULL)) != -1) {
		if (code == 'h')
			return print_text(usage);
		if (code == OPTION_VERB)
			capture = optarg;
		else if (code == 'j')
			json = true;
		else
			status = request_option(&request, "info", code, argv);
	}
	if (!status && argv[optind])
		status = fail("info takes no argument such as '%s'; see `pmustat info --help`",
			      argv[optind]);
	if (!status)
		status = request_open_host(&request);
	if (!status && capture && pmustat_host_capture(request.host, capture, &error) < 0)
		status = fail_with(&error, NULL);
	if (!status)
		status = show(request.host, json);
	request_free(&request);
	return status;
}
