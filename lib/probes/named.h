/* SPDX-License-Identifier: MIT */
/* The probes that uprobe:FILE:SYMBOL, usdt:FILE:PROVIDER:NAME and kprobe:SYMBOL name. */
#ifndef LIB_PROBES_NAMED_H
#define LIB_PROBES_NAMED_H

#include "probes/define.h"
#include "probes/files.h"

struct pms_binary;

struct pms_named_probe {
	const char *name;     /* as an event */
	const char *function; /* of the kernel; or NULL for places in a file */
	const char *file;     /* as it was written */
	int fd;
	const struct stat *status; /* of that file, when it was read */
	struct pms_probe_place {
		uint64_t offset, semaphore;
	} * place;
	size_t place_count;
	const char *refusal;   /* why it cannot be probed, or NULL */
	const char *shortfall; /* why its count may be off, or NULL */
};

/* Whether @text begins like the name of a probe. */
bool pms_is_probe_name(const char *text);

/*
 * Visit those that match, until the visitor returns other than 0. For a @listing, the last part of
 * the name may be left out, and finding none is no failure.
 */
typedef int pms_probe_visitor(void *context, const struct pms_named_probe *probe);
int pms_probes_named(pmustat_host *host, const char *text, bool listing, pms_probe_visitor *visit,
		     void *context, pmustat_error *error);

/* Visit only the one called @name, if @binary has it in place of the file in @text. */
int pms_probe_named_in(pmustat_host *host, struct pms_binary *binary, const char *text,
		       const char *name, pms_probe_visitor *visit, void *context,
		       pmustat_error *error);

/* What named.c shares with user.c, which a build without libdw lacks. */
struct pms_probe_walk {
	pmustat_host *host;
	struct pms_arena arena;
	bool listing;
	struct pms_binary *binary; /* these two are NULL unless the caller gave them */
	const char *name;
	pms_probe_visitor *visit;
	void *context;
	pmustat_error *error;
};

int pms_walk_user_probes(struct pms_probe_walk *walk, bool usdt, char *text);

#endif
