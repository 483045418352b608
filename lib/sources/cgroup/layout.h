/* SPDX-License-Identifier: MIT */
/* Where the running kernel keeps the fields that the BPF program reads. */
#ifndef LIB_SOURCES_CGROUP_LAYOUT_H
#define LIB_SOURCES_CGROUP_LAYOUT_H

#include <stddef.h>

#include "sources/cgroup/charge.h"

/* Fails with -ENODATA if the kernel has no BTF, or a field is not in it. */
int pms_kernel_layout(struct pms_bpf_layout *layout);

/* The same, from @size bytes of BTF. */
int pms_kernel_layout_from(const void *btf, size_t size, struct pms_bpf_layout *layout);

#endif
