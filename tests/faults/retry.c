// SPDX-License-Identifier: MIT
/* retry SYSROOT TABLES: plan on a host, and after a failure do it all again on the same host. */
#include <pmustat/pmustat.h>
#include <stdio.h>
#include <string.h>

static char report[4096];

static int note(void *context, const struct pmustat_assignment *assignment)
{
	size_t used = strlen(report);

	(void)context;
	snprintf(report + used, sizeof(report) - used, "%s %llx %d\n", assignment->pmu,
		 (unsigned long long)assignment->config[0], assignment->status);
	return 0;
}

static int describe(pmustat_host *host, pmustat_error *error)
{
	pmustat_plan *plan = NULL;
	int ret = pmustat_plan_new(host, NULL, &plan, error);

	report[0] = '\0';
	if (!ret)
		ret = pmustat_plan_add_events(plan, "cycles,a.b,imc/reads/", error);
	if (!ret)
		ret = pmustat_plan_add_metrics(plan, "each", error);
	if (!ret)
		ret = pmustat_plan_assignments(plan, note, NULL, error);
	pmustat_plan_free(plan);
	return ret;
}

int main(int argc, char **argv)
{
	struct pmustat_host_options options = { sizeof(options), .sysroot = argv[1],
						.tables = argv[argc - 1] };
	pmustat_host *host = NULL;
	pmustat_error error;
	int ret = -1;

	for (int tries = 0; tries < 2 && ret < 0; tries++) {
		ret = host ? 0 : pmustat_host_open(&options, &host, &error);
		if (!ret)
			ret = describe(host, &error);
	}
	pmustat_host_close(host);
	if (ret < 0)
		fprintf(stderr, "pmustat: %s\n", error.message);
	else
		fputs(report, stdout);
	return ret < 0 ? 125 : 0;
}
