// SPDX-License-Identifier: MIT
/* Any text as a list of events, and as a filter. */
#include "machine.h"

static void filter_a_system_call(pmustat_host *host, const char *text)
{
	pmustat_plan *plan;

	write_file("machine/sys/kernel/tracing/events/syscalls/sys_enter_open/id", "300", 3);
	if (pmustat_plan_new(host, NULL, &plan, NULL) < 0 ||
	    pmustat_plan_add_events(plan, "syscalls:sys_enter_open", NULL) < 0)
		abort();
	pmustat_plan_filter(plan, 0, text, NULL);
	pmustat_plan_free(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	pmustat_host *host = open_machine();

	if (text) {
		plan_events(host, text);
		filter_a_system_call(host, text);
	}
	pmustat_host_close(host);
	free(text);
	return 0;
}
