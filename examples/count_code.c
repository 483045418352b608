// SPDX-License-Identifier: MIT
/* Count a piece of code: count_code [EVENTS] */
#include <inttypes.h>
#include <pmustat/pmustat.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_EVENTS 8

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void work(void)
{
	static int numbers[100000];

	for (int i = 0; i < 100000; i++)
		numbers[i] = i * 7919 % 100003;
	qsort(numbers, 100000, sizeof(*numbers), compare);
}

int main(int argc, char **argv)
{
	const char *events = argc > 1 ? argv[1] : "task-clock,page-faults,instructions,cycles";
	pmustat_value value[MOST_EVENTS];
	const pmustat_plan *plan;
	pmustat_meter *meter;
	pmustat_error error;
	size_t count;

	if (pmustat_open(events, &meter, &error) < 0) {
		fprintf(stderr, "%s\n%s\n", error.message, error.remedy);
		return 1;
	}
	plan = pmustat_meter_plan(meter);
	count = pmustat_plan_event_count(plan);
	if (count > MOST_EVENTS)
		count = MOST_EVENTS;

	pmustat_start(meter);
	work();
	if (pmustat_stop(meter, value, count) < 0)
		count = 0;

	for (size_t i = 0; i < count; i++) {
		printf("%-16s %-12s ", pmustat_plan_event(plan, i)->name,
		       pmustat_status_name(value[i].status));
		if (pmustat_status_has_number(value[i].status))
			printf("%" PRIu64 "\n", value[i].count);
		else
			printf("%s\n", value[i].reason);
	}
	pmustat_close(meter);
	return !count;
}
