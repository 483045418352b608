// SPDX-License-Identifier: MIT
/* `pmustat compare`: from the options to the report and the exit status. */
#include <fnmatch.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/process.h"
#include "common/spark.h"
#include "compare/baseline.h"
#include "compare/definition.h"
#include "compare/launch.h"
#include "compare/report.h"
#include "compare/rounds.h"
#include "compare/save.h"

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
	if (!session->baseline.simulator == request->plan_options.simulate)
		return fail(
			"%s has %s values, which cannot be compared with %s ones; %s --simulate, or save it again",
			session->options.baseline,
			session->baseline.simulator ? "simulated" : "counted",
			session->baseline.simulator ? "counted" : "simulated",
			session->baseline.simulator ? "add" : "drop");
#ifdef __GLIBC__
	/* What the parser has freed would still count towards each command's peak memory. */
	malloc_trim(0);
#endif
	if (request->events.count || request->metrics.count)
		return 0;
	if (!request->metric_files.count &&
	    check_formulas_are_saved(&session->baseline, session->options.baseline))
		return EXIT_OWN;
	return add_names(&request->events, &session->baseline.events)
		       ? EXIT_OWN
		       : add_names(&request->metrics, &session->baseline.metrics);
}

static int make_plan(struct request *request)
{
	pmustat_error error;

	request->meter_options.target = PMUSTAT_TARGET_COMMAND;
	request->plan_options.pass_by_pass = true;
	if (request_open_plan(request))
		return EXIT_OWN;
	if ((request_is_empty(request) && pmustat_plan_add_defaults(request->plan, &error) < 0) ||
	    pmustat_plan_finish(request->plan, &error) < 0)
		return fail_with(&error, NULL);
	return 0;
}

/* A file's name and a C++ name may both have colons, so the glob is tried from each. */
static bool names_function(const struct texts *patterns, const char *name)
{
	for (size_t i = 0; i < patterns->count; i++)
		for (const char *at = patterns->text[i]; *at; at = strchrnul(at, ':'), at += !!*at)
			if (!fnmatch(at, name, 0))
				return true;
	return false;
}

static bool is_all_zero(const struct series *series)
{
	for (size_t i = 0; i < series->count; i++)
		if (series->value[i] != 0)
			return false;
	return true;
}

/* A function that a glob no longer finds may have been inlined, and no gate may pass without it. */
static int add_saved_label(struct session *session, const struct series *series, const char *label)
{
	enum pmustat_row_kind kind = session->rows.split == PMUSTAT_SPLIT_REGION
					     ? PMUSTAT_ROW_REGION
					     : PMUSTAT_ROW_PROGRAM;
	const char *slash = kind == PMUSTAT_ROW_REGION ? strrchr(label, '/') : NULL;

	if (session->rows.split == PMUSTAT_SPLIT_FUNCTION)
		return names_function(&session->options.request.functions, label)
			       ? rows_add_label(&session->rows, PMUSTAT_ROW_FUNCTION, label, 0)
			       : 0;
	if (!session->rows.labelled || is_all_zero(series) || !series->label_kind ||
	    strcmp(series->label_kind, pmustat_row_kind_about(kind)->name) != 0)
		return 0;
	return rows_add_label(&session->rows, kind, label, slash ? slash + 1 - label : 0);
}

/* What was saved keeps its row, whether or not it runs now. */
static int add_saved_labels(struct session *session)
{
	for (size_t i = 0; baseline_of(session) && i < session->record.result_count; i++) {
		const struct result *saved = saved_for(&session->baseline, &session->record, i);

		for (size_t j = 0; j < saved->series_count; j++) {
			const char *mark = strchr(saved->series[j].name, LABEL_MARK);

			if (mark && pmustat_status_has_number(saved->series[j].status) &&
			    add_saved_label(session, &saved->series[j], mark + 1))
				return EXIT_OWN;
		}
	}
	return 0;
}

static int check_commands(const struct session *session)
{
	const struct compare_options *options = &session->options;

	for (size_t i = 0; i < options->commands.count; i++) {
		const char *name = options->commands.command[i].name;

		if (!is_unmatched(baseline_of(session), name))
			continue;
		if (options->gates.count)
			return fail(
				"none of the %zu commands in %s is '%s', so --fail-above has "
				"nothing to judge it by; give a command as it was saved, such as "
				"'%s', or save a baseline of one command",
				session->baseline.result_count, options->baseline, name,
				session->baseline.result->command);
		fail("warning: '%s' was not saved, and is compared with '%s'", name,
		     session->baseline.result->command);
	}
	return 0;
}

static bool goes_to_stdout(const char *path)
{
	return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

static int check_output(const struct compare_options *options)
{
	const char *const others[][2] = { { "--input", options->input },
					  { "--baseline", options->baseline },
					  { "--save", options->save } };

	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
		if (save_replaces(options->output, others[i][1]))
			return fail("-o would replace the file of %s; choose another name",
				    others[i][0]);
	return save_check_path(options->output);
}

static int check_files(const struct compare_options *options)
{
	if (!hooks_may_make_input(options) && check_input(options->input))
		return EXIT_OWN;
	if (options->save && save_check_path(options->save))
		return EXIT_OWN;
	if (save_replaces(options->save, options->input))
		return fail("--save would replace the file of --input; choose another name");
	return goes_to_stdout(options->output) ? 0 : check_output(options);
}

/* Everything that can be refused without running a command. */
static int prepare(struct session *session)
{
	struct compare_options *options = &session->options;

	if ((options->baseline && load_baseline(session)) || check_commands(session) ||
	    check_files(options) || make_plan(&options->request) ||
	    rows_of_plan(&session->rows, options->request.plan,
			 options->request.meter_options.split,
			 options->request.plan_options.simulate) ||
	    record_begin(&session->record, &options->request, &session->rows, &options->commands) ||
	    add_saved_labels(session) ||
	    (!session->rows.labelled &&
	     gates_check(&options->gates, &session->rows, &session->record)))
		return EXIT_OWN;
	if (options->baseline && !session->rows.simulated &&
	    strcmp(session->baseline.machine, session->record.machine) != 0)
		fail("warning: the baseline is from a different machine (%s); this one is %s",
		     session->baseline.machine, session->record.machine);
	return 0;
}

struct report {
	const struct compare_options *options;
	const struct analysis *analysis;
};

static void write_report(struct out *out, const void *context)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	const struct compare_options *options = ((const struct report *)context)->options;
	const struct analysis *analysis = ((const struct report *)context)->analysis;

	if (options->style == STYLE_JSON || options->style == STYLE_CSV)
		report_fields(out, analysis, options->style == STYLE_CSV,
			      options->request.events.count || analysis->rows->simulated);
	else if (options->style == STYLE_MARKDOWN)
		report_markdown(out, analysis);
	else
		report_table(out, analysis, locale_is_unicode(),
			     isatty(out->fd) && !(no_colour && *no_colour) && terminal &&
				     strcmp(terminal, "dumb") != 0);
}

static int give_report(const struct report *report)
{
	struct out out;

	if (!goes_to_stdout(report->options->output))
		return save_file(report->options->output,
				 &(struct content){ write_report, report });
	out_init(&out, STDOUT_FILENO);
	write_report(&out, report);
	return finish_output(&out, "standard output");
}

static void write_baseline(struct out *out, const void *record)
{
	baseline_write(out, record);
}

static int conclude(const struct session *session, const struct gates *gates)
{
	struct analysis analysis = { .rows = &session->rows,
				     .record = &session->record,
				     .baseline = baseline_of(session) };
	int status = analyse(&analysis);

	if (!status) {
		gates_mark(gates, &analysis);
		status = give_report(&(struct report){ &session->options, &analysis });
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
		if (session->record.result->rounds >= LEAST_VALUES)
			conclude(session, &(struct gates){ 0 });
		fail("interrupted%s", options->save || options->gates.count
					      ? "; nothing was saved, and no gate was judged"
					      : "");
	}
	if (status)
		return status;
	if (is_other_simulator(baseline_of(session), &session->record))
		fail("warning: the baseline is from another simulator: %s; this is %s",
		     session->baseline.simulator, session->record.simulator);
	save_status = options->save
			      ? save_file(options->save,
					  &(struct content){ write_baseline, &session->record })
			      : 0;
	status = conclude(session, &options->gates);
	return save_status ? save_status : status;
}

int main(int argc, char **argv)
{
	struct session session = { 0 };
	int status;

	reserve_stdio();
	status = compare_options_parse(&session.options, argc, argv);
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
