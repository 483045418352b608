// SPDX-License-Identifier: MIT
/*
 * markers WHAT PAIRS: repeat one kind of pair, and print the nanoseconds that each took.
 * WHAT is "marker", "papi", or events to read twice, through the library or for "read" directly.
 */
#include <linux/perf_event.h>
#include <papi.h>
#include <pmustat/markers.h>
#include <pmustat/pmustat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/clock.h"

static pmustat_meter *meter;
static int leader = -1;

static void need(bool ok)
{
	if (!ok)
		exit(1);
}

static void markers(long pairs)
{
	while (pairs--) {
		PMUSTAT_BEGIN("region");
		PMUSTAT_END("region");
	}
}

static void papi(long pairs)
{
	while (pairs--)
		need(!PAPI_hl_region_begin("region") && !PAPI_hl_region_end("region"));
}

static void library_reads(long pairs)
{
	pmustat_value values[4];

	for (long i = 0; i < 2 * pairs; i++)
		need(!pmustat_read(meter, values, 4));
}

static void bare_reads(long pairs)
{
	uint64_t words[3 + 4];

	for (long i = 0; i < 2 * pairs; i++)
		need(read(leader, words, sizeof(words)) == sizeof(words));
}

/* task-clock, page-faults, context-switches and cpu-migrations. */
static void open_group(void)
{
	for (int config = PERF_COUNT_SW_TASK_CLOCK; config <= PERF_COUNT_SW_CPU_MIGRATIONS;
	     config++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						.size = sizeof(attr),
						.config = config,
						.read_format = PERF_FORMAT_GROUP |
							       PERF_FORMAT_TOTAL_TIME_ENABLED |
							       PERF_FORMAT_TOTAL_TIME_RUNNING };
		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

		need(fd >= 0);
		leader = leader < 0 ? fd : leader;
	}
}

int main(int argc, char **argv)
{
	long pairs = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	void (*repeat)(long pairs) = library_reads;
	long long start_ns;

	need(pairs > 0);
	if (!strcmp(argv[1], "marker")) {
		repeat = markers;
	} else if (!strcmp(argv[1], "papi")) {
		repeat = papi;
	} else if (!strcmp(argv[1], "read")) {
		repeat = bare_reads;
		open_group();
	} else {
		need(!pmustat_open(argv[1], &meter, NULL));
	}
	repeat(10);
	start_ns = now_ns();
	repeat(pairs);
	printf("%f\n", (double)(now_ns() - start_ns) / (double)pairs);
	fflush(stdout);
	/* PAPI would now write a report of every call. */
	_exit(0);
}
