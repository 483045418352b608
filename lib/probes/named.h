/* SPDX-License-Identifier: MIT */
/* The probes that uprobe:FILE:SYMBOL, usdt:FILE:PROVIDER:NAME and kprobe:SYMBOL name. */
#ifndef LIB_PROBES_NAMED_H
#define LIB_PROBES_NAMED_H

#include "probes/define.h"

struct pms_named_probe {
	const char *name;     /* as an event */
	const char *function; /* of the kernel; or NULL for places in a file */
	int fd;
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

/* What named.c shares with user.c, which a build without libdw lacks. */
struct pms_probe_walk {
	pmustat_host *host;
	struct pms_arena arena;
	bool listing;
	pms_probe_visitor *visit;
	void *context;
	pmustat_error *error;
};

int pms_walk_user_probes(struct pms_probe_walk *walk, bool usdt, char *text);

#endif
