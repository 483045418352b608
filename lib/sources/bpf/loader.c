// SPDX-License-Identifier: MIT
/* Loading an embedded BPF object, and sizing and mapping its maps. */
#include "sources/bpf/loader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sources/bpf/cast.h"

#include "base/files.h"
#include "base/thread.h"
#include "sources/group.h"

/* More descriptors than loading and hooking open at once. */
#define SPARE_FDS 48

/* What is passed to a second thread. */
struct loading {
	struct pms_bpf *bpf;
	const struct pms_bpf_spec *spec;
	uint32_t cast_id;
	struct bpf_object *twin; /* the same image, of which only the slow program is loaded */
};

static struct bpf_map *find_map(const struct pms_bpf *bpf, const struct bpf_object *object,
				const char *name)
{
	return bpf->lib.bpf_object__find_map_by_name(object, name);
}

/* Returns its descriptor. */
static int find_program(const struct pms_bpf *bpf, const struct bpf_object *object,
			const char *name)
{
	return bpf->lib.bpf_program__fd(bpf->lib.bpf_object__find_program_by_name(object, name));
}

static uint64_t map_bytes(const struct pms_bpf_map *map)
{
	return map->entries * map->value_bytes;
}

static int set_size(const struct pms_bpf *bpf, const struct pms_bpf_map *map)
{
	int ret;

	if (map_bytes(map) > INT32_MAX)
		return -E2BIG;
	/* The compiler has sized the sections of global variables. */
	if (*map->name == '.')
		return 0;
	ret = bpf->lib.bpf_map__set_max_entries(map->handle, map->entries);
	return ret || !map->value_bytes
		       ? ret
		       : bpf->lib.bpf_map__set_value_size(map->handle, map->value_bytes);
}

static int open_map(const struct pms_bpf *bpf, struct pms_bpf_map *map)
{
	void *memory;

	map->fd = bpf->lib.bpf_map__fd(map->handle);
	if (!map->mapped)
		return 0;
	memory = mmap(NULL, map_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED, map->fd, 0);
	if (memory == MAP_FAILED)
		return pms_errno();
	map->memory = memory;
	return 0;
}

/* Any structure that begins with a 64-bit number serves as the type of a word. */
static int find_types(void *context)
{
	struct loading *loading = context;
	const struct pms_bpf_spec *spec = loading->spec;
	struct pms_btf_field fields[PMS_BTF_FIELD_LIMIT];
	size_t count = spec->field_count;

	if (!count)
		return 0;
	memcpy(fields, spec->fields, count * sizeof(*fields));
	if (spec->word_type) {
		fields[count++] = (struct pms_btf_field){ "timespec64", "?", spec->word_type };
		fields[count++] =
			(struct pms_btf_field){ "bpf_rdonly_cast", "?()", &loading->cast_id };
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

static bool is_unused(const struct pms_bpf_spec *spec, const char *program)
{
	for (const char *const *name = spec->unused; name && *name; name++)
		if (!strcmp(*name, program))
			return true;
	return false;
}

/* Open @image, to load either its slow program or the others. */
static int open_object(const struct loading *loading, const void *image, bool slow,
		       struct bpf_object **object)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmustat");
	const struct pms_bpf_spec *spec = loading->spec;
	const struct pms_bpf *bpf = loading->bpf;
	struct bpf_program *program = NULL;

	*object = bpf->lib.bpf_object__open_mem(image, spec->image->size, &options);
	if (!*object)
		return pms_errno();
	while ((program = bpf->lib.bpf_object__next_program(*object, program))) {
		const char *name = bpf->lib.bpf_program__name(program);
		bool is_slow = spec->slow && !strcmp(name, spec->slow);

		bpf->lib.bpf_program__set_autoload(program,
						   is_slow == slow && !is_unused(spec, name));
	}
	return bpf->lib.bpf_map__set_initial_value(find_map(bpf, *object, ".rodata"),
						   spec->constants, spec->constants_size);
}

/* Make a map before either object is loaded, and give it to both. */
static int share_map(const struct loading *loading, const struct pms_bpf_map *shared)
{
	const struct pms_bpf *bpf = loading->bpf;
	struct bpf_map *map = shared->handle;
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = bpf->lib.bpf_map__map_flags(map));
	int fd = bpf->lib.bpf_map_create(bpf->lib.bpf_map__type(map), bpf->lib.bpf_map__name(map),
					 bpf->lib.bpf_map__key_size(map),
					 bpf->lib.bpf_map__value_size(map),
					 bpf->lib.bpf_map__max_entries(map), &options);
	int ret = fd < 0 ? fd : bpf->lib.bpf_map__reuse_fd(map, fd);

	if (!ret)
		ret = bpf->lib.bpf_map__reuse_fd(find_map(bpf, loading->twin, shared->name), fd);
	pms_close(fd);
	return ret;
}

static int load_twin(void *context)
{
	const struct loading *loading = context;
	struct pms_bpf *bpf = loading->bpf;
	int ret = bpf->lib.bpf_object__load(loading->twin);

	if (ret < 0)
		return ret;
	bpf->slow_fd = fcntl(find_program(bpf, loading->twin, bpf->slow), F_DUPFD_CLOEXEC, 0);
	return bpf->slow_fd < 0 ? pms_errno() : 0;
}

static int load_object(const struct loading *loading)
{
	const struct pms_bpf_spec *spec = loading->spec;
	struct pms_bpf *bpf = loading->bpf;
	int ret = bpf->lib.bpf_object__load(bpf->object);

	for (size_t i = 0; !ret && i < spec->map_count; i++)
		ret = open_map(bpf, &spec->maps[i]);
	if (!ret && spec->meanwhile)
		spec->meanwhile(spec->context);
	return ret;
}

/* libbpf loads an object's programs one after another, so each thread takes an object. */
static int load_in_two_threads(struct loading *loading, const void *image)
{
	struct pms_thread thread = { .work = load_twin, .context = loading };
	const struct pms_bpf *bpf = loading->bpf;
	int ret = open_object(loading, image, true, &loading->twin);

	for (size_t i = 0; !ret && i < bpf->map_count; i++)
		ret = share_map(loading, &bpf->maps[i]);
	if (!ret) {
		int last_fd = bpf->lib.bpf_map__fd(bpf->maps[bpf->map_count - 1].handle), slow_ret;

		/* A table of descriptors that grows while there are two threads waits for RCU. */
		pms_close(fcntl(last_fd, F_DUPFD_CLOEXEC, last_fd + SPARE_FDS));
		pms_thread_start(&thread);
		ret = load_object(loading);
		slow_ret = pms_thread_join(&thread);
		ret = ret ?: slow_ret;
	}
	bpf->lib.bpf_object__close(loading->twin);
	return ret;
}

static void close_object(struct pms_bpf *bpf)
{
	pms_bpf_unhook(bpf);
	pms_bpf_close_ring(bpf);
	for (struct pms_bpf_map *map = bpf->maps; map < bpf->maps + bpf->map_count; map++) {
		if (map->memory)
			munmap(map->memory, map_bytes(map));
		map->memory = NULL;
	}
	pms_group_close(&bpf->slow_fd, 1);
	bpf->lib.bpf_object__close(bpf->object);
	bpf->object = NULL;
}

static int load(struct loading *loading, const void *image)
{
	struct pms_bpf *bpf = loading->bpf;
	int ret = open_object(loading, image, false, &bpf->object);

	for (size_t i = 0; !ret && i < bpf->map_count; i++) {
		bpf->maps[i].handle = find_map(bpf, bpf->object, bpf->maps[i].name);
		ret = set_size(bpf, &bpf->maps[i]);
	}
	if (!ret)
		ret = bpf->slow ? load_in_two_threads(loading, image) : load_object(loading);
	if (ret < 0)
		close_object(bpf);
	return ret;
}

/* A kernel that has the function may still refuse calls to it, as one with no JIT does. */
static int load_fastest(struct loading *loading)
{
	const struct pms_bpf_spec *spec = loading->spec;

	if (loading->cast_id) {
		void *image = link_casts(spec->image, loading->cast_id);
		int ret = image ? load(loading, image) : -ENOMEM;

		free(image);
		if (!ret || ret == -EPERM || ret == -E2BIG || ret == -ENOMEM)
			return ret;
	}
	if (spec->word_type)
		*spec->word_type = 0;
	return load(loading, spec->image->bytes);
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
	struct loading loading = { .bpf = bpf, .spec = spec };
	struct pms_thread search = { .work = find_types, .context = &loading };
	int no_library, ret;

	*bpf = (struct pms_bpf){
		.maps = spec->maps, .map_count = spec->map_count, .slow = spec->slow, .slow_fd = -1
	};
	if (spec->field_count)
		pms_thread_start(&search);
	no_library = pms_lazy_load("libbpf.so.1", "libbpf1", PMS_LIBBPF_CALLS(PMS_LAZY_NAME),
				   &bpf->lib, error);
	ret = pms_thread_join(&search);
	if (no_library)
		return no_library;
	if (!ret) {
		libbpf_print_fn_t printer = bpf->lib.libbpf_set_print(NULL);

		ret = load_fastest(&loading);
		bpf->lib.libbpf_set_print(printer);
	}
	if (!ret)
		return 0;
	pms_bpf_fail(ret, error);
	if (ret == -E2BIG || ret == -ENOMEM)
		pms_remedy(error, "%s", spec->smaller);
	return ret;
}

void pms_bpf_unload(struct pms_bpf *bpf)
{
	if (bpf->object)
		close_object(bpf);
}

void pms_bpf_move(struct pms_bpf *to, struct pms_bpf_map *maps, struct pms_bpf *from)
{
	*to = *from;
	to->maps = memcpy(maps, from->maps, from->map_count * sizeof(*maps));
	*from = (struct pms_bpf){ 0 };
}

int pms_bpf_program(const struct pms_bpf *bpf, const char *name)
{
	return bpf->slow && !strcmp(name, bpf->slow) ? bpf->slow_fd
						     : find_program(bpf, bpf->object, name);
}
