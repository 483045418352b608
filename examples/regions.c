// SPDX-License-Identifier: MIT
/* Named, nested regions in two threads, with a report. */
#include <pmustat/pmustat.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pmustat_regions *regions;

static void *job(void *argument)
{
	size_t size = *(size_t *)argument;
	volatile char *memory = malloc(size);
	unsigned int sum = 0;

	if (!memory)
		return NULL;
	pmustat_region_begin(regions, "job");

	pmustat_region_begin(regions, "fill");
	for (size_t i = 0; i < size; i++)
		memory[i] = (char)i;
	pmustat_region_end(regions, "fill");

	pmustat_region_begin(regions, "sum");
	for (size_t i = 0; i < size; i++)
		sum += memory[i];
	memory[0] = (char)sum;
	pmustat_region_end(regions, "sum");

	pmustat_region_end(regions, "job");
	free((void *)memory);
	return NULL;
}

int main(void)
{
	size_t sizes[] = { 1 << 19, 3 << 19 };
	pmustat_error error;
	pthread_t other;
	char *report;

	if (pmustat_regions_open("task-clock,page-faults,instructions", &regions, &error) < 0) {
		fprintf(stderr, "%s\n%s\n", error.message, error.remedy);
		return 1;
	}
	if (pthread_create(&other, NULL, job, &sizes[1]))
		return 1;
	job(&sizes[0]);
	pthread_join(other, NULL);

	if (pmustat_regions_report(regions, &report) < 0)
		return 1;
	fputs(report, stdout);
	free(report);
	pmustat_regions_close(regions);
	return 0;
}
