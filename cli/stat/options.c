// SPDX-License-Identifier: MIT
/* Reading stat's options, and refusing those that contradict each other. */
#include "stat/options.h"

#include <stdlib.h>

#include "common/fail.h"
#include "render/format.h"
#include "stat/control.h"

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

/* The report's split stays that of the threads, if there is one. */
static int choose_regions(struct stat_options *options)
{
	struct pmustat_meter_options *meter = &options->request.meter_options;

	if (!options->regions)
		return 0;
	if (meter->split && meter->split != PMUSTAT_SPLIT_THREAD)
		return fail("--regions can be divided only by --per-thread");
	meter->region_threads = meter->split;
	meter->split = PMUSTAT_SPLIT_REGION;
	return 0;
}

static bool has_short_lived_rows(const struct pmustat_meter_options *meter)
{
	return meter->split == PMUSTAT_SPLIT_PROCESS ||
	       (meter->split == PMUSTAT_SPLIT_THREAD && (meter->target == PMUSTAT_TARGET_COMMAND ||
							 meter->target == PMUSTAT_TARGET_CGROUPS));
}

static int check_timing(const struct stat_options *options)
{
	bool several_runs = options->repeats > 1 || options->forever || options->passes;

	if (options->interval_count && !options->interval_ms)
		return fail("--interval-count needs -I");
	if (options->wait_children && !options->command)
		return fail("--wait-children needs a command");
	if (options->request.plan_options.simulate && (options->interval_ms || options->delay_ms))
		return fail("--simulate counts a whole run, so it takes neither -I nor -D");
	if (options->request.plan_options.simulate && (options->control || options->start_paused))
		return fail("--simulate counts a whole run, so it cannot be paused");
	if (options->start_paused && !options->control && !options->dialect)
		return fail("-D -1 needs --control, or counting would never start");
	if (several_runs && has_short_lived_rows(&options->request.meter_options))
		return fail(
			"each run has other processes and threads, so -r and --passes need --per-program");
	if (several_runs && options->request.meter_options.region_threads)
		return fail(
			"each run has other threads, so -r and --passes take --regions without --per-thread");
	if ((options->dialect ? options->passes : several_runs) && options->interval_ms)
		return fail(
			"-I cannot be combined with -r or --passes, which report once at the end");
	if (several_runs && !options->command && !options->timeout_ms && !options->plan_only &&
	    !options->dialect)
		return fail("-r and --passes need a command, or --timeout, to end each run");
	return 0;
}

static int check_output(struct stat_options *options)
{
	if (options->append && !options->output && !options->log_fd)
		return fail("--append needs -o");
	if (options->output && options->log_fd)
		return fail("give either -o or --log-fd, not both");
	if (options->interval_clear && !options->interval_ms && !options->dialect)
		return fail("--interval-clear needs -I");
	if (options->run_table && options->repeats < 2)
		return fail("--table lists the runs of -r, so it needs -r 2 or more");
	if (options->request.meter_options.percore_show_thread && has_picture(options))
		return fail(
			"--summary adds up the rows, in which --percore-show-thread repeats each count");
	if (options->log_fd && check_descriptor("--log-fd", (int)options->log_fd, true))
		return EXIT_OWN;
	if (options->quiet) {
		options->output = "/dev/null";
		options->log_fd = options->verbosity = 0;
		options->interval_clear = false;
	}
	return 0;
}

/* For perf, programs write -e EVENT -G CGROUP for each pair. Here every cgroup has every event. */
static void drop_repeated_events(struct texts *events)
{
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++) {
		size_t same = 0;

		while (same < kept && strcmp(events->text[same], events->text[i]) != 0)
			same++;
		if (same == kept)
			events->text[kept++] = events->text[i];
	}
	events->count = kept;
}

int stat_options_parse(struct stat_options *options, int argc, char **argv)
{
	options->repeats = 1;
	options->report.format = &table_format;
	if (argc > 1 && *argv[1] == '-' &&
	    parse_stat_options(options->dialect ? options->dialect->table : stat_option_table,
			       options, options->dialect, argc, argv))
		return EXIT_OWN;
	options->command = argv[optind] ? argv + optind : NULL;
	if (options->help)
		return 0;
	if (options->dialect && options->dialect->adapt(options))
		return EXIT_OWN;
	options->forever = !options->repeats;
	options->repeats += options->forever;
	options->report.intervals = options->interval_ms;
	options->report.simulated = options->request.plan_options.simulate;
	options->report.repeated = options->repeats > 1;
	if (options->request.cgroups.count > 1 && !options->request.filters.count &&
	    !options->dialect)
		drop_repeated_events(&options->request.events);
	return choose_target(options) || choose_regions(options) || check_timing(options) ||
			       check_output(options)
		       ? EXIT_OWN
		       : 0;
}

/* perf takes any three letters or more of these for the whole word. */
bool stat_names_subcommand(const struct stat_options *options)
{
	const char *word = options->command ? *options->command : "";
	size_t length = strlen(word);

	return length > 2 && (!strncmp(word, "record", length) || !strncmp(word, "report", length));
}

void stat_options_free(struct stat_options *options)
{
	request_free(&options->request);
	free(options->ids);
}
