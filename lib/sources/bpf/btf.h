/* SPDX-License-Identifier: MIT */
/* Where the running kernel keeps the fields that a BPF program reads. */
#ifndef LIB_SOURCES_BPF_BTF_H
#define LIB_SOURCES_BPF_BTF_H

#include <stddef.h>
#include <stdint.h>

/*
 * A name that begins with '?' is optional: if the kernel lacks it, its offset is left alone. The
 * name "?" asks for the id of the structure itself, and "?()" for that of a function.
 */
struct pms_btf_field {
	const char *structure, *name;
	uint32_t *offset;
};

#define PMS_BTF_FIELD_LIMIT 63

/* Fill in the offsets of the fields. -ENODATA if the kernel has no BTF, or lacks one. */
int pms_btf_offsets(const struct pms_btf_field *fields, size_t count);

/* The same, from @size bytes of BTF. */
int pms_btf_offsets_from(const void *btf, size_t size, const struct pms_btf_field *fields,
			 size_t count);

#endif
