// SPDX-License-Identifier: MIT
// Loading the BPF program through libbpf, and driving it.
#include "sources/cgroup/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/lazy.h"
#include "base/memory.h"
#include "sources/cgroup/layout.h"

/* Room for about 9,000 births and deaths between two services. */
#define NEWS_BYTES (512 << 10)

/* clang-format off */
#define LIBBPF_CALLS(X) \
	X(bpf_link__destroy) X(bpf_map__fd) X(bpf_map__set_initial_value) \
	X(bpf_map__set_max_entries) X(bpf_map__set_value_size) X(bpf_map_delete_elem) \
	X(bpf_map_lookup_and_delete_elem) X(bpf_map_update_elem) X(bpf_object__close) \
	X(bpf_object__find_map_by_name) X(bpf_object__find_program_by_name) X(bpf_object__load) \
	X(bpf_object__open_mem) X(bpf_prog_test_run_opts) X(bpf_program__attach_raw_tracepoint) \
	X(bpf_program__fd) X(libbpf_set_print) X(ring_buffer__consume) \
	X(ring_buffer__free) X(ring_buffer__new)
/* clang-format on */

/* The first four are mapped. */
enum map {
	SHARED,
	CPUS,
	TALLIES,
	ROWS,
	COUNTERS,
	HOLDERS,
	SPARE_ROWS,
	NEWS,
	MAPS
};

static const char *const map_names[MAPS] = {
	".bss",		"pms_cpus",    "pms_tallies",	 "pms_rows",
	"pms_counters", "pms_holders", "pms_spare_rows", "pms_news",
};

static const struct {
	const char *tracepoint, *program;
} hooks[] = {
	{ "cgroup_mkdir", "pms_birth" },  { "cgroup_rmdir", "pms_death" },
	{ "sched_switch", "pms_charge" }, { "cgroup_attach_task", "pms_charge" },
	{ "cpuhp_enter", "pms_unplug" },
};

struct program {
	struct pms_bpf bpf; /* first */
	struct {
		LIBBPF_CALLS(PMS_LAZY_FIELD)
	} lib;
	struct bpf_object *object;
	struct bpf_link *link[PMS_COUNT(hooks)];
	struct bpf_link *resume;
	struct ring_buffer *ring;
	pms_bpf_listener *listen;
	void *context;
	int flush_fd;
	struct {
		uint64_t entries, value_bytes; /* 0 where the program has it right */
		int fd;
		void *mapped;
	} map[MAPS];
};

static struct program *program_of(struct pms_bpf *bpf)
{
	return (struct program *)bpf;
}

static size_t row_words(const struct pms_bpf *bpf)
{
	return (size_t)bpf->shape.lanes * bpf->shape.width;
}

static uint64_t *bank_rows(const struct pms_bpf *bpf, unsigned int bank)
{
	return bpf->rows + (size_t)bank * bpf->shape.rows * row_words(bpf);
}

static struct bpf_map *find_map(struct program *program, const char *name)
{
	return program->lib.bpf_object__find_map_by_name(program->object, name);
}

static struct bpf_program *find_program(struct program *program, const char *name)
{
	return program->lib.bpf_object__find_program_by_name(program->object, name);
}

static int size_maps(struct program *program)
{
	const struct pms_bpf_shape *shape = &program->bpf.shape;
	uint64_t cpus = program->bpf.cpu_count;
	int ret;

	program->map[SHARED].entries = 1;
	program->map[SHARED].value_bytes = sizeof(struct pms_bpf_shared);
	program->map[CPUS].entries = cpus;
	program->map[CPUS].value_bytes = sizeof(struct pms_bpf_cpu);
	program->map[TALLIES].entries = cpus * PMS_BPF_CPU_TALLIES;
	program->map[TALLIES].value_bytes = PMS_BPF_TALLY_WORDS(shape->width) * sizeof(uint64_t);
	program->map[ROWS].entries = UINT64_C(2) * shape->rows * shape->lanes;
	program->map[ROWS].value_bytes = shape->width * sizeof(uint64_t);
	program->map[COUNTERS].entries = cpus * shape->width;
	program->map[HOLDERS].entries = shape->rows;
	program->map[SPARE_ROWS].entries = shape->rows;
	program->map[NEWS].entries = NEWS_BYTES;
	if (program->map[ROWS].entries * program->map[ROWS].value_bytes > INT32_MAX)
		return -E2BIG;

	ret = program->lib.bpf_map__set_initial_value(find_map(program, ".rodata"), shape,
						      sizeof(*shape));
	for (enum map i = CPUS; i < MAPS && !ret; i++) {
		struct bpf_map *map = find_map(program, map_names[i]);

		ret = program->lib.bpf_map__set_max_entries(map, program->map[i].entries);
		if (!ret && program->map[i].value_bytes)
			ret = program->lib.bpf_map__set_value_size(map,
								   program->map[i].value_bytes);
	}
	return ret;
}

static size_t mapped_bytes(const struct program *program, enum map map)
{
	return program->map[map].entries * program->map[map].value_bytes;
}

static int map_memory(struct program *program)
{
	for (enum map i = 0; i < MAPS; i++)
		program->map[i].fd = program->lib.bpf_map__fd(find_map(program, map_names[i]));
	for (enum map i = 0; i <= ROWS; i++) {
		void *memory = mmap(NULL, mapped_bytes(program, i), PROT_READ | PROT_WRITE,
				    MAP_SHARED, program->map[i].fd, 0);

		if (memory == MAP_FAILED)
			return pms_errno();
		program->map[i].mapped = memory;
	}
	program->bpf.shared = program->map[SHARED].mapped;
	program->bpf.cpus = program->map[CPUS].mapped;
	program->bpf.tallies = program->map[TALLIES].mapped;
	program->bpf.rows = program->map[ROWS].mapped;
	for (unsigned int cpu = 0; cpu < program->bpf.cpu_count; cpu++)
		program->bpf.cpus[cpu].row = PMS_BPF_NO_ROW;
	return 0;
}

/* From the highest down, so that the lowest are used first and the rest are never touched. */
static int stock_rows(struct program *program)
{
	int fd = program->lib.bpf_program__fd(find_program(program, "pms_stock")), ret = 0;

	for (int64_t end = program->bpf.shape.rows; end > 0 && !ret; end -= PMS_BPF_STOCK_BATCH) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &end, .ctx_size_in = sizeof(end));

		ret = program->lib.bpf_prog_test_run_opts(fd, &run);
	}
	return ret;
}

static int load(struct program *program)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmustat");
	int ret = pms_kernel_layout(&program->bpf.shape.at);

	if (ret < 0)
		return ret;
	program->object =
		program->lib.bpf_object__open_mem(pms_bpf_object, pms_bpf_object_size, &options);
	ret = program->object ? size_maps(program) : pms_errno();
	if (!ret)
		ret = program->lib.bpf_object__load(program->object);
	if (!ret)
		ret = map_memory(program);
	if (ret < 0)
		return ret;
	program->flush_fd = program->lib.bpf_program__fd(find_program(program, "pms_charge"));
	return stock_rows(program);
}

static int explain(int code, pmustat_error *error)
{
	if (code == -EPERM) {
		pms_error_set(error, code, false, "BPF is not permitted");
		pms_remedy(error, "run as root, or with CAP_BPF and CAP_PERFMON");
	} else if (code == -E2BIG || code == -ENOMEM) {
		pms_error_set(error, code, false, "the BPF rows take too much memory");
		pms_remedy(error, "lower --max-cgroups");
	} else if (code == -ENODATA) {
		pms_error_set(error, code, false, "the kernel does not describe its types to BPF");
		pms_remedy(error, "use a kernel built with CONFIG_DEBUG_INFO_BTF");
	} else {
		pms_error_set(error, code, true, "the kernel refuses the BPF program");
		pms_remedy(error, "use Linux 5.11 or later, with BPF tracing and no lockdown");
	}
	return code;
}

int pms_bpf_load(const struct pms_bpf_shape *shape, unsigned int cpu_count, struct pms_bpf **bpf,
		 pmustat_error *error)
{
	struct program *program = calloc(1, sizeof(*program));
	libbpf_print_fn_t printer;
	int ret;

	if (!program)
		return pms_no_memory(error);
	ret = pms_lazy_load("libbpf.so.1", "libbpf1", LIBBPF_CALLS(PMS_LAZY_NAME), &program->lib,
			    error);
	if (ret < 0) {
		free(program);
		return ret;
	}
	program->bpf.shape = *shape;
	program->bpf.cpu_count = cpu_count;
	printer = program->lib.libbpf_set_print(NULL);
	ret = load(program);
	program->lib.libbpf_set_print(printer);
	if (ret < 0) {
		pms_bpf_unload(&program->bpf);
		return explain(ret, error);
	}
	*bpf = &program->bpf;
	return 0;
}

void pms_bpf_unload(struct pms_bpf *bpf)
{
	struct program *program = program_of(bpf);

	if (!program)
		return;
	for (size_t i = 0; i < PMS_COUNT(hooks); i++)
		program->lib.bpf_link__destroy(program->link[i]);
	pms_bpf_watch_resumes(bpf, false);
	program->lib.ring_buffer__free(program->ring);
	for (enum map i = 0; i < MAPS; i++)
		if (program->map[i].mapped)
			munmap(program->map[i].mapped, mapped_bytes(program, i));
	program->lib.bpf_object__close(program->object);
	free(program);
}

static int pass_on(void *context, void *news, size_t size)
{
	struct program *program = context;

	(void)size;
	return program->listen(program->context, news);
}

static int attach(struct program *program)
{
	program->ring =
		program->lib.ring_buffer__new(program->map[NEWS].fd, pass_on, program, NULL);
	if (!program->ring)
		return pms_errno();
	for (size_t i = 0; i < PMS_COUNT(hooks); i++) {
		program->link[i] = program->lib.bpf_program__attach_raw_tracepoint(
			find_program(program, hooks[i].program), hooks[i].tracepoint);
		if (!program->link[i])
			return pms_errno();
	}
	return program->map[NEWS].fd;
}

int pms_bpf_attach(struct pms_bpf *bpf, pms_bpf_listener *listen, void *context,
		   pmustat_error *error)
{
	struct program *program = program_of(bpf);
	libbpf_print_fn_t printer = program->lib.libbpf_set_print(NULL);
	int ret;

	program->listen = listen;
	program->context = context;
	ret = attach(program);
	program->lib.libbpf_set_print(printer);
	return ret < 0 ? explain(ret, error) : ret;
}

void pms_bpf_watch_resumes(struct pms_bpf *bpf, bool wanted)
{
	struct program *program = program_of(bpf);
	libbpf_print_fn_t printer;

	if (wanted == !!program->resume)
		return;
	program->lib.bpf_link__destroy(program->resume);
	printer = program->lib.libbpf_set_print(NULL);
	program->resume = !wanted ? NULL
				  : program->lib.bpf_program__attach_raw_tracepoint(
					    find_program(program, "pms_resume"), "sched_exit_tp");
	program->lib.libbpf_set_print(printer);
}

int pms_bpf_listen(struct pms_bpf *bpf)
{
	int ret = program_of(bpf)->lib.ring_buffer__consume(program_of(bpf)->ring);

	return ret < 0 ? ret : 0;
}

int pms_bpf_set_counter(struct pms_bpf *bpf, int cpu, unsigned int word, int fd)
{
	struct program *program = program_of(bpf);
	uint32_t key = cpu * bpf->shape.width + word;

	if (fd >= 0)
		return program->lib.bpf_map_update_elem(program->map[COUNTERS].fd, &key, &fd,
							BPF_ANY);
	program->lib.bpf_map_delete_elem(program->map[COUNTERS].fd, &key);
	return 0;
}

int pms_bpf_flush(struct pms_bpf *bpf, int cpu, unsigned int bank, bool counting)
{
	struct program *program = program_of(bpf);
	union pms_bpf_cause flush = { .flush = { PMS_BPF_FLUSH, bank, counting } };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &flush, .ctx_size_in = sizeof(flush),
		    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);
	int ret;

	do
		ret = program->lib.bpf_prog_test_run_opts(program->flush_fd, &run);
	while (!ret && run.retval == PMS_BPF_AGAIN);

	/* Nothing runs there, so its state can be set from here. */
	if (ret == -ENXIO) {
		bpf->cpus[cpu].row = PMS_BPF_NO_ROW;
		bpf->cpus[cpu].bank = bank;
		bpf->cpus[cpu].counting = counting;
	}
	return ret;
}

uint64_t *pms_bpf_gather(struct pms_bpf *bpf, unsigned int bank)
{
	const size_t width = bpf->shape.width, stride = PMS_BPF_TALLY_WORDS(width);
	uint64_t *rows = bank_rows(bpf, bank);

	for (size_t cpu = 0; cpu < bpf->cpu_count; cpu++) {
		uint64_t *next =
			bpf->tallies +
			(cpu * PMS_BPF_CPU_TALLIES + (size_t)bank * PMS_BPF_TALLIES) * stride;
		uint64_t *lane = rows + bpf->cpus[cpu].lane * width;

		for (int i = 0; i < PMS_BPF_TALLIES; i++, next += stride) {
			struct pms_bpf_tally *tally = (struct pms_bpf_tally *)next;
			uint64_t *row = lane + tally->row * row_words(bpf);

			for (size_t word = 0; word < width; word++) {
				row[word] += tally->word[word];
				tally->word[word] = 0;
			}
		}
	}
	return rows;
}

void pms_bpf_carry(struct pms_bpf *bpf, unsigned int bank, uint32_t row)
{
	uint64_t *from = bank_rows(bpf, bank) + row * row_words(bpf);
	uint64_t *to = bank_rows(bpf, !bank) + row * row_words(bpf);

	for (size_t i = 0; i < row_words(bpf); i++) {
		if (from[i])
			__atomic_fetch_add(to + i, from[i], __ATOMIC_RELAXED);
		from[i] = 0;
	}
}

static void forget_answers(struct pms_bpf *bpf)
{
	__atomic_fetch_add(&bpf->shared->generation, 1, __ATOMIC_SEQ_CST);
}

static int hold(struct pms_bpf *bpf, uint64_t id, uint32_t levels, uint32_t row, uint64_t how)
{
	struct program *program = program_of(bpf);
	struct pms_bpf_holder holder = { row, levels };

	return program->lib.bpf_map_update_elem(program->map[HOLDERS].fd, &id, &holder, how);
}

int pms_bpf_grant(struct pms_bpf *bpf, uint64_t id, uint32_t levels, uint32_t *row)
{
	struct program *program = program_of(bpf);
	int ret =
		program->lib.bpf_map_lookup_and_delete_elem(program->map[SPARE_ROWS].fd, NULL, row);

	if (ret < 0)
		return ret == -ENOENT ? -ENOSPC : ret;
	ret = hold(bpf, id, levels, *row, BPF_NOEXIST);
	if (ret < 0)
		pms_bpf_spare(bpf, *row);
	else
		forget_answers(bpf);
	return ret;
}

int pms_bpf_set_levels(struct pms_bpf *bpf, uint64_t id, uint32_t levels, uint32_t row)
{
	return hold(bpf, id, levels, row, BPF_ANY);
}

void pms_bpf_revoke(struct pms_bpf *bpf, uint64_t id)
{
	struct program *program = program_of(bpf);

	program->lib.bpf_map_delete_elem(program->map[HOLDERS].fd, &id);
	forget_answers(bpf);
}

int pms_bpf_spare(struct pms_bpf *bpf, uint32_t row)
{
	struct program *program = program_of(bpf);

	return program->lib.bpf_map_update_elem(program->map[SPARE_ROWS].fd, NULL, &row, BPF_ANY);
}
