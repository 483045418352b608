/* SPDX-License-Identifier: MIT */
/* Replacing a file all at once. */
#ifndef LIB_BASE_REPLACE_H
#define LIB_BASE_REPLACE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Write a draft beside @path and rename it, making any folders on the way. Whoever has the old file
 * open keeps it, and a crash leaves the old one or the new. What root makes goes to the owner of
 * the folder that holds it. No umask hides the folders of a @shared file. Returns 0 or -errno.
 */
int pms_replace_file(const char *path, const void *data, size_t size, bool shared);

#endif
