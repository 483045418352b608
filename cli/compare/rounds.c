// SPDX-License-Identifier: MIT
/* The schedule of runs: which command runs when, and how often. */
#include "compare/rounds.h"

#include <math.h>
#include <stdlib.h>

#include "common/fail.h"
#include "compare/launch.h"
#include "compare/progress.h"

/* The bounds on what a budget chooses. */
#define FEWEST_ROUNDS 5
#define MOST_ROUNDS 10000

struct schedule {
	const struct compare_options *options;
	const struct record *baseline;
	struct rows *rows;
	struct record *record;
	struct launcher launcher;
	unsigned int passes;

	/* The commands that take turns are order.count of them, from this one. */
	size_t first;
	struct order order;
	uint64_t start_ns;

	struct compare_run *run;	 /* of the rounds in progress: by round, pass and place */
	struct pmustat_outcome *outcome; /* these two are of one command's round, by pass */
	pmustat_snapshot **snapshot;
};

static double elapsed_s(const struct schedule *schedule)
{
	return (double)(clock_ns(CLOCK_MONOTONIC) - schedule->start_ns) / NS_PER_SECOND;
}

/* Enough to give every job a run, and two for a first look at the spread. */
static size_t rounds_at_once(const struct schedule *schedule)
{
	size_t runs = schedule->order.count * schedule->passes;
	size_t rounds = (schedule->options->jobs + runs - 1) / runs;

	return schedule->options->jobs == 1 ? 1 : rounds < LEAST_VALUES ? LEAST_VALUES : rounds;
}

static int collect_round(struct schedule *schedule, const struct compare_run *run)
{
	size_t count = schedule->order.count;
	int status = 0;

	for (size_t place = 0; !status && place < count; place++) {
		const char *shortfall = NULL;

		for (size_t pass = 0; pass < schedule->passes; pass++) {
			schedule->outcome[pass] = run[pass * count + place].outcome;
			schedule->snapshot[pass] = run[pass * count + place].snapshot;
			shortfall = shortfall ?: run[pass * count + place].shortfall;
		}
		status = collect(schedule->record,
				 run[place].command - schedule->options->commands.command,
				 schedule->rows, schedule->outcome, shortfall, schedule->snapshot);
	}
	return status;
}

static int run_together(struct schedule *schedule, size_t rounds, bool keep)
{
	const struct command *commands = schedule->options->commands.command + schedule->first;
	size_t count = schedule->order.count, each = count * schedule->passes;
	int status;

	for (size_t i = 0; i < rounds * each; i++) {
		if (i % each == 0)
			order_next_round(&schedule->order);
		schedule->run[i] = (struct compare_run){
			.command = &commands[order_command(&schedule->order, i % count)],
			.pass = i % each / count + 1
		};
	}
	status = launch(&schedule->launcher, schedule->run, rounds * each);
	for (size_t round = 0; keep && !status && round < rounds; round++)
		status = collect_round(schedule, &schedule->run[round * each]);
	for (size_t i = 0; i < rounds * each; i++)
		pmustat_snapshot_free(schedule->run[i].snapshot);
	return status;
}

/* The most rounds whose values fit in a record. */
static size_t rounds_that_fit(const struct schedule *schedule)
{
	return MOST_VALUES / (schedule->options->commands.count *
			      (schedule->rows->count - 2 + 2 * (size_t)schedule->passes));
}

/*
 * How many rounds there will be, as far as can be told after @done. It depends on the clock and
 * never on a difference: stopping once one shows would multiply the false alarms.
 */
static size_t rounds_expected(const struct schedule *schedule, size_t done)
{
	const struct compare_options *options = schedule->options;
	size_t block = schedule->order.count, rounds = FEWEST_ROUNDS;
	double budget_s = options->budget_s * (double)block / (double)options->commands.count;
	size_t most = (size_t)fmin(MOST_ROUNDS, (double)rounds_that_fit(schedule));

	if (options->runs)
		return options->runs;
	if (done)
		rounds = (size_t)fmin(budget_s / elapsed_s(schedule) * (double)done, MOST_ROUNDS);
	rounds = rounds > done ? rounds : done;
	if (rounds <= FEWEST_ROUNDS)
		rounds = FEWEST_ROUNDS;
	else
		rounds += (block - rounds % block) % block;
	return rounds < most ? rounds : most;
}

/* Gates are checked as soon as every command has run. */
static int check_gates(const struct schedule *schedule)
{
	const struct compare_options *options = schedule->options;

	progress_clear();
	if (schedule->first + schedule->order.count < options->commands.count)
		return 0;
	return gates_check(&options->gates, schedule->rows, schedule->record)
		       ?: gates_foresee(&options->gates, schedule->rows, schedule->record,
					schedule->baseline);
}

/* With @total 0, the budget says how many. */
static int run_stage(struct schedule *schedule, size_t total, bool keep)
{
	size_t expected, rounds;
	int status = 0;

	schedule->start_ns = clock_ns(CLOCK_MONOTONIC);
	schedule->order.rounds = 0;
	for (size_t done = 0;
	     !status && done < (expected = total ?: rounds_expected(schedule, done));
	     done += rounds) {
		rounds = rounds_at_once(schedule);
		rounds = rounds < expected - done ? rounds : expected - done;
		progress_show(keep ? "run" : "warm-up", done, expected, !total,
			      elapsed_s(schedule));
		status = run_together(schedule, rounds, keep);
		if (!status && keep && !done)
			status = check_gates(schedule);
	}
	return status;
}

/* Two simulated runs that agree are enough. If they differ, they serve as the warm-up. */
static int measure(struct schedule *schedule)
{
	const struct compare_options *options = schedule->options;
	struct result *result = &schedule->record->result[schedule->first];
	int status = options->warm_ups ? run_stage(schedule, options->warm_ups, false) : 0;
	bool steady = true;

	if (!status && options->request.plan_options.simulate && !options->runs) {
		status = run_stage(schedule, LEAST_VALUES, true);
		for (size_t i = 0; i < schedule->order.count; i++)
			steady &= result_is_steady(&result[i]);
		if (status || steady)
			return status;
		for (size_t i = 0; i < schedule->order.count; i++)
			result_restart(&result[i]);
	}
	return status ?: run_stage(schedule, options->runs, true);
}

/* What --setup did is cleaned up after a failure too, but not after a signal. */
static int run_commands(struct schedule *schedule)
{
	const struct command *command = &schedule->options->commands.command[schedule->first];
	int status = launch_hook(&schedule->launcher, command, HOOK_SETUP), cleanup_status;

	if (status)
		return status;
	status = measure(schedule);
	cleanup_status = status > 128 ? 0 : launch_hook(&schedule->launcher, command, HOOK_CLEANUP);
	return status ?: cleanup_status;
}

static int prepare(struct schedule *schedule)
{
	const struct compare_options *options = schedule->options;

	if (rounds_that_fit(schedule) < (options->runs ?: FEWEST_ROUNDS))
		return fail("that would be more than %d values; ask for fewer runs, commands or "
			    "events",
			    MOST_VALUES);
	schedule->rows->most_rounds = options->runs ?: MOST_ROUNDS;
	schedule->run =
		allocate(rounds_at_once(schedule) * schedule->order.count * schedule->passes,
			 sizeof(*schedule->run));
	schedule->outcome = allocate(schedule->passes, sizeof(*schedule->outcome));
	schedule->snapshot = allocate(schedule->passes, sizeof(pmustat_snapshot *));
	return schedule->run && schedule->outcome && schedule->snapshot ? 0 : EXIT_OWN;
}

int run_rounds(const struct compare_options *options, struct rows *rows,
	       const struct record *baseline, struct record *record)
{
	uint64_t seed = clock_ns(CLOCK_REALTIME);
	/* One command's set-up may undo another's, so with it they cannot take turns. */
	bool apart = options->templates.hook[HOOK_SETUP].count ||
		     options->templates.hook[HOOK_CLEANUP].count;
	struct schedule schedule = {
		.options = options,
		.baseline = baseline,
		.rows = rows,
		.record = record,
		.launcher = { .options = options,
			      .split = rows->split,
			      .before_message = progress_clear },
		.order = { .count = apart ? 1 : options->commands.count,
			   .seed = { seed >> 32, seed >> 16, seed } },
		.passes = pmustat_plan_passes(rows->plan),
	};
	int status = prepare(&schedule);

	if (!status) {
		status = launcher_open(&schedule.launcher);
		for (; !status && schedule.first < options->commands.count;
		     schedule.first += schedule.order.count)
			status = run_commands(&schedule);
		progress_clear();
		launcher_close(&schedule.launcher);
	}
	free(schedule.run);
	free(schedule.outcome);
	free(schedule.snapshot);
	return status;
}
