// SPDX-License-Identifier: MIT
/*
 * The firmware's driver on the modelled core of the Linux guest. Lists its names, and counts each
 * event while the work happens.
 *
 * Usage: count_arc NAME[:u|:k],... [CONDITION u|k AMOUNT]...
 */
#include "../models/arc_model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned int levels_of(const char *text)
{
	return (strchr(text, 'u') ? PMUSTAT_HW_USER : 0) |
	       (strchr(text, 'k') ? PMUSTAT_HW_KERNEL : 0);
}

static void count(struct pmustat_hw *pmu, const char *name, const char *levels, char **work)
{
	struct pmustat_hw_event event;

	if (pmustat_hw_add(pmu, &event, name, levels_of(levels), 64)) {
		printf("count %s:%s none\n", name, levels);
		return;
	}
	pmustat_hw_start(pmu);
	for (; *work; work += 3)
		machine_work(strtoul(work[0], NULL, 10), levels_of(work[1]),
			     strtoull(work[2], NULL, 10));
	pmustat_hw_stop(pmu);
	printf("count %s:%s %" PRIu64 "\n", name, levels, pmustat_hw_read(&event));
	pmustat_hw_release(pmu, &event);
}

int main(int argc, char **argv)
{
	static struct pmustat_hw pmu;
	struct pmustat_hw_name name;

	arc_model_reset(arc_model_linux_chip(true, 4, 32, true, 18));
	if (argc < 2 || pmustat_hw_probe_arc(&pmu, true))
		return 1;
	machine.routed = &pmu;
	for (uint32_t n = 0; !pmustat_hw_list(&pmu, n, &name); n = name.number + 1)
		printf("name %s %" PRIu32 "\n", name.text, name.number);
	for (char *event; (event = strsep(&argv[1], ","));) {
		const char *head = strsep(&event, ":");

		count(&pmu, head, event ? event : "uk", &argv[2]);
	}
	return machine.violation != NULL;
}
