/* SPDX-License-Identifier: MIT */
/* Loading an embedded BPF object through libbpf, which is itself loaded on first use. */
#ifndef LIB_SOURCES_BPF_LOADER_H
#define LIB_SOURCES_BPF_LOADER_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/lazy.h"
#include "sources/bpf/btf.h"

/* clang-format off */
#define PMS_LIBBPF_CALLS(X) \
	X(bpf_link_create) X(bpf_map__fd) X(bpf_map__key_size) X(bpf_map__map_flags) \
	X(bpf_map__max_entries) X(bpf_map__name) X(bpf_map__reuse_fd) \
	X(bpf_map__set_initial_value) X(bpf_map__set_max_entries) X(bpf_map__set_value_size) \
	X(bpf_map__type) X(bpf_map__value_size) X(bpf_map_create) X(bpf_map_delete_elem) \
	X(bpf_map_lookup_and_delete_elem) X(bpf_map_lookup_batch) X(bpf_map_update_batch) \
	X(bpf_map_lookup_elem) \
	X(bpf_map_update_elem) X(bpf_object__close) X(bpf_object__find_map_by_name) \
	X(bpf_object__find_program_by_name) X(bpf_object__load) X(bpf_object__next_program) \
	X(bpf_object__open_mem) X(bpf_prog_test_run_opts) X(bpf_program__fd) \
	X(bpf_program__name) X(bpf_program__set_autoload) X(bpf_raw_tracepoint_open) \
	X(libbpf_set_print) X(ring_buffer__consume) X(ring_buffer__free) X(ring_buffer__new)
/* clang-format on */

/* A compiled object. The build makes one, pms_NAME_image, from each NAME.bpf.c. */
struct pms_bpf_image {
	const unsigned char *bytes;
	size_t size;
};

struct pms_bpf_map {
	const char *name;	       /* ".bss" is the global variables */
	uint64_t entries, value_bytes; /* value_bytes may be 0 for a map that is not mapped */
	bool mapped;

	/* Set by loading. */
	int fd;
	struct bpf_map *handle; /* libbpf may rename it */
	void *memory;
};

struct pms_bpf_spec {
	const struct pms_bpf_image *image;
	const struct pms_btf_field *fields; /* are found before the constants are copied */
	size_t field_count;
	uint32_t *word_type;   /* the constant for PEEK_FAST(), which loading sets; or NULL */
	const void *constants; /* the whole of .rodata */
	size_t constants_size;
	struct pms_bpf_map *maps; /* must last until the object is unloaded */
	size_t map_count;
	const char *const *unused; /* programs not to load; ends with NULL, or is NULL */
	const char *smaller;	   /* the remedy for maps that take too much memory */

	/*
	 * A second thread loads the program named @slow, all of whose maps must be listed above.
	 * This one loads the others, and then calls @meanwhile, which may hook them. If loading has
	 * to start again, the hooks go and it is called again. Either may be NULL.
	 */
	const char *slow;
	void (*meanwhile)(void *context);
	void *context;
};

/* All zero is an object that is not loaded. */
struct pms_bpf {
	struct {
		PMS_LIBBPF_CALLS(PMS_LAZY_FIELD)
	} lib;
	struct bpf_object *object;
	struct pms_bpf_map *maps;
	size_t map_count;
	const char *slow;
	int slow_fd;
	struct ring_buffer *ring;
	int hook[32];
	size_t hook_count;
};

/* -EINVAL is what the verifier refuses; -E2BIG and -ENOMEM mean that the maps are too large. */
int pms_bpf_load(struct pms_bpf *bpf, const struct pms_bpf_spec *spec, pmustat_error *error);

/* Nothing is pinned: the kernel drops it all with the descriptors, however the process ends. */
void pms_bpf_unload(struct pms_bpf *bpf);

/* Leave @from unloaded. @maps takes the place of its maps; it must have no open ring. */
void pms_bpf_move(struct pms_bpf *to, struct pms_bpf_map *maps, struct pms_bpf *from);

/* Describe the failure @code of a call on BPF, with its remedy, and return it. */
int pms_bpf_fail(int code, pmustat_error *error);

/* The descriptor of the program whose function is @name. It belongs to the object. */
int pms_bpf_program(const struct pms_bpf *bpf, const char *name);

/* Returns a descriptor that keeps a raw_tp program attached; -ENOENT for no such tracepoint. */
int pms_bpf_attach(const struct pms_bpf *bpf, const char *program, const char *tracepoint);

/* The same, until pms_bpf_unhook() or the unloading. These two return 0 or -errno. */
int pms_bpf_hook(struct pms_bpf *bpf, const char *program, const char *tracepoint);
/* Hook the place where a CPU takes a call from another. */
int pms_bpf_hook_calls(struct pms_bpf *bpf, const char *program);
void pms_bpf_unhook(struct pms_bpf *bpf);

/* Set an entry of a map that holds descriptors, or other ints. Returns 0 or -errno. */
int pms_bpf_put(const struct pms_bpf *bpf, size_t map, uint32_t key, int value);
void pms_bpf_delete(const struct pms_bpf *bpf, size_t map, uint32_t key);

/* Run a raw_tp program on @cpu, or with -1 here. Returns its result; -ENXIO for an offline CPU. */
int pms_bpf_run(const struct pms_bpf *bpf, int program_fd, int cpu, const void *arguments,
		size_t size);

/* Have pms_bpf_consume() pass the records of the ring buffer @map to @on_record. */
int pms_bpf_open_ring(struct pms_bpf *bpf, const struct pms_bpf_map *map,
		      ring_buffer_sample_fn on_record, void *context);
int pms_bpf_consume(const struct pms_bpf *bpf);
void pms_bpf_close_ring(struct pms_bpf *bpf);

#endif
