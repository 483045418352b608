// SPDX-License-Identifier: MIT
// Any bytes as the kernel's BTF.
#include <stdint.h>

#include "sources/cgroup/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pms_bpf_layout layout;

	pms_kernel_layout_from(data, size, &layout);
	return 0;
}
