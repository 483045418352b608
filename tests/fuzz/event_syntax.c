// SPDX-License-Identifier: MIT
/* Any text as a list of events. */
#include "machine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	pmustat_host *host = open_machine();

	if (text)
		plan_events(host, text);
	pmustat_host_close(host);
	free(text);
	return 0;
}
