// SPDX-License-Identifier: MIT
/* Probe a modelled ARC core. Print its description, and what the driver programs for each name. */
#include "../models/arc_model.h"

#include <stdio.h>
#include <string.h>

static void print_file(void *pmu, const char *path, const char *text)
{
	const size_t prefix = strlen("events/");
	struct pmustat_hw_event event;

	printf("file %s %s", path, text);
	if (strncmp(path, "events/", prefix) == 0 &&
	    pmustat_hw_add(pmu, &event, path + prefix, PMUSTAT_HW_ALL_LEVELS, 32) == 0) {
		printf("config %s %u\n", path + prefix, arc.config[event.counter]);
		pmustat_hw_release(pmu, &event);
	}
}

int main(void)
{
	struct pmustat_hw pmu;

	arc_model_reset(arc_model_chip(true, 8, 32, true));
	if (pmustat_hw_probe_arc(&pmu, false))
		return 1;
	pmustat_hw_describe_arc(&pmu, print_file, &pmu);
	return machine.violation != NULL;
}
