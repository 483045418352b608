// SPDX-License-Identifier: MIT
/* Count the whole machine, a row for each CPU: a host, a plan, a meter and snapshots. */
#include <inttypes.h>
#include <pmustat/pmustat.h>
#include <stdio.h>
#include <time.h>

static void show(const pmustat_snapshot *snapshot)
{
	for (size_t row = 0; row < pmustat_snapshot_row_count(snapshot); row++) {
		const pmustat_value *value = pmustat_snapshot_values(snapshot, row);

		printf("%.1f s  CPU%d  ", (double)pmustat_snapshot_time_ns(snapshot) / 1e9,
		       pmustat_snapshot_row(snapshot, row)->cpu);
		if (pmustat_status_has_number(value->status))
			printf("%" PRIu64 " switches (%s)\n", value->count,
			       pmustat_status_name(value->status));
		else
			printf("%s\n", value->reason);
	}
}

int main(void)
{
	struct pmustat_meter_options options = { .size = sizeof(options),
						 .target = PMUSTAT_TARGET_CPUS,
						 .split = PMUSTAT_SPLIT_CPU };
	pmustat_meter *meter = NULL;
	pmustat_host *host = NULL;
	pmustat_plan *plan = NULL;
	pmustat_error error;
	int ret = pmustat_host_open(NULL, &host, &error);

	if (!ret)
		ret = pmustat_plan_new(host, NULL, &plan, &error);
	if (!ret)
		ret = pmustat_plan_add_events(plan, "context-switches", &error);
	if (!ret)
		ret = pmustat_meter_open(plan, &options, &meter, &error);
	for (int i = 0; !ret && i < 3; i++) {
		pmustat_snapshot *snapshot;

		nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
		ret = pmustat_meter_read(meter, &snapshot, &error);
		if (!ret) {
			show(snapshot);
			pmustat_snapshot_free(snapshot);
		}
	}
	if (ret < 0)
		fprintf(stderr, "%s\n%s\n", error.message, error.remedy);
	pmustat_close(meter);
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return ret < 0;
}
