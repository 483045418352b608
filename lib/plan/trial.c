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

/* A pinned group that cannot run reads 0 bytes. Any other falls behind its enabled time. */
static bool keeps_running(int fd)
{
	struct {
		uint64_t count, enabled_ns, running_ns;
	} before, after;

	return !ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) && !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) &&
	       read(fd, &before, sizeof(before)) == sizeof(before) &&
	       read(fd, &after, sizeof(after)) == sizeof(after) &&
	       after.enabled_ns - before.enabled_ns == after.running_ns - before.running_ns;
}

/*
 * Groups that a pinned one has displaced stay off their counters until the next tick, and would
 * mislead the next trial. Enabling any pinned event of the PMU brings them back at once, and a
 * dummy that has led a hardware event is one that takes no counter.
 */
static void restore_displaced(struct pms_encoding member)
{
	struct pms_open how = { .cpu = -1, .group_fd = -1, .disabled = true };
	struct pms_encoding dummy = pms_user_dummy;

	dummy.flags |= PMS_PINNED;
	how.group_fd = pms_open_encoding(&dummy, &how);
	if (how.group_fd < 0)
		return;
	pms_close(pms_open_lenient(&member, &how));
	ioctl(how.group_fd, PERF_EVENT_IOC_ENABLE, 0);
	close(how.group_fd);
}

/* If it cannot be encoded just now, it stays generic and may not open. */
static struct pms_encoding generic_on(struct pms_pmu *pmu, uint32_t event)
{
	struct pms_encoding encoding;

	pms_generic_encoding(pmu, PERF_TYPE_HARDWARE, event, &encoding);
	return encoding;
}

/* An event that every general counter can count, and no fixed one. */
static struct pms_encoding general_event(struct pms_pmu *pmu)
{
	if (pmu->arm)
		return (struct pms_encoding){ .type = pmu->type, .config = { ARM_INST_RETIRED } };
	return generic_on(pmu, PERF_COUNT_HW_BRANCH_MISSES);
}

struct result {
	size_t opened;
	bool runs;
	bool exhausted; /* out of descriptors or memory, which says nothing of the PMU */
};

/* The leader is opened enabled, because drivers leave a disabled one out of their checks. */
static struct result try_group(struct pms_pmu *pmu, const struct pms_encoding *encodings,
			       size_t count, bool pinned)
{
	struct pms_open how = { .cpu = -1, .group_fd = -1 };
	int fd[PMUSTAT_COUNTERS_MAX + 1];
	struct result result = { 0 };
	union affinity before;
	bool hybrid = pmu->cpus && pmu->host->pmus->core_count > 1;
	bool moved = hybrid && move_to(pmu, &before);

	for (; result.opened < count && result.opened < PMS_COUNT(fd); result.opened++) {
		struct pms_encoding encoding = encodings[result.opened];

		encoding.flags &= ~(PMS_EXCLUSIVE | PMS_PINNED);
		encoding.flags |= pinned ? PMS_PINNED : 0;
		fd[result.opened] = pms_open_lenient(&encoding, &how);
		result.exhausted = pms_is_exhaustion(fd[result.opened]);
		if (fd[result.opened] < 0)
			break;
		how.group_fd = fd[0];
	}
	/* Where this thread may not go, opening is all that can be tried. */
	result.runs = count && result.opened == count && (moved != hybrid || keeps_running(fd[0]));
	for (size_t i = result.opened; i--;)
		close(fd[i]);
	if (pinned && result.opened)
		restore_displaced(general_event(pmu));
	if (moved)
		sched_setaffinity(0, AFFINITY_SIZE, &before.set);
	return result;
}

bool pms_trial_runs(struct pms_pmu *pmu, const struct pms_encoding *encodings, size_t count,
		    bool pinned)
{
	struct result result = try_group(pmu, encodings, count, pinned);

	/* Opening the real group will report the shortage. */
	return result.runs || result.exhausted;
}

bool pms_trial_opens(struct pms_part *part)
{
	if (part->trial == PMS_UNTRIED) {
		struct pms_encoding accepted = part->encoding;
		int ret = pms_try_lenient(&accepted);

		/* A host that cannot count in guests is found here, before the plan is finished. */
		part->encoding.flags |= accepted.flags & PMS_EXCLUDE_GUEST;
		if (!pms_is_exhaustion(ret))
			part->trial = ret ? PMS_REFUSED : PMS_OPENS;
	}
	return part->trial != PMS_REFUSED;
}

/* The fixed counter of @event is taken if the event cannot run beside a group that fills the rest.
 */
static bool fixed_is_taken(struct pms_pmu *pmu, struct pms_encoding *group, size_t free,
			   uint32_t event, bool pinned)
{
	struct result result;

	group[free] = generic_on(pmu, event);
	result = try_group(pmu, group, free + 1, pinned);
	return result.opened > free && !result.runs;
}

struct pms_counter_use pms_trial_counters(struct pms_pmu *pmu, bool pinned)
{
	struct pms_encoding group[PMS_GENERAL_LIMIT + 1];
	struct pms_counter_use use = { 0 };
	struct result largest;

	for (size_t i = 0; i < PMS_COUNT(group); i++)
		group[i] = i ? group[0] : general_event(pmu);
	largest = try_group(pmu, group, PMS_GENERAL_LIMIT, false);
	/* Where each event has a counter of its own, as on POWER, one says nothing of the rest. */
	if (largest.exhausted || largest.opened < (pmu->arm ? 1 : 2))
		return use;
	use.free = use.total = largest.opened;
	while (use.free && !pms_trial_runs(pmu, group, use.free, pinned))
		use.free--;
	/* ARC's driver opens a group of any size, so only those that can run show the total. */
	if (largest.opened == PMS_GENERAL_LIMIT)
		for (use.total = use.free; use.total < PMS_GENERAL_LIMIT &&
					   pms_trial_runs(pmu, group, use.total + 1, true);)
			use.total++;
	if ((pmu->arm || pmu->intel) &&
	    fixed_is_taken(pmu, group, use.free, PERF_COUNT_HW_CPU_CYCLES, pinned))
		use.fixed_taken = pmu->arm ? PMS_ARM_CYCLE_COUNTER : PMS_INTEL_CYCLE_COUNTER;
	if (pmu->intel && fixed_is_taken(pmu, group, use.free, PERF_COUNT_HW_INSTRUCTIONS, pinned))
		use.fixed_taken |= PMS_INTEL_INSTRUCTION_COUNTER;
	return use;
}

/* Linux refuses user access to a chained pair, so it allows long with rdpmc only from PMUv3p5. */
bool pms_trial_long_is_native(struct pms_pmu *pmu)
{
	struct pms_encoding encoding = general_event(pmu);

	if (!pmu->long_probed)
		pmu->long_is_native = pms_set_term(pmu, "long", &encoding) &&
				      pms_set_term(pmu, "rdpmc", &encoding) &&
				      !pms_try_lenient(&encoding);
	pmu->long_probed = true;
	return pmu->long_is_native;
}
