/* SPDX-License-Identifier: MIT */
/* The mapfiles and JSON files of a folder or a tarball. */
#ifndef LIB_TABLES_TREE_H
#define LIB_TABLES_TREE_H

#include "base/memory.h"

#define PMS_MAPFILE "mapfile.csv"

/* Linux 6.12 has about 900. */
#define PMS_TREE_FILE_LIMIT 50000

struct pms_file {
	const char *path; /* from the tree's root; first, to sort by */
	const char *data; /* NULL if it is on disk */
	size_t size;
};

/* Start from all zero. */
struct pms_tree {
	struct pms_arena arena;
	const char *root;      /* the folder or the tarball */
	struct pms_file *file; /* in order of path */
	size_t count, capacity;
};

/* List a kernel tree, its pmu-events/arch, one architecture in that, Intel's perfmon, or a folder
 * of Arm's files. */
int pms_tree_from_folder(struct pms_tree *tree, const char *path, pmustat_error *error);

/* Read what a tarball holds of those into memory. */
int pms_tree_from_tarball(struct pms_tree *tree, const char *path, pmustat_error *error);
void pms_tree_free(struct pms_tree *tree);

/* Helpers for the two readers above. The tree must own @data. */
bool pms_tree_wants(const char *path);
int pms_tree_add(struct pms_tree *tree, const char *path, const char *data, size_t size,
		 pmustat_error *error);
void pms_tree_sort(struct pms_tree *tree);

/* The first file whose path is not before @path; the end of the array if there is none. */
const struct pms_file *pms_tree_seek(const struct pms_tree *tree, const char *path);

/* A file's contents with a NUL after them, for the caller to free. */
int pms_tree_read(const struct pms_tree *tree, const struct pms_file *file, char **data,
		  size_t *size, pmustat_error *error);

#endif
