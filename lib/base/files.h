/* SPDX-License-Identifier: MIT */
/* Reading small files and directories relative to a descriptor. Calls return -errno. */
#ifndef LIB_BASE_FILES_H
#define LIB_BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

/* Returns the length after trailing white space is cut, or -EFBIG if it does not fit. */
int pms_read_text(int dir_fd, const char *path, char *text, size_t size);
int pms_read_u64(int dir_fd, const char *path, uint64_t *value);

/* The whole file with a NUL after it, for the caller to free; -EFBIG past @limit bytes. */
int pms_read_file(int dir_fd, const char *path, size_t limit, char **data, size_t *length);

/* Returns a descriptor. */
int pms_open_dir(int dir_fd, const char *path);

/* Returns 1, 0 or a transient failure. */
int pms_exists(int dir_fd, const char *path);

/* Visit each entry but "." and "..", with its DT_ type, until the visitor returns other than 0. */
typedef int pms_dir_visitor(void *context, const char *name, unsigned char type);
int pms_walk_dir(int dir_fd, const char *path, pms_dir_visitor *visit, void *context);

struct pms_names {
	const char **name;
	size_t count;
	const char **sorted; /* without regard to case; NULL before pms_names_sort() */
};

/* The entries of a directory, in natural order (cpu2 before cpu10). */
int pms_list_dir(struct pms_arena *arena, int dir_fd, const char *path, struct pms_names *names);
/* The same in the kernel's order. */
int pms_read_dir(struct pms_arena *arena, int dir_fd, const char *path, struct pms_names *names);

/* Make a listing quick to search many times. Returns 0 or -ENOMEM. */
int pms_names_sort(struct pms_arena *arena, struct pms_names *names);

/* The entry spelled @name, in another letter case if need be; or NULL. */
const char *pms_names_find(const struct pms_names *names, const char *name);

/* Visit what an inotify descriptor holds, unless it is negative, in the way of pms_walk_dir(). */
struct inotify_event;
int pms_read_inotify(int fd, int (*visit)(void *context, const struct inotify_event *event),
		     void *context);

/* Closes a descriptor unless it is negative. */
void pms_close(int fd);

#endif
