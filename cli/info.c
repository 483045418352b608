// SPDX-License-Identifier: MIT
/* `pmustat info`: the PMUs, and what stands in the way of counting. */
#include <unistd.h>

#include "common/fail.h"
#include "common/json.h"
#include "common/layout.h"
#include "common/request.h"
#include "verbs.h"

static const char usage[] =
	"usage: pmustat info [OPTIONS]\n"
	"\n"
	"Shows the PMUs and their capabilities, then what stands in the way of counting and how to\n"
	"fix it.\n"
	"\n"
	"      --capture FILE       save a tar archive that, unpacked, works as a --sysroot\n"
	"  -j, --json               one JSON object\n" SYSTEM_HELP;

static struct layout_column pmu_name = { 2, 24, false }, mark = { 2, 3, false },
			    name = { 1, 20, false }, detail = { 1, 0, false };

static int write_pmu_json(void *context, const struct pmustat_pmu_info *pmu)
{
	struct json *json = context;

	json_open(json, NULL, '{');
	json_string(json, "name", pmu->name);
	json_u64_or_null(json, "type", !pmu->problem, pmu->type);
	json_optional(json, "problem", pmu->problem);
	if (!pmu->problem) {
		json_bool(json, "core", pmu->core);
		json_string(json, "cpus", pmu->cpus);
	}
	if (pmu->counters)
		json_u64(json, "counters", pmu->counters);
	json_open(json, "caps", '{');
	for (size_t i = 0; i < pmu->cap_count; i++) {
		json_text_key(json, pmu->caps[i].name);
		if (pmu->caps[i].is_number)
			json_u64(json, NULL, pmu->caps[i].number);
		else
			json_string(json, NULL, pmu->caps[i].text);
	}
	json_close(json, '}');
	json_close(json, '}');
	return 0;
}

static int write_check_json(void *context, const struct pmustat_check *check)
{
	struct json *json = context;

	json_open(json, NULL, '{');
	json_string(json, "name", check->name);
	json_bool(json, "ok", check->ok);
	json_string(json, "detail", check->detail);
	json_string(json, "remedy", check->remedy);
	json_close(json, '}');
	return 0;
}

static int show_json(struct out *out, pmustat_host *host, pmustat_error *error)
{
	struct json json = json_begin_line(out);

	json_open(&json, "pmus", '[');
	if (pmustat_host_pmus(host, write_pmu_json, &json, error) < 0)
		return error->code;
	json_close(&json, ']');
	json_open(&json, "checks", '[');
	if (pmustat_host_checks(host, write_check_json, &json, error) < 0)
		return error->code;
	json_close(&json, ']');
	json_end_line(&json);
	return 0;
}

static void write_line(struct layout *layout, const char *flag, const char *what, const char *text)
{
	layout_cell(layout, &mark, flag);
	layout_cell(layout, &name, what);
	layout_cell(layout, &detail, text);
}

static int write_pmu(void *context, const struct pmustat_pmu_info *pmu)
{
	struct layout *layout = context;
	struct out *out = layout->out;

	layout_cell(layout, &pmu_name, pmu->name);
	layout_cell(layout, &detail, pmu->problem ? "unusable" : "type");
	if (!pmu->problem)
		out_printf(out, " %u%s", pmu->type, pmu->core ? ", core" : "");
	if (pmu->cpus)
		out_printf(out, ", CPUs %s", *pmu->cpus ? pmu->cpus : "none");
	if (pmu->counters)
		out_printf(out, ", %u general counters", pmu->counters);
	layout_end_line(layout);
	for (size_t i = 0; i < pmu->cap_count; i++) {
		char number[NUMBER_SIZE];

		format_u64(number, pmu->caps[i].number);
		write_line(layout, "", pmu->caps[i].name,
			   pmu->caps[i].is_number ? number : pmu->caps[i].text ?: "unknown");
		layout_end_line(layout);
	}
	return 0;
}

static int write_check(void *context, const struct pmustat_check *check)
{
	struct layout *layout = context;

	write_line(layout, check->ok ? "ok" : "NO", check->name, check->detail);
	if (check->remedy) {
		layout_end_line(layout);
		write_line(layout, "", "", "-> ");
		layout_append(layout, check->remedy);
	}
	layout_end_line(layout);
	return 0;
}

static int show_table(struct out *out, pmustat_host *host, pmustat_error *error)
{
	struct layout layout = { .out = out };

	out_text(out, "PMUs\n");
	if (pmustat_host_pmus(host, write_pmu, &layout, error) < 0)
		return error->code;
	out_text(out, "\nChecks\n");
	return pmustat_host_checks(host, write_check, &layout, error);
}

static int show(pmustat_host *host, bool json)
{
	static struct out out;
	pmustat_error error;

	out_init(&out, STDOUT_FILENO);
	if ((json ? show_json : show_table)(&out, host, &error) < 0)
		return fail_with(&error, NULL);
	return finish_output(&out, "standard output");
}

struct job {
	struct request request;
	const char *capture;
	bool json, help;
};

#define OPTIONS_OF struct job
static const struct verb_option options[] = {
	{ "capture", 0, TEXT(capture) },
	{ "json", 'j', SETS(json) },
	{ "help", 'h', SETS(help) },
	SHARED(system),
	END_OF_OPTIONS,
};

int verb_info(int argc, char **argv)
{
	struct job job = { 0 };
	int status = parse_options("info", options, &job, argc, argv);
	pmustat_error error;

	if (status || job.help)
		return status ?: print_text(usage);
	if (argv[optind])
		return fail("info takes no argument such as '%s'; see `pmustat info --help`",
			    argv[optind]);
	status = request_open_host(&job.request);
	if (!status && job.capture &&
	    pmustat_host_capture(job.request.host, job.capture, &error) < 0)
		status = fail_with(&error, NULL);
	if (!status)
		status = show(job.request.host, job.json);
	request_free(&job.request);
	return status;
}
