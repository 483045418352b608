// SPDX-License-Identifier: MIT
/*
 * The kernel rotates multiplexed groups once a tick, and busy tasks that share a CPU also take
 * turns by the tick. Each cgroup can then meet the same group every time, and never the others.
 *
 * So each CPU on which that can happen gets a spacer: an event that takes a turn in the rotation,
 * but no counter. Enabling and disabling it at random times shifts the rotation against the
 * scheduler. The real groups stay enabled, and lose no time on the PMU.
 */
#include "sources/cgroup/rotation.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/clock.h"

#define SECOND_NS UINT64_C(1000000000)
#define SHORTEST_DELAY_NS (SECOND_NS / 100)
/* The delay is this fraction of the interval so far, so a long interval takes few more shifts. */
#define SHIFTS 8

struct spacer {
	int fd;
	bool enabled;
	uint64_t waited_ns; /* by the CPU's groups, when they were last looked at */
};

struct pms_rotation {
	const struct pms_cgroup_counters *counters;
	const struct pms_charge *charge;
	int timer_fd;
	unsigned int seed;
	uint64_t delay_ns, read_ns;
	bool multiplexing;
	struct spacer spacer[]; /* by CPU */
};

static void set_timer(struct pms_rotation *rotation, uint64_t delay_ns)
{
	uint64_t random_ns = delay_ns / 2 + delay_ns / 1024 * (rand_r(&rotation->seed) % 1024);

	rotation->delay_ns = delay_ns;
	pms_timer_set(rotation->timer_fd, random_ns, 0);
}

int pms_rotation_open(const struct pms_cgroup_counters *counters, const struct pms_charge *charge,
		      struct pms_rotation **result, pmustat_error *error)
{
	struct pms_rotation *rotation;
	int ret;

	if (!counters->multiplexing_groups)
		return 0;
	rotation = pms_arena_alloc(&counters->scope->arena, 1,
				   sizeof(*rotation) + charge->config.cpus * sizeof(struct spacer));
	if (!rotation)
		return pms_no_memory(error);
	*rotation = (struct pms_rotation){ counters, charge, .seed = pms_now_ns() };
	for (unsigned int cpu = 0; cpu < charge->config.cpus; cpu++)
		rotation->spacer[cpu].fd = -1;
	*result = rotation;
	ret = pms_scope_timer(counters->scope, 0, &rotation->timer_fd, error);
	set_timer(rotation, SHORTEST_DELAY_NS);
	return ret;
}

/*
 * A software member joins the PMU of its hardware leader, and stays there when that is closed.
 * The other way round would also work, but before Linux 6.2 it waits for an RCU grace period.
 */
static int open_spacer(int cpu, const struct pms_part *hardware)
{
	struct pms_open how = { .pid = -1, .cpu = cpu, .group_fd = -1, .disabled = true };
	int fd;

	how.group_fd = pms_open_encoding(&hardware->encoding, &how);
	if (how.group_fd < 0)
		return -1;
	fd = pms_open_encoding(&pms_user_dummy, &how);
	close(how.group_fd);
	return fd;
}

/*
 * The group that has waited longest for the PMU of @cpu, or NULL if none has waited lately. The
 * program notes the times only at a switch between slots, so a CPU with one cgroup is left alone.
 */
static const struct pms_part *find_waiting(struct pms_rotation *rotation, int cpu)
{
	const struct pms_cgroup_counters *counters = rotation->counters;
	const struct pms_part *part = NULL;
	int64_t longest_ns = 0, total_ns = 0, recent_ns;

	for (size_t i = 0; i < counters->count; i++) {
		const struct pms_cgroup_counter *counter = &counters->counter[i];
		int64_t waited_ns;

		if (!counter->multiplexes)
			continue;
		waited_ns = rotation->charge->cpus[cpu].last[counter->word + 2];
		total_ns += waited_ns;
		if (waited_ns > longest_ns) {
			longest_ns = waited_ns;
			part = counter->part;
		}
	}
	recent_ns = total_ns - rotation->spacer[cpu].waited_ns;
	rotation->spacer[cpu].waited_ns = total_ns;
	/* Where a clock stands in for the running time, a little waiting is only its error. */
	return recent_ns > (int64_t)rotation->delay_ns / 16 ? part : NULL;
}

/* Without a spacer the counts are still honest: a cgroup that misses a group is marked. */
static bool shift(struct pms_rotation *rotation, int cpu)
{
	const struct pms_part *waiting = find_waiting(rotation, cpu);
	struct spacer *spacer = &rotation->spacer[cpu];

	if (!waiting)
		return false;
	if (spacer->fd < 0)
		spacer->fd = open_spacer(cpu, waiting);
	if (spacer->fd < 0)
		return false;
	spacer->enabled = !spacer->enabled;
	ioctl(spacer->fd, spacer->enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	return true;
}

void pms_rotation_service(struct pms_rotation *rotation)
{
	uint64_t delay_ns;

	if (!rotation || !pms_timer_expired(rotation->timer_fd))
		return;
	rotation->multiplexing = false;
	pms_for_each_cpu(cpu, &rotation->counters->scope->cpus)
		rotation->multiplexing |= shift(rotation, cpu);
	delay_ns = rotation->multiplexing ? (pms_now_ns() - rotation->read_ns) / SHIFTS
					  : 2 * rotation->delay_ns;
	if (delay_ns < SHORTEST_DELAY_NS)
		delay_ns = SHORTEST_DELAY_NS;
	set_timer(rotation, delay_ns < SECOND_NS ? delay_ns : SECOND_NS);
}

void pms_rotation_restart(struct pms_rotation *rotation)
{
	if (!rotation)
		return;
	rotation->read_ns = pms_now_ns();
	if (rotation->multiplexing && rotation->delay_ns > SHORTEST_DELAY_NS)
		set_timer(rotation, SHORTEST_DELAY_NS);
}

void pms_rotation_forget_cpu(struct pms_rotation *rotation, int cpu)
{
	if (!rotation)
		return;
	pms_close(rotation->spacer[cpu].fd);
	rotation->spacer[cpu] = (struct spacer){ .fd = -1 };
}

void pms_rotation_close(struct pms_rotation *rotation)
{
	if (!rotation)
		return;
	pms_for_each_cpu(cpu, &rotation->counters->scope->cpus)
		pms_close(rotation->spacer[cpu].fd);
	pms_close(rotation->timer_fd);
}
