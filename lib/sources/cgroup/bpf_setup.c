// SPDX-License-Identifier: MIT
// From a plan to a loaded program: the words of a slot, the number of slots, and each CPU's
// counters.
#include <string.h>
#include <sys/ioctl.h>

#include "sources/cgroup/by_bpf.h"

/* With many partitions, free slots for cgroups yet to be made take no more than this. */
#define FREE_SLOT_BYTES (64 << 20)

/* What the program counts by itself, or PMS_WORD_COUNTER. */
static enum pms_charge_word built_in(const struct pms_part *part)
{
	const struct pms_encoding *encoding = &part->encoding;

	if (!part->event->filter && pms_charge_find_stat(part->event->tracepoint) >= 0)
		return PMS_WORD_STAT;
	if (encoding->type != PERF_TYPE_SOFTWARE)
		return PMS_WORD_COUNTER;
	if (encoding->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
	    encoding->config[0] == PERF_COUNT_SW_TASK_CLOCK)
		return PMS_WORD_CLOCK;
	if (encoding->flags & PMS_EXCLUDE_KERNEL)
		return PMS_WORD_COUNTER;
	if (encoding->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES)
		return PMS_WORD_SWITCHES;
	return encoding->config[0] == PERF_COUNT_SW_CGROUP_SWITCHES ? PMS_WORD_CGROUP_SWITCHES
								    : PMS_WORD_COUNTER;
}

static int open_on(struct pms_by_bpf *source, int cpu)
{
	const struct pms_open how = { .pid = -1, .cpu = cpu, .group_fd = -1 };

	return pms_cgroup_counters_open(&source->counters, &how, pms_by_bpf_fds(source, cpu));
}

/* The layout depends on what the kernel accepts, so try each counter on the first CPU it fits. */
static int try_counters(struct pms_by_bpf *source)
{
	struct pms_cgroup_counter *counter = source->counters.counter;
	int ret = 0;

	for (size_t i = 0; i < source->counters.count; i++)
		if (built_in(counter[i].part) != PMS_WORD_COUNTER)
			counter[i].state = PMS_COUNTER_BUILT_IN;
	pms_for_each_cpu(cpu, &source->scope->cpus)
		for (size_t i = 0; i < source->counters.count && !ret; i++)
			if (counter[i].state == PMS_COUNTER_UNTRIED &&
			    pms_cgroup_counter_covers(&counter[i], cpu))
				ret = open_on(source, cpu);
	return ret ? ret : pms_cgroup_counters_refuse_unopened(&source->counters);
}

static int lay_out(struct pms_by_bpf *source, struct pms_charge_config *config)
{
	*config = (struct pms_charge_config){ .partitions = source->partitions,
					      .width = PMS_CHARGE_FIRST_WORD,
					      .word = { PMS_WORD_UNUSED } };
	if (source->counters.preemptions) {
		config->word[0] = PMS_WORD_CLOCK;
		config->preemption_word = config->width;
		config->word[config->width++] = PMS_WORD_PREEMPTIONS;
	}
	if (source->cgroups->wants_activity) {
		config->word[0] = PMS_WORD_CLOCK;
		config->wake_word = config->width;
		config->word[config->width++] = PMS_WORD_STAT;
	}
	for (size_t i = 0; i < source->counters.count; i++) {
		struct pms_cgroup_counter *counter = &source->counters.counter[i];
		enum pms_charge_word word = built_in(counter->part);

		/* The clock is the time of every counter that brings none of its own. */
		if (!source->timed || !source->counters.counter[counter->leader].multiplexes)
			config->word[0] = PMS_WORD_CLOCK;
		if (word == PMS_WORD_CLOCK || counter->state == PMS_COUNTER_REFUSED ||
		    counter->state == PMS_COUNTER_UNTRIED)
			continue;
		if (config->width + 3 > PMS_CHARGE_WORDS)
			return -E2BIG;
		counter->word = config->width;
		if (word == PMS_WORD_STAT) {
			__u32 *shared = &config->stat_word[pms_charge_find_stat(
				counter->part->event->tracepoint)];

			counter->word = *shared = *shared ? *shared : config->width;
		}
		/* The idle task takes no page faults, but its interrupts run code. */
		config->idle_counts |= word == PMS_WORD_COUNTER &&
				       counter->part->encoding.type != PERF_TYPE_SOFTWARE;
		if (counter->multiplexes) {
			config->word[config->width++] =
				source->timed ? PMS_WORD_TIMED_COUNTER : PMS_WORD_CLOCKED_COUNTER;
			config->word[config->width++] = PMS_WORD_ENABLED;
			config->true_wall = !source->timed;
			word = PMS_WORD_WAITED;
		}
		config->word[config->width++] = word;
	}
	return 0;
}

static uint32_t count_slots(const struct pms_by_bpf *source, const struct pms_charge_config *config)
{
	uint64_t usual =
		FREE_SLOT_BYTES / (2 * sizeof(uint64_t) * config->partitions * config->width);
	uint64_t present = pms_cgroups_count(source->cgroups);
	uint64_t needed = present + present / 2 + 256;

	if (source->scope->options.cgroup_limit)
		return source->scope->options.cgroup_limit;
	if (usual > PMS_CGROUP_SLOTS)
		usual = PMS_CGROUP_SLOTS;
	return needed > usual ? needed : usual;
}

static bool are_alike(const struct pms_by_bpf *source, int cpu, int other)
{
	if (source->scope->place_of_cpu[cpu] != source->scope->place_of_cpu[other])
		return false;
	for (size_t i = 0; i < source->counters.count; i++)
		if (pms_cgroup_counter_covers(&source->counters.counter[i], cpu) !=
		    pms_cgroup_counter_covers(&source->counters.counter[i], other))
			return false;
	return true;
}

static int partition_cpus(struct pms_by_bpf *source, unsigned int cpu_count)
{
	struct pms_scope *scope = source->scope;

	source->partition_of_cpu =
		pms_arena_alloc(&scope->arena, cpu_count, sizeof(*source->partition_of_cpu));
	source->cpu_of_partition =
		pms_arena_alloc(&scope->arena, cpu_count, sizeof(*source->cpu_of_partition));
	if (!source->partition_of_cpu || !source->cpu_of_partition)
		return -ENOMEM;
	pms_for_each_cpu(cpu, &scope->cpus) {
		uint32_t i = 0;

		while (i < source->partitions &&
		       !are_alike(source, cpu, source->cpu_of_partition[i]))
			i++;
		if (i == source->partitions)
			source->cpu_of_partition[source->partitions++] = cpu;
		source->partition_of_cpu[cpu] = i;
	}
	return 0;
}

static int make_tables(struct pms_by_bpf *source, unsigned int cpu_count)
{
	struct pms_scope *scope = source->scope;
	size_t count = source->counters.count;

	if (partition_cpus(source, cpu_count) < 0)
		return -ENOMEM;
	source->waited_ns =
		pms_arena_alloc(&scope->arena, cpu_count * count, sizeof(*source->waited_ns));
	source->coverage = pms_arena_alloc(&scope->arena, source->partitions * count,
					   sizeof(*source->coverage));
	source->fds = pms_arena_alloc(&scope->arena, cpu_count * count, sizeof(*source->fds));
	if (source->fds)
		memset(source->fds, -1, cpu_count * count * sizeof(*source->fds));
	return source->waited_ns && source->coverage && source->fds ? 0 : -ENOMEM;
}

static int load(struct pms_by_bpf *source, unsigned int cpu_count, bool timed, pmustat_error *error)
{
	struct pms_charge_config config;

	source->timed = timed;
	if (lay_out(source, &config) < 0)
		return pms_fail(error, -E2BIG, "there are too many events for the BPF program");
	config.slots = count_slots(source, &config);
	config.cpus = cpu_count;
	config.lends = source->cgroups->pattern_count > 0;
	return pms_charge_load(&config, &source->listener, &source->charge, error);
}

int pms_by_bpf_load(struct pms_by_bpf *source, pmustat_error *error)
{
	unsigned int cpu_count = 0;
	int ret;

	pms_for_each_cpu(cpu, &source->scope->cpus)
		cpu_count = cpu + 1;
	ret = make_tables(source, cpu_count);
	if (!ret)
		ret = try_counters(source);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot open the events");

	/* A group's own times stop between its turns, so there the program keeps the time. */
	if (pms_any_takes_turns(source->scope))
		return load(source, cpu_count, false, error);

	/* Some kernels refuse the call that gives a counter's times, and only loading tells. */
	ret = load(source, cpu_count, true, error);
	if (ret == -EINVAL && source->counters.multiplexing_groups)
		ret = load(source, cpu_count, false, error);
	return ret;
}

/* A clock in a group runs only while the group does, and so stands in for its running time. */
static int add_clock(struct pms_by_bpf *source, int cpu, unsigned int word, int leader_fd)
{
	const struct pms_encoding clock = { PERF_TYPE_SOFTWARE,
					    .config = { PERF_COUNT_SW_CPU_CLOCK } };
	const struct pms_open how = { .pid = -1, .cpu = cpu, .group_fd = leader_fd };
	int fd = leader_fd < 0 ? -1 : pms_open_encoding(&clock, &how);
	int ret = pms_charge_set_counter(source->charge, cpu, word, fd);

	/* A member from another PMU than its running leader's counts only after a restart. */
	if (fd >= 0) {
		ioctl(leader_fd, PERF_EVENT_IOC_DISABLE, 0);
		ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	pms_close(fd);
	return ret;
}

int pms_by_bpf_attach_counters(struct pms_by_bpf *source, int cpu)
{
	const size_t count = source->counters.count;
	int *fds = pms_by_bpf_fds(source, cpu), ret = 0;
	bool open = false;

	for (size_t i = 0; i < count; i++)
		open |= fds[i] >= 0;
	if (!open)
		ret = open_on(source, cpu);
	for (size_t i = 0; i < count && !ret; i++) {
		if (source->counters.counter[i].state != PMS_COUNTER_ACCEPTED)
			continue;
		ret = pms_charge_set_counter(source->charge, cpu, source->counters.counter[i].word,
					     fds[i]);
		source->waited_ns[cpu * count + i] = 0;
		if (!pms_by_bpf_times_outside(source, i))
			pms_group_close(&fds[i], 1);
		else if (!ret)
			ret = add_clock(source, cpu, source->counters.counter[i].word + 1, fds[i]);
	}
	return ret;
}
