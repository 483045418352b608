// SPDX-License-Identifier: MIT
/* Marks the values that an ARC core cannot get right, which Linux's driver does not report. */
#include <stdlib.h>
#include <string.h>

#include "events/arc.h"
#include "events/open.h"
#include "sources/source.h"

/*
 * Only the kernel's log tells the counters' width. The driver starts one at most half full, so at
 * 32 bits it is right for 2^31 events: half a second, at two a cycle and 2 GHz.
 */
#define SAFE_NS 500000000

struct arc {
	const struct pms_scope *scope;
	bool has_interrupt, arcompact;
	uint64_t running_ns[]; /* by column, in all rows so far */
};

static int probe(struct arc *arc)
{
	struct pms_encoding never = { .type = PERF_TYPE_RAW,
				      .flags = PMS_EXCLUDE_KERNEL | PMS_RELOAD };
	int ret = pms_try_encoding(&never, &pms_own_thread);
	size_t length;
	char *cpuinfo;

	if (pms_transient(ret))
		return ret;
	arc->has_interrupt = !ret;
	ret = pms_read_file(arc->scope->host->root_fd, "proc/cpuinfo", 1 << 20, &cpuinfo, &length);
	if (ret < 0)
		return pms_transient(ret);
	arc->arcompact = strstr(cpuinfo, "(ARCompact ISA)");
	free(cpuinfo);
	return 0;
}

static int open_arc(struct pms_scope *scope, void **state, pmustat_error *error)
{
	const struct pms_events *events = &scope->plan->events;
	struct arc *arc;
	bool any = false;
	int ret;

	for (size_t column = 0; column < events->count; column++)
		any |= pms_is_arc_event(events->event[column]);
	if (!any)
		return 0;
	arc = calloc(1, sizeof(*arc) + events->count * sizeof(*arc->running_ns));
	if (!arc)
		return pms_no_memory(error);
	arc->scope = scope;
	ret = probe(arc);
	if (ret < 0 || (arc->has_interrupt && !arc->arcompact))
		free(arc);
	else
		*state = arc;
	return ret < 0 ? pms_fail_system(error, ret, "cannot examine the ARC core") : 0;
}

static int read_arc(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct arc *arc = state;

	(void)error;
	for (size_t column = 0; column < grid->columns; column++) {
		const struct pms_event *event = arc->scope->plan->events.event[column];

		for (size_t row = 0; pms_is_arc_event(event) && row < grid->rows; row++) {
			pmustat_value *value = pms_grid_at(grid, row, column);

			arc->running_ns[column] += value->running_ns;
			if (arc->arcompact &&
			    (event->info.exclude_kernel || event->info.exclude_user))
				pms_value_degrade(value, PMUSTAT_PARTIAL,
						  "ARCompact counts user and kernel mode together");
			else if (!arc->has_interrupt && arc->running_ns[column] > SAFE_NS)
				pms_value_degrade(
					value, PMUSTAT_PARTIAL,
					"the counters have no interrupt, so Linux loses counts "
					"if they are 32 bits wide and wrap");
		}
	}
	return 0;
}

const struct pms_source pms_arc_source = {
	.stage = PMS_STAGE_ANNOTATE, .open = open_arc, .read = read_arc, .close = free
};
