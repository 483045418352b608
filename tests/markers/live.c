// SPDX-License-Identifier: MIT
/* Report and reset while threads come and go in regions. Prints JSON, and last the table. */
#include <pmustat/pmustat.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCHES 100
#define THREADS 4
#define CALLS 50

static pmustat_regions *regions;

static void need(int ret)
{
	if (ret)
		abort();
}

static void *work(void *unused)
{
	for (int i = 0; i < CALLS; i++) {
		const char *inner = i % 2 ? "odd" : "\"even\"\n\xc3\xa9\xff";

		need(pmustat_region_begin(regions, "outer"));
		need(pmustat_region_begin(regions, inner));
		need(pmustat_region_end(regions, inner));
		need(pmustat_region_end(regions, "outer"));
	}
	return unused;
}

static void run_threads(bool reporting)
{
	pthread_t thread[THREADS];
	char *text;

	for (int i = 0; i < THREADS; i++)
		need(pthread_create(&thread[i], NULL, work, NULL));
	for (int i = 0; i < THREADS; i++) {
		need(reporting ? pmustat_regions_json(regions, true, &text)
			       : pmustat_regions_report(regions, &text));
		fputs(reporting ? text : "", stdout);
		free(text);
		need(pthread_join(thread[i], NULL));
	}
}

int main(void)
{
	pmustat_host *host;
	pmustat_plan *plan;
	char *text;

	need(pmustat_region_begin(NULL, "nothing") || pmustat_region_end(NULL, "nothing"));
	need(pmustat_host_open(NULL, &host, NULL));
	need(pmustat_plan_new(host, NULL, &plan, NULL));
	need(pmustat_plan_add_events(plan, "task-clock,user_time", NULL));
	need(pmustat_plan_add_metrics(plan, "half=task\\-clock/2", NULL));
	need(pmustat_regions_new(plan, &regions, NULL));
	for (int i = 0; i < BATCHES; i++)
		run_threads(true);
	need(pmustat_regions_json(regions, false, &text));
	fputs(text, stdout);
	free(text);

	need(pmustat_regions_reset(regions));
	for (int i = 0; i < BATCHES; i++)
		run_threads(false);
	need(pmustat_regions_report(regions, &text));
	fputs(text, stdout);
	free(text);
	pmustat_regions_close(regions);
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return 0;
}
