// SPDX-License-Identifier: MIT
/* The counters that calls.bpf.c reads, which count everything on each CPU. */
#include <string.h>

#include "sources/function/function.h"

/* How long this process may be held up between taking the time and reading a counter. */
#define LATE_READ_NS 200000000

/* The program has its own clock. The kernel counts a switch after the hook, for the wrong task. */
static int built_in_word(const struct pms_part *part)
{
	if (part->event->info.clock)
		return PMS_CALLS_TIME;
	if (part->encoding.type == PERF_TYPE_SOFTWARE &&
	    part->encoding.config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES)
		return PMS_CALLS_SWITCHES;
	return -1;
}

int pms_functions_choose_words(struct pms_functions *functions, pmustat_error *error)
{
	struct pms_scope *scope = functions->scope;
	struct pms_cgroup_counters *counters = &functions->counters;
	unsigned int used = 0;

	functions->word = pms_arena_alloc(&scope->arena, scope->plan->events.count, sizeof(int));
	if (!functions->word || pms_cgroup_counters_list(scope, counters) < 0)
		return pms_no_memory(error);
	memset(functions->word, -1, scope->plan->events.count * sizeof(int));
	for (struct pms_cgroup_counter *counter = counters->counter;
	     counter < counters->counter + counters->count; counter++) {
		int *word = &functions->word[counter->part->event->column];

		if (built_in_word(counter->part) >= 0) {
			counter->state = PMS_COUNTER_BUILT_IN;
			*word = built_in_word(counter->part);
		} else if (*word < 0) {
			*word = PMS_CALLS_FIRST_COUNTER + 2 * (int)used++;
		}
	}
	if (used > PMS_CALLS_COUNTERS)
		return pms_fail(error, -E2BIG,
				"at most %d events can be counted inside functions, not %u",
				PMS_CALLS_COUNTERS, used);
	functions->config.words = PMS_CALLS_FIRST_COUNTER + 2 * used;
	return 0;
}

/*
 * Some kernels do not tell a program how long a counter has run, but a clock in its group runs only
 * while the group does. An event's parts are on different kinds of core, and so share its words.
 */
static int open_on_cpu(struct pms_functions *functions, size_t map, int cpu, int *fds)
{
	static const struct pms_encoding clock = { PERF_TYPE_SOFTWARE,
						   .config = { PERF_COUNT_SW_CPU_CLOCK } };
	struct pms_cgroup_counters *counters = &functions->counters;
	struct pms_open how = { .pid = -1, .cpu = cpu, .group_fd = -1 };
	int ret = pms_cgroup_counters_open(counters, &how, fds), clock_fd = -1;

	for (size_t i = 0; i < counters->count; i++)
		if (fds[i] >= 0 && pms_functions_keep(functions, fds[i]) < 0)
			ret = -ENOMEM;
	for (size_t i = 0; !ret && i < counters->count; i++) {
		const struct pms_cgroup_counter *counter = &counters->counter[i];
		uint32_t key = cpu * functions->config.words +
			       functions->word[counter->part->event->column];

		if (fds[i] < 0)
			continue;
		how.group_fd = fds[i];
		if (counter->leader == i)
			clock_fd = counter->part->group->pmu
					   ? pms_functions_keep(functions,
								pms_open_encoding(&clock, &how))
					   : -1;
		functions->on_cpu[key] = (struct pms_cpu_counter){ .open = true,
								   .has_clock = clock_fd >= 0,
								   .fd = fds[i] };
		ret = pms_bpf_put(&functions->bpf, map, key, fds[i]);
		if (!ret && (clock_fd >= 0 || pms_is_exhaustion(clock_fd)))
			ret = clock_fd < 0 ? clock_fd
					   : pms_bpf_put(&functions->bpf, map, key + 1, clock_fd);
	}
	return ret;
}

int pms_functions_open_counters(struct pms_functions *functions, size_t map, pmustat_error *error)
{
	struct pms_scope *scope = functions->scope;
	int *fds = pms_arena_alloc(&scope->arena, functions->counters.count + 1, sizeof(*fds));
	int ret;

	functions->on_cpu = pms_arena_alloc(
		&scope->arena, (size_t)functions->config.cpus * functions->config.words,
		sizeof(*functions->on_cpu));
	ret = fds && functions->on_cpu ? 0 : -ENOMEM;
	for (int cpu = -1; !ret && (cpu = pms_cpuset_next(&scope->cpus, cpu)) >= 0;)
		ret = open_on_cpu(functions, map, cpu, fds);
	if (!ret)
		ret = pms_cgroup_counters_refuse_unopened(&functions->counters);
	return ret < 0 ? pms_fail_system(error, ret, "cannot open the events") : 0;
}

/* A counter's times stop for good when its CPU goes offline. */
static enum pms_lapse lapse_of(struct pms_cpu_counter *counter, uint64_t interval_ns)
{
	uint64_t words[PMS_GROUP_WORDS(1)], enabled_ns, running_ns;

	if (pms_group_read(counter->fd, false, 1, words) < 1)
		return PMS_LAPSE_UNTIMED;
	enabled_ns = pms_group_reading(words, 0).enabled_ns - counter->last.enabled_ns;
	running_ns = pms_group_reading(words, 0).running_ns - counter->last.running_ns;
	counter->last = pms_group_reading(words, 0);
	if (running_ns >= enabled_ns && enabled_ns + LATE_READ_NS >= interval_ns)
		return PMS_LAPSE_NONE;
	return counter->has_clock ? PMS_LAPSE_TIMED : PMS_LAPSE_UNTIMED;
}

void pms_functions_find_lapses(struct pms_functions *functions)
{
	const struct pms_scope *scope = functions->scope;

	for (size_t word = PMS_CALLS_FIRST_COUNTER; word < functions->config.words; word += 2) {
		bool timed = false, lapsed = false, untimed = false;

		pms_for_each_cpu(cpu, &scope->cpus) {
			struct pms_cpu_counter *counter =
				&functions->on_cpu[(size_t)cpu * functions->config.words + word];
			enum pms_lapse lapse = counter->open ? lapse_of(counter, scope->interval_ns)
							     : PMS_LAPSE_TIMED;

			timed |= counter->has_clock;
			lapsed |= lapse != PMS_LAPSE_NONE;
			untimed |= lapse == PMS_LAPSE_UNTIMED;
		}
		functions->lapse[word] = !lapsed	     ? PMS_LAPSE_NONE
					 : timed && !untimed ? PMS_LAPSE_TIMED
							     : PMS_LAPSE_UNTIMED;
	}
}
