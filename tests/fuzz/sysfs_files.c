// SPDX-License-Identifier: MIT
/* Any bytes in one of a PMU's files; the first byte says which. */
#include "machine.h"

static int ignore_entry(void *context, const struct pmustat_entry *entry)
{
	(void)context;
	return !entry->name;
}

static int ignore_pmu(void *context, const struct pmustat_pmu_info *pmu)
{
	(void)context;
	return !pmu->name;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	pmustat_host *host;

	if (!size)
		return 0;
	write_machine_file(data[0] % MACHINE_FILES, data + 1, size - 1);
	host = open_machine();
	plan_events(host, "loads,cycles,reads,cpu/ask,event=1/,cpu/slots/");
	/* No file is bad enough to stop the others being listed. */
	if (pmustat_host_events(host, NULL, ignore_entry, NULL, NULL) ||
	    pmustat_host_pmus(host, ignore_pmu, NULL, NULL))
		abort();
	pmustat_host_close(host);
	restore_machine_file(data[0] % MACHINE_FILES);
	return 0;
}
