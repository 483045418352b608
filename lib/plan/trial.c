// SPDX-License-Identifier: MIT
/* Trying groups on the calling thread. */
#include "plan/trial.h"

#include <pmustat/core.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "events/generic.h"
#include "events/open.h"
#include "plan/demand.h"

#define ARM_INST_RETIRED 0x08
#define AFFINITY_SIZE CPU_ALLOC_SIZE(PMS_CPU_LIMIT)

enum result {
	REFUSED,
	NEVER_RUNS, /* though it opens */
	RUNS,
};

union affinity {
	cpu_set_t set;
	char room[AFFINITY_SIZE];
};

/* A group runs only on its own kind of core. Returns whether the thread is now on one. */
static bool move_to(const struct pms_pmu *pmu, union affinity *before)
{
	union affinity wanted = { 0 };

	if (sched_getaffinity(0, AFFINITY_SIZE, &before->set) < 0)
		return false;
	pms_for_each_cpu(cpu, pmu->cpus)
		CPU_SET_S(cpu, AFFINITY_SIZE, &wanted.set);
	return !sched_setaffinity(0, AFFINITY_SIZE, &wanted.set);
}

/* A pinned group goes before other people's ordinary ones, and reads 0 bytes if it cannot run. */
static bool is_running(const struct pms_pmu *pmu, int fd)
{
	bool hybrid = pmu->cpus && pmu->host->pmus->core_count > 1;
	union affinity before;
	uint64_t reading[3];
	bool running;

	if (hybrid && !move_to(pmu, &before))
		return true;
	running = !ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) && !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) &&
		  read(fd, reading, sizeof(reading)) == sizeof(reading);
	if (hybrid)
		sched_setaffinity(0, AFFINITY_SIZE, &before.set);
	return running;
}

/* The leader is opened enabled, because drivers leave a disabled one out when they check a group.
 */
static enum result try_group(struct pms_pmu *pmu, const struct pms_encoding *encodings,
			     size_t count)
{
	struct pms_open how = { .cpu = -1, .group_fd = -1 };
	int fd[PMUSTAT_COUNTERS_MAX + 1];
	size_t opened = 0;
	enum result result = REFUSED;

	for (; opened < count && opened < PMS_COUNT(fd); opened++) {
		struct pms_encoding encoding = encodings[opened];

		encoding.flags = (encoding.flags & ~PMS_EXCLUSIVE) | PMS_PINNED;
		fd[opened] = pms_open_lenient(&encoding, &how);
		if (fd[opened] < 0)
			break;
		how.group_fd = fd[0];
	}
	if (count && opened == count)
		result = is_running(pmu, fd[0]) ? RUNS : NEVER_RUNS;
	while (opened)
		close(fd[--opened]);
	return result;
}

bool pms_trial_runs(struct pms_pmu *pmu, const struct pms_encoding *encodings, size_t count)
{
	return try_group(pmu, encodings, count) == RUNS;
}

static bool opens(struct pms_encoding encoding)
{
	int fd = pms_open_lenient(
		&encoding, &(struct pms_open){ .cpu = -1, .group_fd = -1, .disabled = true });

	pms_close(fd);
	return fd >= 0;
}

bool pms_trial_opens(struct pms_part *part)
{
	if (part->trial == PMS_UNTRIED)
		part->trial = opens(part->encoding) ? PMS_OPENS : PMS_REFUSED;
	return part->trial == PMS_OPENS;
}

static struct pms_encoding generic_on(const struct pms_pmu *pmu, uint32_t event)
{
	return (struct pms_encoding){ .type = PERF_TYPE_HARDWARE,
				      .config = { pms_generic_config(pmu, event) } };
}

/* An event that every general counter can count, and no fixed one. */
static struct pms_encoding general_event(struct pms_pmu *pmu)
{
	if (pms_is_arm(pmu))
		return (struct pms_encoding){ .type = pmu->type, .config = { ARM_INST_RETIRED } };
	return generic_on(pmu, PERF_COUNT_HW_BRANCH_MISSES);
}

unsigned int pms_trial_counters(struct pms_pmu *pmu)
{
	struct pms_encoding encodings[PMS_GENERAL_LIMIT];
	unsigned int fits = 0, too_many = PMS_GENERAL_LIMIT + 1;

	if (pmu->counters_probed)
		return pmu->counters;
	for (size_t i = 0; i < PMS_COUNT(encodings); i++)
		encodings[i] = i ? encodings[0] : general_event(pmu);
	while (too_many - fits > 1) {
		unsigned int count = (fits + too_many) / 2;

		if (pms_trial_runs(pmu, encodings, count))
			fits = count;
		else
			too_many = count;
	}
	pmu->counters_probed = true;
	/* Where each event has a counter of its own, as on POWER, one says nothing of the rest. */
	pmu->counters = fits > 1 || pms_is_arm(pmu) ? fits : 0;
	return pmu->counters;
}

/* The watchdog counts cycles: on a fixed counter if there is one, and else on a general one. */
bool pms_trial_counter_is_held(struct pms_pmu *pmu)
{
	struct pms_encoding encodings[PMS_GENERAL_LIMIT + 1];
	unsigned int count = pms_trial_counters(pmu);

	for (size_t i = 0; i < count; i++)
		encodings[i] = general_event(pmu);
	encodings[count] = generic_on(pmu, PERF_COUNT_HW_CPU_CYCLES);
	return try_group(pmu, encodings, count + 1) == NEVER_RUNS;
}

/* Linux refuses user access to a chained pair, so it allows long with rdpmc only from PMUv3p5. */
bool pms_trial_long_is_native(struct pms_pmu *pmu)
{
	struct pms_encoding encoding = general_event(pmu);

	if (!pmu->long_probed)
		pmu->long_is_native = pms_set_term(pmu, "long", &encoding) &&
				      pms_set_term(pmu, "rdpmc", &encoding) && opens(encoding);
	pmu->long_probed = true;
	return pmu->long_is_native;
}
