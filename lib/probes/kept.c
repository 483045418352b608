// SPDX-License-Identifier: MIT
/* Keeping files open for the next event or run, since their debug information is slow to read. */
#include <string.h>

#include "host/host.h"
#include "probes/binary.h"

static void close_kept(pmustat_host *host)
{
	while (host->binaries) {
		struct pms_binary *binary = host->binaries;

		host->binaries = binary->next;
		pms_binary_close(binary);
	}
}

void pms_binary_keep(pmustat_host *host, struct pms_binary *binary)
{
	binary->next = host->binaries;
	host->binaries = binary;
	host->close_binaries = close_kept;
}

struct pms_binary *pms_binary_take_kept(pmustat_host *host, struct pms_binary *fresh)
{
	struct pms_binary **link = &host->binaries, *kept;
	bool unchanged;

	while (*link && strcmp((*link)->path, fresh->path) != 0)
		link = &(*link)->next;
	kept = *link;
	if (!kept)
		return fresh;
	*link = kept->next;
	unchanged = pms_is_unchanged(&kept->status, &fresh->status);
	pms_binary_close(unchanged ? fresh : kept);
	return unchanged ? kept : fresh;
}
