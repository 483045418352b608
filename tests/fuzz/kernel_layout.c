// SPDX-License-Identifier: MIT
// Any bytes as the kernel's BTF.
#include <stdint.h>

#include "sources/bpf/btf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint32_t offset;
	const struct pms_btf_field fields[] = { { "task_struct", "pid", &offset },
						{ "task_struct", "cgroups", &offset },
						{ "cgroup", "kn", &offset } };

	pms_btf_offsets_from(data, size, fields, sizeof(fields) / sizeof(*fields));
	return 0;
}
