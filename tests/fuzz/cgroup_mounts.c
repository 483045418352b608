// SPDX-License-Identifier: MIT
// Any text as mountinfo gives absolute mount points, best first.
#include <stdlib.h>
#include <string.h>

#include "sources/cgroup/mount.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* With a sysroot, nothing that the text names is opened. */
	pmustat_host host = { .root_fd = -1, .sysroot = "" };
	char *text = strndup((const char *)data, size);
	struct pms_arena arena = { 0 };
	struct pms_cgroup_mount *mount;

	pms_cgroup_mounts_in(&host, &arena, text, &mount);
	for (; mount; mount = mount->next)
		if (*mount->point != '/' || (mount->next && mount->next->rank < mount->rank))
			abort();
	pms_arena_free(&arena);
	free(text);
	return 0;
}
