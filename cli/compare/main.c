// SPDX-License-Identifier: MIT
/* `pmustat compare`: from the options to the report and the exit status. */
#include <langinfo.h>
#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/fail.h"
#include "compare/baseline.h"
#include "compare/report.h"
#include "compare/rounds.h"

struct session {
	struct compare_options options;
	struct record baseline, record;
	struct rows rows;
};

static const struct record *baseline_of(const struct session *session)
{
	return session->options.baseline ? &session->baseline : NULL;
}

static int add_names(struct texts *texts, const struct names *names)
{
	for (size_t i = 0; i < names->count; i++)
		if (texts_add(texts, names->name[i]))
			return EXIT_OWN;
	return 0;
}

/* Unless told otherwise, count what the baseline counted. */
static int load_baseline(struct session *session)
{
	struct request *request = &session->options.request;

	if (baseline_load(session->options.baseline, &session->baseline))
		return EXIT_OWN;
#ifdef __GLIBC__
	/* What the parser has freed would still count towards each command's peak memory. */
	malloc_trim(0);
#endif
	if (request->events.count || request->metrics.count)
		return 0;
	return add_names(&request->events, &session->baseline.events)
		       ? EXIT_OWN
		       : add_names(&request->metrics, &session->baseline.metrics);
}

static int make_plan(struct request *request)
{
	pmustat_error error;

	request->meter_options.target = PMUSTAT_TARGET_COMMAND;
	if (request_open_plan(request))
		return EXIT_OWN;
	if ((request_is_empty(request) && pmustat_plan_add_defaults(request->plan, &error) < 0) ||
	    pmustat_plan_finish(request->plan, &error) < 0)
		return fail_with(&error, NULL);
	return 0;
}

static int check_commands(const struct session *session)
{
	const struct compare_options *options = &session->options;

	for (size_t i = 0; i < options->command_count; i++) {
		if (!is_unmatched(baseline_of(session), options->command[i]))
			continue;
		if (options->gates.count)
			return fail(
				"none of the %zu commands in %s is '%s', so --fail-above has "
				"nothing to judge it by; give a command as it was saved, such as "
				"'%s', or save a baseline of one command",
				session->baseline.subject_count, options->baseline,
				options->command[i], session->baseline.subject->command);
		fail("warning: '%s' was not saved, and is compared with '%s'", options->command[i],
		     session->baseline.subject->command);
	}
	return 0;
}

/* Everything that can be refused without running a command. */
static int prepare(struct session *session)
{
	struct compare_options *options = &session->options;

	if ((options->baseline && load_baseline(session)) || check_commands(session) ||
	    (options->save && baseline_check_path(options->save)) || make_plan(&options->request) ||
	    rows_of_plan(&session->rows, options->request.plan) ||
	    record_begin(&session->record, &options->request, &session->rows, options->command,
			 options->command_count) ||
	    gates_check(&options->gates, &session->rows, &session->record))
		return EXIT_OWN;
	if (options->baseline && strcmp(session->baseline.machine, session->record.machine) != 0)
		fail("warning: the baseline is from a different machine (%s); this one is %s",
		     session->baseline.machine, session->record.machine);
	return 0;
}

static int write_report(const struct compare_options *options, const struct analysis *analysis)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	struct out out;

	out_init(&out, STDOUT_FILENO);
	if (options->style == STYLE_JSON)
		report_json(&out, analysis, options->request.events.count);
	else if (options->style == STYLE_MARKDOWN)
		report_markdown(&out, analysis);
	else
		report_table(&out, analysis,
			     setlocale(LC_CTYPE, "") && !strcmp(nl_langinfo(CODESET), "UTF-8"),
			     isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal &&
				     strcmp(terminal, "dumb") != 0);
	return finish_output(&out, "standard output");
}

static int conclude(const struct session *session, const struct gates *gates)
{
	struct analysis analysis = { .rows = &session->rows,
				     .record = &session->record,
				     .baseline = baseline_of(session) };
	int status = analyse(&analysis);

	if (!status) {
		gates_mark(gates, &analysis);
		status = write_report(&session->options, &analysis);
	}
	if (!status)
		status = gates_conclude(gates, &analysis);
	analysis_free(&analysis);
	return status;
}

static int compare(struct session *session)
{
	const struct compare_options *options = &session->options;
	int status = run_rounds(options, &session->rows, baseline_of(session), &session->record);
	int save_status;

	if (status > 128) {
		if (rounds_in(&session->record, &session->rows) >= LEAST_VALUES)
			conclude(session, &(struct gates){ 0 });
		fail("interrupted%s", options->save || options->gates.count
					      ? "; nothing was saved, and no gate was judged"
					      : "");
	}
	if (status)
		return status;
	save_status = options->save ? baseline_save(options->save, &session->record) : 0;
	status = conclude(session, &options->gates);
	return save_status ? save_status : status;
}

int main(int argc, char **argv)
{
	struct session session = { 0 };
	int status = compare_options_parse(&session.options, argc, argv);

	if (!status && session.options.help)
		status = print_text(compare_usage);
	else if (!status && !(status = prepare(&session)))
		status = compare(&session);
	rows_free(&session.rows);
	record_free(&session.record);
	compare_options_free(&session.options);
	record_free(&session.baseline);
	return status;
}
