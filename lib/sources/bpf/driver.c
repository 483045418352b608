// SPDX-License-Identifier: MIT
/* Driving a loaded BPF object: hooking and running its programs, and reading its ring buffer. */
#include "sources/bpf/loader.h"

#include "base/memory.h"
#include "sources/group.h"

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
	pms_group_close(bpf->hook, bpf->hook_count);
	bpf->hook_count = 0;
}

int pms_bpf_put(const struct pms_bpf *bpf, size_t map, uint32_t key, int value)
{
	return bpf->lib.bpf_map_update_elem(bpf->maps[map].fd, &key, &value, BPF_ANY);
}

void pms_bpf_delete(const struct pms_bpf *bpf, size_t map, uint32_t key)
{
	bpf->lib.bpf_map_delete_elem(bpf->maps[map].fd, &key);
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

void pms_bpf_close_ring(struct pms_bpf *bpf)
{
	bpf->lib.ring_buffer__free(bpf->ring);
	bpf->ring = NULL;
}
