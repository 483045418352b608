// SPDX-License-Identifier: MIT
/* Loading an embedded BPF object, sizing and mapping its maps, and running its programs. */
#include "sources/bpf/loader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sources/bpf/cast.h"

#include "base/files.h"
#include "base/memory.h"

static struct bpf_map *find_map(const struct pms_bpf *bpf, const char *name)
{
	return bpf->lib.bpf_object__find_map_by_name(bpf->object, name);
}

static struct bpf_program *find_program(const struct pms_bpf *bpf, const char *name)
{
	return bpf->lib.bpf_object__find_program_by_name(bpf->object, name);
}

static uint64_t map_bytes(const struct pms_bpf_map *map)
{
	return map->entries * map->value_bytes;
}

static int set_size(const struct pms_bpf *bpf, const struct pms_bpf_map *map)
{
	struct bpf_map *found = find_map(bpf, map->name);
	int ret;

	if (map_bytes(map) > INT32_MAX)
		return -E2BIG;
	/* The compiler has sized the sections of global variables. */
	if (*map->name == '.')
		return 0;
	ret = bpf->lib.bpf_map__set_max_entries(found, map->entries);
	return ret || !map->value_bytes ? ret
					: bpf->lib.bpf_map__set_value_size(found, map->value_bytes);
}

static int open_map(const struct pms_bpf *bpf, struct pms_bpf_map *map)
{
	void *memory;

	map->fd = bpf->lib.bpf_map__fd(find_map(bpf, map->name));
	if (!map->mapped)
		return 0;
	memory = mmap(NULL, map_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED, map->fd, 0);
	if (memory == MAP_FAILED)
		return pms_errno();
	map->memory = memory;
	return 0;
}

/* Any structure that begins with a 64-bit number serves as the type of a word. */
static int find_types(const struct pms_bpf_spec *spec, uint32_t *cast_id)
{
	struct pms_btf_field fields[PMS_BTF_FIELD_LIMIT];
	size_t count = spec->field_count;

	if (!count)
		return 0;
	memcpy(fields, spec->fields, count * sizeof(*fields));
	if (spec->word_type) {
		fields[count++] = (struct pms_btf_field){ "timespec64", "?", spec->word_type };
		fields[count++] = (struct pms_btf_field){ "bpf_rdonly_cast", "?()", cast_id };
	}
	return pms_btf_offsets(fields, count);
}

/* A copy of the image in which PMS_BPF_CAST is the kernel's function @cast_id. */
static void *link_casts(const struct pms_bpf_image *image, uint32_t cast_id)
{
	const struct bpf_insn made_up = { .code = BPF_JMP | BPF_CALL, .imm = PMS_BPF_CAST };
	struct bpf_insn *word = malloc(image->size);

	if (word)
		memcpy(word, image->bytes, image->size);
	for (size_t i = 0; word && i < image->size / sizeof(*word); i++) {
		if (memcmp(&word[i], &made_up, sizeof(made_up)) != 0)
			continue;
		word[i].src_reg = BPF_PSEUDO_KFUNC_CALL;
		word[i].imm = (int32_t)cast_id;
	}
	return word;
}

static int load(struct pms_bpf *bpf, const struct pms_bpf_spec *spec, const void *image)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmustat");
	int ret;

	bpf->object = bpf->lib.bpf_object__open_mem(image, spec->image->size, &options);
	if (!bpf->object)
		return pms_errno();
	ret = bpf->lib.bpf_map__set_initial_value(find_map(bpf, ".rodata"), spec->constants,
						  spec->constants_size);
	for (size_t i = 0; !ret && i < spec->map_count; i++)
		ret = set_size(bpf, &spec->maps[i]);
	for (const char *const *name = spec->unused; !ret && name && *name; name++)
		ret = bpf->lib.bpf_program__set_autoload(find_program(bpf, *name), false);
	if (!ret)
		ret = bpf->lib.bpf_object__load(bpf->object);
	for (size_t i = 0; !ret && i < spec->map_count; i++)
		ret = open_map(bpf, &spec->maps[i]);
	return ret;
}

/* A kernel that has the function may still refuse calls to it, as one with no JIT does. */
static int load_fastest(struct pms_bpf *bpf, const struct pms_bpf_spec *spec)
{
	uint32_t cast_id = 0;
	int ret = find_types(spec, &cast_id);

	if (!ret && cast_id) {
		void *image = link_casts(spec->image, cast_id);

		ret = image ? load(bpf, spec, image) : -ENOMEM;
		free(image);
		if (!ret || ret == -EPERM || ret == -E2BIG || ret == -ENOMEM)
			return ret;
		bpf->lib.bpf_object__close(bpf->object);
		ret = 0;
	}
	if (spec->word_type)
		*spec->word_type = 0;
	return ret ?: load(bpf, spec, spec->image->bytes);
}

int pms_bpf_fail(int code, pmustat_error *error)
{
	if (code == -EPERM) {
		pms_error_set(error, code, false, "BPF is not permitted");
		pms_remedy(error, "run as root, or with CAP_BPF and CAP_PERFMON");
	} else if (code == -E2BIG || code == -ENOMEM) {
		pms_error_set(error, code, false, "the BPF rows take too much memory");
	} else if (code == -ENODATA) {
		pms_error_set(error, code, false, "the kernel does not describe its types to BPF");
		pms_remedy(error, "use a kernel built with CONFIG_DEBUG_INFO_BTF");
	} else {
		pms_error_set(error, code, true, "the kernel refuses the BPF program");
		pms_remedy(error, "use Linux 5.11 or later, with BPF tracing and no lockdown");
	}
	return code;
}

int pms_bpf_load(struct pms_bpf *bpf, const struct pms_bpf_spec *spec, pmustat_error *error)
{
	libbpf_print_fn_t printer;
	int ret;

	*bpf = (struct pms_bpf){ .maps = spec->maps, .map_count = spec->map_count };
	ret = pms_lazy_load("libbpf.so.1", "libbpf1", PMS_LIBBPF_CALLS(PMS_LAZY_NAME), &bpf->lib,
			    error);
	if (ret < 0)
		return ret;
	printer = bpf->lib.libbpf_set_print(NULL);
	ret = load_fastest(bpf, spec);
	bpf->lib.libbpf_set_print(printer);
	if (!ret)
		return 0;
	pms_bpf_unload(bpf);
	pms_bpf_fail(ret, error);
	if (ret == -E2BIG || ret == -ENOMEM)
		pms_remedy(error, "%s", spec->smaller);
	return ret;
}

void pms_bpf_unload(struct pms_bpf *bpf)
{
	if (!bpf->object)
		return;
	pms_bpf_unhook(bpf);
	bpf->lib.ring_buffer__free(bpf->ring);
	for (struct pms_bpf_map *map = bpf->maps; map < bpf->maps + bpf->map_count; map++) {
		if (map->memory)
			munmap(map->memory, map_bytes(map));
		map->memory = NULL;
	}
	bpf->lib.bpf_object__close(bpf->object);
	*bpf = (struct pms_bpf){ 0 };
}

int pms_bpf_program(const struct pms_bpf *bpf, const char *name)
{
	return bpf->lib.bpf_program__fd(find_program(bpf, name));
}

int pms_bpf_attach(const struct pms_bpf *bpf, const char *program, const char *tracepoint)
{
	return bpf->lib.bpf_raw_tracepoint_open(tracepoint, pms_bpf_program(bpf, program));
}

int pms_bpf_hook(struct pms_bpf *bpf, const char *program, const char *tracepoint)
{
	int fd = bpf->hook_count < PMS_COUNT(bpf->hook) ? pms_bpf_attach(bpf, program, tracepoint)
							: -E2BIG;

	if (fd >= 0)
		bpf->hook[bpf->hook_count++] = fd;
	return fd < 0 ? fd : 0;
}

int pms_bpf_hook_calls(struct pms_bpf *bpf, const char *program)
{
	/* From Linux 6.5, then on x86, then on Arm. */
	static const char *const names[] = { "csd_function_entry", "call_function_single_entry",
					     "ipi_entry" };
	int ret = -ENOENT;

	for (size_t i = 0; ret == -ENOENT && i < PMS_COUNT(names); i++)
		ret = pms_bpf_hook(bpf, program, names[i]);
	return ret;
}

/* Last first: removing the earlier of two hooks on a tracepoint waits for RCU. */
void pms_bpf_unhook(struct pms_bpf *bpf)
{
	while (bpf->hook_count)
		pms_close(bpf->hook[--bpf->hook_count]);
}

int pms_bpf_put(const struct pms_bpf *bpf, size_t map, uint32_t key, int value)
{
	return bpf->lib.bpf_map_update_elem(bpf->maps[map].fd, &key, &value, BPF_ANY);
}

int pms_bpf_run(const struct pms_bpf *bpf, int program_fd, int cpu, const void *arguments,
		size_t size)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = size,
		    .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU, .cpu = cpu < 0 ? 0 : cpu);
	int ret = bpf->lib.bpf_prog_test_run_opts(program_fd, &run);

	return ret < 0 ? ret : (int)run.retval;
}

int pms_bpf_open_ring(struct pms_bpf *bpf, const struct pms_bpf_map *map,
		      ring_buffer_sample_fn on_record, void *context)
{
	libbpf_print_fn_t printer = bpf->lib.libbpf_set_print(NULL);
	int ret;

	bpf->ring = bpf->lib.ring_buffer__new(map->fd, on_record, context, NULL);
	ret = bpf->ring ? 0 : pms_errno();
	bpf->lib.libbpf_set_print(printer);
	return ret;
}

int pms_bpf_consume(const struct pms_bpf *bpf)
{
	int ret = bpf->lib.ring_buffer__consume(bpf->ring);

	return ret < 0 ? ret : 0;
}
