/* SPDX-License-Identifier: MIT */
/* Telling files of code apart: by their names, their states, and the mappings of a process. */
#ifndef LIB_PROBES_FILES_H
#define LIB_PROBES_FILES_H

#include <sys/stat.h>

#include "base/memory.h"

static inline bool pms_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether it is the same file, and nothing has been done to it in between. */
bool pms_is_unchanged(const struct stat *before, const struct stat *now);

/* A copy of @path that outlasts a change of directory. NULL without memory. */
char *pms_anchor_path(struct pms_arena *arena, const char *path);

/* The length of a @path that the kernel gave, without the mark of a file that was removed. */
size_t pms_mapped_length(const char *path);

/* Whether such a path is @path, or was until its file was removed. */
bool pms_is_mapped_from(const char *mapped, const char *path);

/* Whether the file at @path goes by @name, as libz.so.1.2.13 does by libz.so.1. */
bool pms_is_file_for(const char *path, const char *name);

struct pms_mapping {
	uint64_t start, end, inode;
	const char *path;
};

/*
 * Visit the executable mappings of files in @pid while the visitor returns 1. Returns its last
 * result, 1 if there is nothing to read, or a transient failure.
 */
typedef int pms_mapping_visitor(void *context, const struct pms_mapping *mapping);
int pms_visit_mappings(int pid, pms_mapping_visitor *visit, void *context, pmustat_error *error);

#endif
