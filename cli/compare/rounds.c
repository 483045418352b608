// SPDX-License-Identifier: MIT
/* The schedule of runs, and its progress on a terminal. */
#include "compare/rounds.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/out.h"
#include "compare/launch.h"
#include "compare/order.h"
#include "compare/words.h"

/* The bounds on what a budget chooses. */
#define FEWEST_ROUNDS 5
#define MOST_ROUNDS 10000
#define REDRAW_NS (NS_PER_SECOND / 10)

struct schedule {
	const struct compare_options *options;
	struct launcher launcher;
	struct order order;
	char **words[MOST_COMMANDS];
	unsigned int passes;
	size_t most_rounds;
	/* Of the current round, by command and then by pass. */
	struct pmustat_outcome *outcome;
	pmustat_snapshot **snapshot;
	bool shows_progress;
	uint64_t start_ns, drawn_ns;
};

static bool progress_on_screen;

static void write_progress(const char *text)
{
	struct out out;

	out_init(&out, STDERR_FILENO);
	out_printf(&out, "\r%s\033[K", text);
	out_flush(&out);
	progress_on_screen = *text;
}

static void clear_progress(void)
{
	if (progress_on_screen)
		write_progress("");
}

static double elapsed_s(const struct schedule *schedule)
{
	return (double)(clock_ns(CLOCK_MONOTONIC) - schedule->start_ns) / NS_PER_SECOND;
}

/* Only ever between runs, and seldom, so that the terminal takes no time from a command. */
static void show_progress(struct schedule *schedule, const char *stage, size_t done, size_t total)
{
	uint64_t now_ns = schedule->shows_progress ? clock_ns(CLOCK_MONOTONIC) : 0;
	char left[32] = "", line[128];

	if (!now_ns || (done && now_ns - schedule->drawn_ns < REDRAW_NS))
		return;
	schedule->drawn_ns = now_ns;
	if (done)
		snprintf(left, sizeof(left), ", %.0f s left",
			 ceil(elapsed_s(schedule) / (double)done * (double)(total - done)));
	snprintf(line, sizeof(line), "[%-20.*s] %s %zu of %s%zu%s", (int)(20 * done / total),
		 "####################", stage, done + 1,
		 schedule->options->runs || !strcmp(stage, "warm-up") ? "" : "about ", total, left);
	write_progress(line);
}

static void forget_round(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->order.count * schedule->passes; i++) {
		pmustat_snapshot_free(schedule->snapshot[i]);
		schedule->snapshot[i] = NULL;
	}
}

static int run_round(struct schedule *schedule)
{
	size_t count = schedule->order.count;
	int status = 0;

	forget_round(schedule);
	order_next_round(&schedule->order);
	for (size_t i = 0; !status && i < count * schedule->passes; i++) {
		size_t command = order_command(&schedule->order, i % count);
		size_t slot = command * schedule->passes + i / count;
		struct compare_run run = { .text = schedule->options->command[command],
					   .words = schedule->words[command],
					   .pass = i / count + 1 };

		status = launch(&schedule->launcher, &run);
		schedule->outcome[slot] = run.outcome;
		schedule->snapshot[slot] = run.snapshot;
	}
	return status;
}

/*
 * How many rounds there will be, as far as can be told after @done. It depends on the clock and
 * never on the values: stopping once a difference shows would multiply the false alarms.
 */
static size_t rounds_expected(const struct schedule *schedule, size_t done)
{
	size_t block = schedule->order.count, rounds = FEWEST_ROUNDS;

	if (schedule->options->runs)
		return schedule->options->runs;
	if (done)
		rounds = (size_t)fmin(schedule->options->budget_s / elapsed_s(schedule) *
					      (double)done,
				      MOST_ROUNDS);
	rounds = rounds > done ? rounds : done;
	if (rounds <= FEWEST_ROUNDS)
		rounds = FEWEST_ROUNDS;
	else
		rounds += (block - rounds % block) % block;
	return rounds < schedule->most_rounds ? rounds : schedule->most_rounds;
}

static int warm_up(struct schedule *schedule)
{
	int status = 0;

	schedule->start_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t done = 0; !status && done < schedule->options->warm_ups; done++) {
		show_progress(schedule, "warm-up", done, schedule->options->warm_ups);
		status = run_round(schedule);
	}
	schedule->order.rounds = 0;
	return status;
}

static int measure(struct schedule *schedule, const struct rows *rows,
		   const struct record *baseline, struct record *record)
{
	size_t total;
	int status = 0;

	schedule->start_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t done = 0; !status && done < (total = rounds_expected(schedule, done)); done++) {
		show_progress(schedule, "run", done, total);
		status = run_round(schedule);
		for (size_t i = 0; !status && i < record->subject_count; i++)
			status = collect(&record->subject[i], rows,
					 &schedule->outcome[i * schedule->passes],
					 &schedule->snapshot[i * schedule->passes]);
		if (!status && !done) {
			clear_progress();
			status = gates_foresee(&schedule->options->gates, rows, record, baseline);
		}
	}
	return status;
}

static int prepare(struct schedule *schedule, const struct rows *rows, struct record *record)
{
	const struct compare_options *options = schedule->options;
	size_t count = options->command_count, runs = count * schedule->passes;
	size_t fit = MOST_VALUES / (count * (rows->count - 2) + 2 * runs);

	schedule->most_rounds = options->runs ? options->runs : MOST_ROUNDS;
	if (fit < (options->runs ? options->runs : FEWEST_ROUNDS))
		return fail("that would be more than %d values; ask for fewer runs, commands or "
			    "events",
			    MOST_VALUES);
	if (fit < schedule->most_rounds)
		schedule->most_rounds = fit;
	for (size_t i = 0; i < count; i++)
		if (!(schedule->words[i] = command_words(options->command[i], options->shell)) ||
		    subject_reserve(&record->subject[i], rows, schedule->most_rounds))
			return EXIT_OWN;
	schedule->outcome = allocate(runs, sizeof(*schedule->outcome));
	schedule->snapshot = allocate(runs, sizeof(*schedule->snapshot));
	return schedule->outcome && schedule->snapshot ? 0 : EXIT_OWN;
}

int run_rounds(const struct compare_options *options, const struct rows *rows,
	       const struct record *baseline, struct record *record)
{
	uint64_t seed = clock_ns(CLOCK_REALTIME);
	const char *terminal = getenv("TERM");
	struct schedule schedule = {
		.options = options,
		.launcher = { .plan = options->request.plan,
			      .ignore_failure = options->ignore_failure,
			      .thorough = options->gates.count || options->save,
			      .runner.wait_children = options->wait_children,
			      .before_message = clear_progress },
		.order = { .count = options->command_count,
			   .seed = { seed >> 32, seed >> 16, seed } },
		.passes = pmustat_plan_passes(rows->plan),
		.shows_progress = isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")),
	};
	int status = prepare(&schedule, rows, record);

	if (!status) {
		status = launcher_open(&schedule.launcher);
		if (!status)
			status = warm_up(&schedule);
		if (!status)
			status = measure(&schedule, rows, baseline, record);
		clear_progress();
		forget_round(&schedule);
		launcher_close(&schedule.launcher);
	}
	for (size_t i = 0; i < options->command_count; i++)
		free(schedule.words[i]);
	free(schedule.outcome);
	free(schedule.snapshot);
	return status;
}
