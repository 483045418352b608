// SPDX-License-Identifier: MIT
/* Loading an embedded BPF object, sizing and mapping its maps, and running its programs. */
#include "sources/bpf/loader.h"

#include <sys/mman.h>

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

static int load(struct pms_bpf *bpf, const struct pms_bpf_spec *spec)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmustat");
	int ret = spec->field_count ? pms_btf_offsets(spec->fields, spec->field_count) : 0;

	if (ret < 0)
		return ret;
	bpf->object =
		bpf->lib.bpf_object__open_mem(spec->image->bytes, spec->image->size, &options);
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
	ret = load(bpf, spec);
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

int pms_bpf_attach_to_calls(const struct pms_bpf *bpf, const char *program)
{
	/* From Linux 6.5, then on x86, then on Arm. */
	static const char *const names[] = { "csd_function_entry", "call_function_single_entry",
					     "ipi_entry" };
	int fd = -ENOENT;

	for (size_t i = 0; fd == -ENOENT && i < PMS_COUNT(names); i++)
		fd = pms_bpf_attach(bpf, program, names[i]);
	return fd;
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
