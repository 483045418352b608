/* SPDX-License-Identifier: MIT */
/*
 * The index file: a head, the rows, the models, their strings, and then each model's table. A run
 * maps it, and checks and touches only the front and its own CPU's table.
 */
#ifndef LIB_TABLES_INDEX_H
#define LIB_TABLES_INDEX_H

#include <limits.h>

#include "tables/table.h"

#define PMS_INDEX_MAGIC "pmustat"

/*
 * Raise this when the layout changes, and when the same files would give other tables. It is in
 * the machine's byte order, so an index from the other kind of machine reads as another version.
 * The front keeps its layout, so that an index of any version leads to its source.
 */
#define PMS_INDEX_VERSION 7

/* Source files, and a hash of their sizes and times from just before they were read. */
struct pms_watch {
	uint64_t stamp;
	pms_string paths; /* below the source, each ending in a newline */
	uint32_t unused;
};

struct pms_index_head {
	char magic[8];
	uint32_t version;
	uint32_t front_bytes; /* up to the first table */
	uint64_t checksum;    /* of the rest of the front */
	struct pms_watch watch;
	uint32_t file_bytes, rows, models;
	pms_string source; /* the folder or tarball, as an absolute path */
};

struct pms_index_row {
	pms_string pattern;
	uint32_t model;
};

struct pms_index_model {
	uint64_t checksum;
	struct pms_watch watch;
	uint32_t offset, size;
	pms_string name;
	uint32_t unused;
};

struct pms_index {
	const struct pms_index_head *head;
	const struct pms_index_row *row;
	const struct pms_index_model *model;
	const char *strings;
};

/*
 * Check the front of the bytes, which are aligned to 8. Returns 0, -ENOEXEC if they are no index,
 * -EPROTO if one of another version, or -EBADMSG if a damaged one. Even then, @index is filled
 * in if the front is sound.
 */
int pms_index_open(struct pms_index *index, const void *data, size_t size);

/* Returns 0 or -EBADMSG. */
int pms_index_table(const struct pms_index *index, uint32_t model, struct pms_table *table);

/* -ESTALE if the files have changed, unless the whole source has gone; else 0 or a transient
 * failure. */
int pms_index_check_source(const struct pms_index *index, const struct pms_watch *watch);

uint64_t pms_checksum(const void *data, size_t size);
uint64_t pms_table_checksum(const void *table, size_t size);
uint64_t pms_front_checksum(const struct pms_index_head *head);

/* Hash the sizes and times of @paths. Returns 0 or a transient failure. */
int pms_stamp(const char *source, const char *paths, uint64_t *stamp);

/* Where this user's index belongs; false if there is no home. */
bool pms_user_index(char path[PATH_MAX]);

/* The same for the user who ran sudo; false if nobody did. */
bool pms_sudo_user_index(char path[PATH_MAX]);

/* Append to @index the whole file for a tree whose root is an absolute path. */
struct pms_tree;
struct pms_buffer;
int pms_index_build(struct pms_tree *tree, struct pms_buffer *index, pmustat_error *error);

/* The same for a folder or a tarball. */
int pms_index_build_from(const char *source, struct pms_buffer *index, pmustat_error *error);

/* Replace the file @path. */
int pms_index_save(const char *path, const struct pms_buffer *index, pmustat_error *error);

#endif
