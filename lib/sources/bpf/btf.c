// SPDX-License-Identifier: MIT
/*
 * Finding a dozen offsets in the kernel's BTF. libbpf could relocate them, but it first copies and
 * indexes every type, which would double the time and memory that counting takes to start. Here
 * they are walked once, in place.
 */
#include "sources/bpf/btf.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/btf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define BTF_LIMIT (256 << 20)
#define NESTING_LIMIT 4

/* Older headers lack these kinds, and take only four bits for a kind. */
enum {
	KIND_DECL_TAG = 17,
	KIND_ENUM64 = 19,
	KIND_COUNT
};
#define KIND(info) ((info) >> 24 & 0x1f)

struct types {
	const char *start, *end;
	const char *names;
	size_t names_size;
};

/* The bytes that follow a type of each kind: once, and for each of its members. */
static const struct {
	unsigned char once, each;
} trailer[KIND_COUNT] = {
	[BTF_KIND_INT] = { sizeof(__u32), 0 },
	[BTF_KIND_ARRAY] = { sizeof(struct btf_array), 0 },
	[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
	[BTF_KIND_VAR] = { sizeof(struct btf_var), 0 },
	[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
	[KIND_DECL_TAG] = { sizeof(__u32), 0 },
	[KIND_ENUM64] = { 0, 3 * sizeof(__u32) },
};

static bool is_named(const struct types *types, __u32 name_offset, const char *name)
{
	return name_offset < types->names_size && types->names[name_offset] == *name &&
	       !strcmp(types->names + name_offset, name);
}

static size_t size_of(const struct btf_type *type)
{
	size_t kind = KIND(type->info);

	/* These come in long runs, over which the CPU can guess the next type's place. */
	if (__builtin_expect(kind == BTF_KIND_FUNC, 1))
		return sizeof(*type);
	return sizeof(*type) + trailer[kind].once +
	       trailer[kind].each * (size_t)BTF_INFO_VLEN(type->info);
}

/* The type after @type, or with NULL the first. NULL at the end, or at one that makes no sense. */
static inline const struct btf_type *next_type(const struct types *types,
					       const struct btf_type *type)
{
	const char *at = type ? (const char *)type + size_of(type) : types->start;
	size_t left = types->end - at;

	type = (const struct btf_type *)at;
	if (left < sizeof(*type) || KIND(type->info) >= KIND_COUNT || size_of(type) > left)
		return NULL;
	return type;
}

/* The structure or union numbered @id, or NULL. */
static const struct btf_type *find_record(const struct types *types, __u32 id)
{
	const struct btf_type *type = next_type(types, NULL);

	while (type && id-- > 1)
		type = next_type(types, type);
	return type && (KIND(type->info) == BTF_KIND_STRUCT || KIND(type->info) == BTF_KIND_UNION)
		       ? type
		       : NULL;
}

static long byte_offset(const struct btf_type *record, const struct btf_member *member)
{
	return (BTF_INFO_KFLAG(record->info) ? BTF_MEMBER_BIT_OFFSET(member->offset)
					     : member->offset) /
	       8;
}

/* The offset of a field, which may be inside a nameless member; or -1. */
static long find_field(const struct types *types, const struct btf_type *record, const char *field,
		       int nesting)
{
	size_t count = record && nesting < NESTING_LIMIT ? BTF_INFO_VLEN(record->info) : 0;
	const struct btf_member *member = count ? (const struct btf_member *)(record + 1) : NULL;

	for (size_t i = 0; i < count; i++)
		if (is_named(types, member[i].name_off, field))
			return byte_offset(record, &member[i]);
	for (size_t i = 0; i < count; i++) {
		long inner = member[i].name_off
				     ? -1
				     : find_field(types, find_record(types, member[i].type), field,
						  nesting + 1);

		if (inner >= 0)
			return byte_offset(record, &member[i]) + inner;
	}
	return -1;
}

static bool split(const struct btf_header *header, size_t size, struct types *types)
{
	if (size < sizeof(*header) || header->magic != BTF_MAGIC || !header->str_len ||
	    (header->hdr_len | header->type_off) % sizeof(__u32) ||
	    (uint64_t)header->hdr_len + header->type_off + header->type_len > size ||
	    (uint64_t)header->hdr_len + header->str_off + header->str_len > size)
		return false;
	types->start = (const char *)header + header->hdr_len + header->type_off;
	types->end = types->start + header->type_len;
	types->names = (const char *)header + header->hdr_len + header->str_off;
	types->names_size = header->str_len;
	return !types->names[types->names_size - 1];
}

static bool is_optional(const struct pms_btf_field *field)
{
	return *field->name == '?';
}

static bool is_function(const struct pms_btf_field *field)
{
	return !strcmp(field->name, "?()");
}

/* What @field asks of the type numbered @id, or -1. */
static long answer(const struct types *types, const struct btf_type *type, __u32 id,
		   const struct pms_btf_field *field)
{
	const char *name = field->name + is_optional(field);

	if (!is_named(types, type->name_off, field->structure))
		return -1;
	return *name && !is_function(field) ? find_field(types, type, name, 0) : (long)id;
}

int pms_btf_offsets_from(const void *btf, size_t size, const struct pms_btf_field *fields,
			 size_t count)
{
	const uint64_t all = (UINT64_C(1) << count) - 1;
	const struct btf_type *type = NULL;
	uint64_t found = 0, by_kind[KIND_COUNT] = { 0 }, by_initial[UCHAR_MAX + 1] = { 0 };
	struct types types;

	if (!split(btf, size, &types))
		return -ENODATA;
	for (size_t i = 0; i < count; i++) {
		by_initial[(unsigned char)*fields[i].structure] |= UINT64_C(1) << i;
		by_kind[is_function(&fields[i]) ? BTF_KIND_FUNC : BTF_KIND_STRUCT] |= UINT64_C(1)
										      << i;
	}
	for (__u32 id = 1; found != all && (type = next_type(&types, type)); id++) {
		uint64_t open = by_kind[KIND(type->info)] & ~found;

		/* Each type's size gives the next one's place, so the CPU cannot run ahead. */
		__builtin_prefetch((const char *)type + 2048);
		if (!open || type->name_off >= types.names_size)
			continue;
		open &= by_initial[(unsigned char)types.names[type->name_off]];
		for (; open; open &= open - 1) {
			int i = __builtin_ctzll(open);
			long offset = answer(&types, type, id, &fields[i]);

			if (offset < 0)
				continue;
			*fields[i].offset = offset;
			found |= UINT64_C(1) << i;
		}
	}
	for (size_t i = 0; i < count; i++)
		found |= (uint64_t)is_optional(&fields[i]) << i;
	return found == all ? 0 : -ENODATA;
}

int pms_btf_offsets(const struct pms_btf_field *fields, size_t count)
{
	int fd = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC), ret;
	void *mapped = MAP_FAILED;
	struct stat status;
	size_t size;
	char *copy;

	if (fd >= 0 && !fstat(fd, &status))
		mapped = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	pms_close(fd);
	if (mapped != MAP_FAILED) {
		ret = pms_btf_offsets_from(mapped, status.st_size, fields, count);
		munmap(mapped, status.st_size);
		return ret;
	}

	/* Before Linux 6.16 it can only be read. */
	ret = pms_read_file(AT_FDCWD, KERNEL_BTF, BTF_LIMIT, &copy, &size);
	if (ret < 0)
		return ret == -ENOENT ? -ENODATA : ret;
	ret = pms_btf_offsets_from(copy, size, fields, count);
	free(copy);
	return ret;
}
