/* SPDX-License-Identifier: MIT */
/* What the sources that read files have in common. */
#ifndef LIB_SOURCES_GAUGES_POLLING_H
#define LIB_SOURCES_GAUGES_POLLING_H

#include "events/gauges.h"
#include "sources/source.h"

/* Whether the rows are the whole target or sets of its CPUs, so that the first can hold a gauge. */
static inline bool pms_scope_is_plain(const struct pms_scope *scope)
{
	return scope->options.target != PMUSTAT_TARGET_CGROUPS && !scope->options.function_count &&
	       pms_split_is_place(scope->options.split);
}

static inline bool pms_source_counts(const struct pms_source *source, const struct pms_scope *scope,
				     size_t column)
{
	return scope->verdict[column].source == source &&
	       pms_scope_wants(scope, scope->plan->events.event[column]);
}

/* Whether it counts any column. */
bool pms_source_is_needed(const struct pms_source *source, const struct pms_scope *scope);

/* Have the meter serviced every @period_ms. The caller closes *@fd, even after a failure. */
int pms_poll_every(struct pms_scope *scope, unsigned int period_ms, int *fd, pmustat_error *error);

/* Whether a period has ended since the last call. @fd may be -1. */
bool pms_poll_is_due(int fd);

#endif
