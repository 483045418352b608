// SPDX-License-Identifier: MIT
/*
 * self-count EVENTS N: count a loop of 2N instructions through the library. Prints one line of JSON
 * for each event, with the counts between two reads around the loop ("loop") and around nothing
 * ("read"), and between start and stop around the loop ("whole"). Each is the least of several
 * tries, because a timer interrupt may land in any one.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <pmustat/pmustat.h>

#include "../workloads/loop.h"

#define MAX_EVENTS 16
#define TRIES 3

struct least {
	uint64_t loop, read, whole;
	enum pmustat_status status;
};

static void lower(uint64_t *least, uint64_t count)
{
	if (!*least || count < *least)
		*least = count;
}

static int try_once(pmustat_meter *meter, size_t events, unsigned long iterations,
		    struct least *least)
{
	pmustat_value first[MAX_EVENTS], second[MAX_EVENTS], third[MAX_EVENTS], whole[MAX_EVENTS];
	int ret = pmustat_start(meter);

	ret |= pmustat_read(meter, first, events);
	ret |= pmustat_read(meter, second, events);
	loop(iterations);
	ret |= pmustat_read(meter, third, events);
	ret |= pmustat_stop(meter, whole, events);

	ret |= pmustat_start(meter);
	loop(iterations);
	ret |= pmustat_stop(meter, whole, events);
	if (ret)
		return ret;

	for (size_t i = 0; i < events; i++) {
		lower(&least[i].read, second[i].count - first[i].count);
		lower(&least[i].loop, third[i].count - second[i].count);
		lower(&least[i].whole, whole[i].count);
		least[i].status = pmustat_status_worse(least[i].status, whole[i].status);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct least least[MAX_EVENTS] = { 0 };
	pmustat_meter *meter;
	pmustat_error error;
	size_t events;
	int ret;

	if (argc != 3)
		return 2;
	if (pmustat_open(argv[1], &meter, &error) < 0) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	events = pmustat_plan_event_count(pmustat_meter_plan(meter));
	ret = events > MAX_EVENTS;
	for (int i = 0; i < TRIES && !ret; i++)
		ret = try_once(meter, events, strtoul(argv[2], NULL, 10), least);

	for (size_t i = 0; i < events && !ret; i++)
		printf("{\"loop\":%" PRIu64 ",\"read\":%" PRIu64 ",\"whole\":%" PRIu64
		       ",\"status\":\"%s\"}\n",
		       least[i].loop, least[i].read, least[i].whole,
		       pmustat_status_name(least[i].status));
	pmustat_close(meter);
	return ret != 0;
}
