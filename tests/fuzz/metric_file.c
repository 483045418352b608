// SPDX-License-Identifier: MIT
/* Any bytes as a metric file, in perf's, Intel's or Arm's format, and a plan of its metrics. */
#include "machine.h"

#define PATH "metrics.json"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	pmustat_host *host = open_machine();
	pmustat_error error = { 0 };
	pmustat_plan *plan;

	write_file(PATH, data, size);
	if (pmustat_plan_new(host, NULL, &plan, NULL) < 0)
		abort();
	if ((pmustat_plan_load_metrics(plan, PATH, &error) < 0 ||
	     pmustat_plan_add_metrics(plan, "own*", &error) < 0) &&
	    !error.message[0])
		abort();
	pmustat_plan_free(plan);
	plan_events(host, "loads");
	pmustat_host_close(host);
	return 0;
}
