/* SPDX-License-Identifier: MIT */
/* The files that a meter has probes in, and the values that rest on each. */
#ifndef LIB_SOURCES_PROBED_H
#define LIB_SOURCES_PROBED_H

#include "sources/source.h"

struct pms_binary;
struct pms_probed_file;

/* Each of the target's processes may have a file of its own by one name. */
static inline size_t pms_probed_targets(const struct pms_scope *scope)
{
	return scope->options.id_count ?: 1;
}

static inline bool pms_scope_has_probes(const struct pms_scope *scope)
{
	return scope->probed || scope->options.function_count;
}

/*
 * Open the file that @name stands for in the target numbered @target, or with NULL its program, and
 * watch it as *@file. The caller gives the binary to pms_probed_release().
 */
int pms_probed_open(struct pms_scope *scope, const char *name, size_t target,
		    struct pms_binary **binary, struct pms_probed_file **file,
		    pmustat_error *error);
void pms_probed_release(const struct pms_scope *scope, struct pms_binary *binary);

/* Say that a function's row, or else an event's column, rests on @file. Returns 0 or -ENOMEM. */
int pms_probed_use(struct pms_scope *scope, struct pms_probed_file *file, size_t index);

#endif
