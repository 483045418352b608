// SPDX-License-Identifier: MIT
/* Counts from a simulated CPU: the command is run by pmustat-simulator, which reports at its end.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "events/simulated.h"
#include "sources/command.h"
#include "sources/simulator/report.h"
#include "sources/source.h"

#define PROGRAM "pmustat-simulator"

extern const struct pms_source pms_simulator_source;

struct simulator {
	struct pms_scope *scope;
	int report_fd;
	const char *report_path;
	struct pms_sim_report report;
	enum {
		RUNNING,
		LISTED,
		READ
	} state;
	unsigned int sort_counters; /* of the first event */
};

static bool simulator_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	(void)scope;
	return event->kind == PMS_EVENT_SIMULATED;
}

static unsigned int counters_of(const struct pms_scope *scope, size_t column)
{
	return scope->verdict[column].source == &pms_simulator_source
		       ? pms_simulated_counters(scope->plan->events.event[column])
		       : 0;
}

/* Where the environment says, beside the running program, or where it was installed. */
static int find_program(char *path, pmustat_error *error)
{
	const char *named = secure_getenv("PMUSTAT_SIMULATOR");
	ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof(PROGRAM));
	char *slash = length > 0 ? memrchr(path, '/', length) : NULL;

	if (slash)
		memcpy(slash + 1, PROGRAM, sizeof(PROGRAM));
	if (named || !slash || access(path, X_OK) < 0)
		snprintf(path, PATH_MAX, "%s", named ?: PMS_BIN_DIR "/" PROGRAM);
	if (!access(path, X_OK))
		return 0;
	pms_error_set(error, -ENOPKG, false, "the simulator is not installed: there is no %s",
		      path);
	pms_remedy(error,
		   "install the package " PROGRAM ", or build with valgrind 3.16 or later and "
		   "its headers, on x86-64 or arm64");
	return -ENOPKG;
}

/* The child was forked before the file existed, so it opens the file through /proc. */
static int open_report(struct simulator *simulator, pmustat_error *error)
{
	char self[32] = "";

	simulator->report_fd = memfd_create(PROGRAM, MFD_CLOEXEC);
	if (simulator->report_fd < 0)
		return pms_fail_system(error, pms_errno(), "cannot make a file for the simulator");
	if (readlink("/proc/self", self, sizeof(self) - 1) < 0)
		return pms_fail_system(error, pms_errno(), "the simulator needs /proc/self");
	simulator->report_path = pms_arena_printf(&simulator->scope->arena, "/proc/%s/fd/%d", self,
						  simulator->report_fd);
	return simulator->report_path ? 0 : pms_no_memory(error);
}

static int wrap_command(struct simulator *simulator, unsigned int counters, pmustat_error *error)
{
	struct pms_scope *scope = simulator->scope;
	struct pms_arena *arena = &scope->arena;
	char path[PATH_MAX];
	const char *words[] = {
		path,
		/* For valgrind's core, which is to ignore the user's settings for it. */
		"--command-line-only=yes",
		"--tool=pmustat",
		"--quiet",
		"--vgdb=no",
		"--trace-children=yes",
		"--fair-sched=try",
		/* On Arm, an interrupt would otherwise fail an exclusive store, and add a retry. */
		"--sim-hints=fallback-llsc",
		"--show-below-main=yes",
		/* The core has room past the limits, so that the simulator meets them first. */
		pms_arena_printf(arena, "--main-stacksize=%llu", 2ULL * SIM_STACK_GIB << 30),
		pms_arena_printf(arena, "--max-threads=%d", SIM_THREADS + 2),
		pms_arena_printf(arena, "--protocol=%d", SIM_PROTOCOL),
		pms_arena_printf(arena, "--counters=%u", counters),
		scope->options.split == PMUSTAT_SPLIT_FUNCTION ? "--functions=yes"
							       : "--functions=no",
		pms_arena_printf(arena, "--report=%s", simulator->report_path),
		pms_arena_printf(arena, "--argv0=%s", scope->options.command->name),
		NULL,
	};
	int ret = find_program(path, error);

	for (size_t i = 0; i < PMS_COUNT(words) - 1; i++)
		if (!words[i])
			return pms_no_memory(error);
	if (!ret && (ret = pms_command_wrap(scope->options.command, words)) < 0)
		return pms_fail_system(error, ret, "cannot put the simulator before the command");
	return ret;
}

static int check_target(const struct pmustat_meter_options *options, pmustat_error *error)
{
	if (options->command && !options->cpus && !options->no_inherit &&
	    (!options->split || options->split == PMUSTAT_SPLIT_PROGRAM ||
	     options->split == PMUSTAT_SPLIT_FUNCTION))
		return 0;
	pms_error_set(error, -EINVAL, false,
		      "only a whole command can be simulated, in total or by program");
	pms_remedy(error, "give a command, and no other target");
	return -EINVAL;
}

/* valgrind's core makes files there for each process, and gives up if it cannot. */
static int check_scratch(pmustat_error *error)
{
	const char *named = getenv("TMPDIR"), *path = named && *named ? named : "/tmp";
	int fd = pms_open_dir(AT_FDCWD, path);
	int ret = fd < 0 ? fd : faccessat(fd, ".", W_OK | X_OK, 0) < 0 ? pms_errno() : 0;

	pms_close(fd);
	if (!ret)
		return 0;
	pms_error_set(error, ret, true, "the simulator cannot make its temporary files in %s",
		      path);
	pms_remedy(error, "set TMPDIR to a directory that you can write to");
	return ret;
}

static int simulator_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct simulator *simulator;
	unsigned int counters = 0;

	if (!scope->plan->options.simulate)
		return 0;
	simulator = pms_arena_alloc(&scope->arena, 1, sizeof(*simulator));
	if (!simulator)
		return pms_no_memory(error);
	*simulator = (struct simulator){ .scope = scope, .report_fd = -1 };
	*state = simulator;
	for (size_t i = 0; i < scope->plan->events.count; i++) {
		counters |= counters_of(scope, i);
		simulator->sort_counters = simulator->sort_counters ?: counters;
	}
	return check_target(&scope->options, error) ?: check_scratch(error) ?: open_report(simulator, error) ?:
	       wrap_command(simulator, counters, error);
}

static uint64_t sum_of(const struct pms_sim_item *item, unsigned int counters)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < SIM_COUNTERS; i++)
		sum += counters >> i & 1 ? item->count[i] : 0;
	return sum;
}

static int larger_first(const void *left, const void *right, void *context)
{
	const struct pms_sim_item *a = left, *b = right;
	uint64_t x = sum_of(a, *(unsigned int *)context), y = sum_of(b, *(unsigned int *)context);

	return x == y ? strcmp(a->label, b->label) : x < y ? 1 : -1;
}

static int simulator_list(void *state, pmustat_error *error)
{
	struct simulator *simulator = state;
	struct pms_sim_report *report = &simulator->report;
	struct pms_scope *scope = simulator->scope;
	bool by_program = scope->options.split == PMUSTAT_SPLIT_PROGRAM;
	struct pms_subject *subject;

	if (simulator->state == RUNNING && scope->options.command->ended_ns) {
		int ret = pms_sim_report_read(report, simulator->report_path, by_program, error);

		if (ret < 0) {
			pms_sim_report_free(report);
			return ret;
		}
		simulator->state = LISTED;
		if (report->count)
			qsort_r(report->item, report->count, sizeof(*report->item), larger_first,
				&simulator->sort_counters);
	}
	if (!scope->options.split)
		return 0;
	subject = pms_scope_list(scope, by_program ? PMUSTAT_ROW_PROGRAM : PMUSTAT_ROW_FUNCTION,
				 report->count);
	for (size_t i = 0; subject && i < report->count; i++)
		subject[i] = (struct pms_subject){ .key = i,
						   .index = i,
						   .label = report->item[i].label,
						   .label_length = strlen(report->item[i].label),
						   .processes = report->item[i].processes,
						   .parent = PMUSTAT_NO_ROW };
	return subject ? 0 : pms_no_memory(error);
}

static int simulator_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct simulator *simulator = state;
	const struct pms_sim_report *report = &simulator->report;
	struct pms_scope *scope = simulator->scope;
	const char *note = NULL;

	(void)error;
	if (simulator->state != RUNNING)
		note = pms_reason(scope->host, "user mode, on the simulated CPU (%s)",
				  report->simulator);
	for (size_t row = 0; row < grid->rows; row++) {
		for (size_t column = 0; column < grid->columns; column++) {
			pmustat_value *value = pms_grid_at(grid, row, column);
			unsigned int counters = counters_of(scope, column);
			bool fresh = simulator->state == LISTED && row < report->count;

			if (counters && !note) {
				pms_value_none(
					value, PMUSTAT_NOT_COUNTED,
					"a simulated count is known only when the command has ended");
			} else if (counters) {
				pms_value_set(value,
					      fresh ? sum_of(&report->item[row], counters) : 0, 0,
					      0);
				pms_value_degrade(value, PMUSTAT_SIMULATED, note);
			}
		}
	}
	if (note)
		simulator->state = READ;
	return 0;
}

static void simulator_close(void *state)
{
	struct simulator *simulator = state;

	pms_sim_report_free(&simulator->report);
	pms_close(simulator->report_fd);
}

const struct pms_source pms_simulator_source = {
	.splits = 1 << PMUSTAT_SPLIT_PROGRAM | 1 << PMUSTAT_SPLIT_FUNCTION,
	.claims = simulator_claims,
	.open = simulator_open,
	.list = simulator_list,
	.read = simulator_read,
	.close = simulator_close,
};
