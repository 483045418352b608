// SPDX-License-Identifier: MIT
/* Counting a loop of known length. Some hypervisors accept events, and count little or nothing. */
#include "describe/counting.h"

#include <unistd.h>

#include "base/clock.h"
#include "events/generic.h"
#include "events/open.h"

#define LOOP_STEPS 200000
/* Each step takes several instructions, and no core runs eight steps in a cycle. */
#define LEAST_COUNT (LOOP_STEPS / 8)
/* A hypervisor may start the counter late. */
#define PATIENCE_NS 50000000

enum outcome {
	NOT_OPENED,
	NOTHING,
	TOO_LITTLE,
	ENOUGH,
};

/* Returns an outcome or a transient failure. */
static int count_loop(struct pms_encoding encoding)
{
	int fd = pms_open_lenient(&encoding, &(struct pms_open){ .cpu = -1, .group_fd = -1 });
	uint64_t reading[3] = { 0 }, before = 0, start_ns = pms_now_ns();
	ssize_t length;
	int ret;

	if (fd < 0)
		return pms_transient(fd);
	do {
		before = reading[0];
		for (volatile int step = 0; step < LOOP_STEPS; step++)
			;
		length = read(fd, reading, sizeof(reading));
	} while (length > 0 && reading[0] - before < LEAST_COUNT &&
		 pms_now_ns() - start_ns < PATIENCE_NS);
	ret = length < 0 ? pms_transient(-errno) : 0;
	close(fd);
	if (ret < 0)
		return ret;
	return reading[0] - before >= LEAST_COUNT ? ENOUGH : reading[0] ? TOO_LITTLE : NOTHING;
}

/* The best outcome of any kind of core, since this thread runs on only one of them. */
static int count_on_cores(const struct pms_pmus *pmus, uint32_t event)
{
	int best = NOT_OPENED;

	for (size_t i = 0; i < pmus->core_count && best != ENOUGH; i++) {
		struct pms_encoding encoding;
		int ret = pms_generic_encoding(pmus->core[i], PERF_TYPE_HARDWARE, event, &encoding);

		encoding.flags |= PMS_PINNED;
		if (!ret)
			ret = count_loop(encoding);
		if (ret < 0)
			return ret;
		if (best < ret)
			best = ret;
	}
	return best;
}

void pms_check_counting(struct pms_checker *checker, const struct pms_pmus *pmus)
{
	static const struct pms_encoding clock = { .type = PERF_TYPE_SOFTWARE,
						   .config = { PERF_COUNT_SW_TASK_CLOCK } };
	static const char stopped[] =
		"a hypervisor or the firmware keeps the counters stopped: change its settings";
	const char *name = pmus->core_count ? "cycles" : "task-clock";
	int first = pmus->core_count ? count_on_cores(pmus, PERF_COUNT_HW_CPU_CYCLES)
				     : count_loop(clock);
	/* Cycles often have a counter of their own, so they say little about the others. */
	int second =
		first == ENOUGH ? count_on_cores(pmus, PERF_COUNT_HW_INSTRUCTIONS) : NOT_OPENED;

	pms_check_failed(checker, first < 0 ? first : second, "a counter");
	if (first == NOT_OPENED)
		pms_check(checker, "counting", false, "see the other checks", "%s does not open",
			  name);
	else if (first == NOTHING)
		pms_check(checker, "counting", false, stopped, "%s opens but does not count", name);
	else if (second == NOTHING)
		pms_check(checker, "counting", false,
			  "stop the program that has pinned the counters, such as a profiler",
			  "cycles count, but instructions never get a counter");
	else if (pmus->core_count && (first == TOO_LITTLE || second == TOO_LITTLE))
		pms_check(checker, "counting", false, stopped,
			  "%s counts less than %d for a loop of %d steps, so its counts are false",
			  first == TOO_LITTLE ? name : "instructions", LEAST_COUNT, LOOP_STEPS);
	else
		pms_check(checker, "counting", true, NULL, "%s opens and counts", name);
}
