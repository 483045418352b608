// SPDX-License-Identifier: MIT
/*
 * self-count EVENTS N [TRIES]: count a loop of 2N instructions through the library. Prints a line
 * of JSON for each event, with the counts between two reads around the loop ("loop") and around
 * nothing ("read"), and between start and stop around the loop ("whole"). Each is the least of
 * several tries, because a timer interrupt may land in any one; "most" is the greatest of them all.
 * "enabled_ns" is of the last start and stop, and "clock_ns" the same by the system's clock.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <pmustat/pmustat.h>

#include "../workloads/loop.h"

#define MAX_EVENTS 16

struct tally {
	uint64_t loop, read, whole, most, enabled_ns, clock_ns;
	enum pmustat_status status;
};

static void note(struct tally *tally, uint64_t *least, uint64_t count)
{
	if (!*least || count < *least)
		*least = count;
	if (count > tally->most)
		tally->most = count;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static int try_once(pmustat_meter *meter, size_t events, unsigned long iterations,
		    struct tally *tally)
{
	pmustat_value first[MAX_EVENTS], second[MAX_EVENTS], third[MAX_EVENTS], whole[MAX_EVENTS];
	uint64_t clock_ns;
	int ret = pmustat_start(meter);

	ret |= pmustat_read(meter, first, events);
	ret |= pmustat_read(meter, second, events);
	loop(iterations);
	ret |= pmustat_read(meter, third, events);
	ret |= pmustat_stop(meter, whole, events);

	clock_ns = now_ns();
	ret |= pmustat_start(meter);
	loop(iterations);
	ret |= pmustat_stop(meter, whole, events);
	clock_ns = now_ns() - clock_ns;
	if (ret)
		return ret;

	for (size_t i = 0; i < events; i++) {
		note(&tally[i], &tally[i].read, second[i].count - first[i].count);
		note(&tally[i], &tally[i].loop, third[i].count - second[i].count);
		note(&tally[i], &tally[i].whole, whole[i].count);
		tally[i].enabled_ns = whole[i].enabled_ns;
		tally[i].clock_ns = clock_ns;
		tally[i].status = pmustat_status_worse(tally[i].status, whole[i].status);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct tally tally[MAX_EVENTS] = { 0 };
	pmustat_meter *meter;
	pmustat_error error;
	size_t events;
	int ret;

	if (argc < 3)
		return 2;
	if (pmustat_open(argv[1], &meter, &error) < 0) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	events = pmustat_plan_event_count(pmustat_meter_plan(meter));
	ret = events > MAX_EVENTS;
	for (long left = argc > 3 ? strtol(argv[3], NULL, 10) : 3; left > 0 && !ret; left--)
		ret = try_once(meter, events, strtoul(argv[2], NULL, 10), tally);

	for (size_t i = 0; i < events && !ret; i++)
		printf("{\"loop\":%" PRIu64 ",\"read\":%" PRIu64 ",\"whole\":%" PRIu64
		       ",\"most\":%" PRIu64 ",\"enabled_ns\":%" PRIu64 ",\"clock_ns\":%" PRIu64
		       ",\"status\":\"%s\"}\n",
		       tally[i].loop, tally[i].read, tally[i].whole, tally[i].most,
		       tally[i].enabled_ns, tally[i].clock_ns,
		       pmustat_status_name(tally[i].status));
	pmustat_close(meter);
	return ret != 0;
}
