// SPDX-License-Identifier: MIT
// CPU time from /proc/stat and cpu.stat, and noticing that a CPU's events have died.
#include "sources/cgroup/cpu_state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "host/topology.h"
#include "sources/cgroup/counters.h"
#include "sources/cgroup/slots.h"

#define STAT_LIMIT (64 << 20)
/* Events' times may move only once a tick, which is at most 10 ms. */
#define STOPPED_NS 25000000

struct pms_cpu_state *pms_cpu_states_open(struct pms_scope *scope)
{
	const struct pms_encoding dummy = { PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_DUMMY } };
	struct pms_cpu_state *states;
	size_t count = 0;

	pms_for_each_cpu(cpu, &scope->cpus)
		count = cpu + 1;
	states = pms_arena_alloc(&scope->arena, count, sizeof(*states));
	if (!states)
		return NULL;
	pms_for_each_cpu(cpu, &scope->cpus) {
		states[cpu].canary = pms_open_encoding(
			&dummy, &(struct pms_open){ .pid = -1, .cpu = cpu, .group_fd = -1 });
		states[cpu].seen_ns = pms_now_ns();
	}
	return states;
}

void pms_cpu_states_close(const struct pms_scope *scope, struct pms_cpu_state *states)
{
	if (!states)
		return;
	pms_for_each_cpu(cpu, &scope->cpus)
		pms_close(states[cpu].canary);
}

/* After the line of totals: cpuN USER NICE SYSTEM IDLE IOWAIT ... */
int pms_cpu_states_read_idle(const struct pms_scope *scope, struct pms_cpu_state *states)
{
	const uint64_t tick_ns = 1000000000 / sysconf(_SC_CLK_TCK);
	char *text, *at;
	size_t length;
	int ret = pms_read_file(scope->host->root_fd, "proc/stat", STAT_LIMIT, &text, &length);

	if (ret < 0)
		return ret;
	for (at = text; (at = strstr(at, "\ncpu"));) {
		long cpu = strtol(at + strlen("\ncpu"), &at, 10);
		uint64_t ticks[5];

		for (size_t i = 0; i < PMS_COUNT(ticks); i++)
			ticks[i] = strtoull(at, &at, 10);
		if (pms_cpuset_has(&scope->cpus, cpu))
			states[cpu].idle_ns = (ticks[3] + ticks[4]) * tick_ns;
	}
	free(text);
	return 0;
}

int pms_read_cpu_stat(int fd, uint64_t *usage_ns)
{
	static const char key[] = "usage_usec ";
	char text[64] = "";

	if (pread(fd, text, sizeof(text) - 1, 0) < 0)
		return pms_errno();
	if (!pms_starts_with(text, key))
		return -EINVAL;
	*usage_ns = strtoull(text + strlen(key), NULL, 10) * 1000;
	return 0;
}

/* The canary's enabled time no longer advances, and has fallen behind the wall clock. */
static bool has_stopped(struct pms_cpu_state *state)
{
	struct pms_reading first, second;
	uint64_t passed_ns = pms_now_ns() - state->seen_ns;

	if (read(state->canary, &first, sizeof(first)) <= 0 ||
	    read(state->canary, &second, sizeof(second)) <= 0)
		return false;
	if (first.enabled_ns == second.enabled_ns &&
	    passed_ns - passed_ns / 100 > second.enabled_ns - state->enabled_ns + STOPPED_NS)
		return true;
	if (second.enabled_ns != state->enabled_ns) {
		state->enabled_ns = second.enabled_ns;
		state->seen_ns = pms_now_ns();
	}
	return false;
}

const char *pms_cpu_states_shortfall(const struct pms_scope *scope, struct pms_cpu_state *states)
{
	struct pms_cpuset online;

	pms_for_each_cpu(cpu, &scope->cpus)
		if (has_stopped(&states[cpu]) && !pms_read_online_cpus(scope->host, &online) &&
		    pms_cpuset_has(&online, cpu))
			return "a CPU has been offline; start again to count it";
	return pms_cgroups_missed_cpus(scope);
}
