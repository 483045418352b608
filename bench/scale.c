// SPDX-License-Identifier: MIT
/* scale JOB N: make N of something through the library, for timing from outside. */
#include <pmustat/pmustat.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void need(int result)
{
	if (result) {
		fprintf(stderr, "scale: %s\n", strerror(abs(result)));
		exit(1);
	}
}

static void enter(pmustat_regions *regions, const char *name)
{
	need(pmustat_region_begin(regions, name));
	need(pmustat_region_end(regions, name));
}

static void *worker(void *regions)
{
	enter(regions, "work");
	return NULL;
}

static void count_regions(long count, bool in_threads)
{
	pmustat_regions *regions;
	char name[32], *report;
	pthread_t thread;

	need(pmustat_regions_open("page-faults", &regions, NULL));
	for (long i = 0; i < count; i++) {
		if (in_threads) {
			need(pthread_create(&thread, NULL, worker, regions));
			need(pthread_join(thread, NULL));
		} else {
			snprintf(name, sizeof(name), "step %ld", i);
			enter(regions, name);
		}
	}
	need(pmustat_regions_report(regions, &report));
	free(report);
	pmustat_regions_close(regions);
}

static void fill_plan(long count, bool metrics)
{
	pmustat_host *host;
	pmustat_plan *plan;
	char formula[64];

	need(pmustat_host_open(NULL, &host, NULL));
	need(pmustat_plan_new(host, NULL, &plan, NULL));
	for (long i = 0; i < count; i++) {
		snprintf(formula, sizeof(formula), "m%ld=page-faults*%ld/task-clock", i, i);
		need(metrics ? pmustat_plan_add_metrics(plan, formula, NULL)
			     : pmustat_plan_add_events(plan, "page-faults", NULL));
	}
	need(pmustat_plan_finish(plan, NULL));
	pmustat_plan_free(plan);
	pmustat_host_close(host);
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (count <= 0)
		return 2;
	if (!strcmp(argv[1], "regions") || !strcmp(argv[1], "threads"))
		count_regions(count, !strcmp(argv[1], "threads"));
	else
		fill_plan(count, !strcmp(argv[1], "metrics"));
	return 0;
}
