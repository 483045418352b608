// SPDX-License-Identifier: MIT
/*
 * metrics SYSROOT METRICS ROWS BUSY: the microseconds that working out every metric for every row
 * of a snapshot takes. The counts are made up, so that hardware metrics have values on any machine;
 * with BUSY 0 they are all 0, as in idle cgroups.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/clock.h"
#include "lib/meter/snapshot.h"

#define ROUNDS 20

static size_t count_numbers(const pmustat_snapshot *snapshot, size_t metrics)
{
	struct pmustat_metric_value value;
	size_t numbers = 0;

	for (size_t row = 0; row < snapshot->grid.rows; row++) {
		for (size_t metric = 0; metric < metrics; metric++) {
			pmustat_snapshot_metric(snapshot, row, metric, false, &value);
			numbers += pmustat_status_has_number(value.status);
		}
	}
	return numbers;
}

static int time_metrics(const pmustat_plan *plan, size_t rows, bool busy)
{
	pmustat_snapshot *snapshot = pms_snapshot_new(plan, rows, 0);
	size_t metrics = pmustat_plan_metric_count(plan), numbers = 0;
	long long best = LLONG_MAX;

	if (!snapshot)
		return 1;
	for (size_t i = 0; i < rows * snapshot->grid.columns; i++)
		pms_value_set(&snapshot->grid.value[i], busy ? 1000000 + i % 1000 : 0, 1000, 1000);
	/* The quickest round is the one that nothing interrupted. */
	for (int round = 0; round < ROUNDS; round++) {
		long long start = now_ns(), took;

		numbers = count_numbers(snapshot, metrics);
		took = now_ns() - start;
		best = took < best ? took : best;
	}
	printf("%f\n", (double)best / 1000);
	pmustat_snapshot_free(snapshot);
	return numbers != (busy ? rows * metrics : 0);
}

int main(int argc, char **argv)
{
	struct pmustat_host_options options = { .size = sizeof(options), .cpuid = "0x410fd490" };
	pmustat_host *host = NULL;
	pmustat_plan *plan = NULL;
	pmustat_error error;
	int status = 1;

	if (argc != 5)
		return 2;
	options.sysroot = argv[1];
	if (pmustat_host_open(&options, &host, &error) < 0 ||
	    pmustat_plan_new(host, NULL, &plan, &error) < 0 ||
	    pmustat_plan_add_metrics(plan, argv[2], &error) < 0 ||
	    pmustat_plan_finish(plan, &error) < 0)
		fprintf(stderr, "%s\n", error.message);
	else
		status = time_metrics(plan, strtoul(argv[3], NULL, 10), argv[4][0] == '1');
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return status;
}
