/* SPDX-License-Identifier: MIT */
/* Threads that have changed cgroup since the last scan, and may not live until the next. */
#ifndef LIB_SOURCES_RESCTRL_VISITORS_H
#define LIB_SOURCES_RESCTRL_VISITORS_H

#include "sources/resctrl/migrations.h"
#include "sources/resctrl/tracker.h"

struct pms_visitors {
	struct pms_migrations migrations;
	struct pms_visitor {
		uint32_t from; /* the monitor that its group counts for */
		char *cgroup;  /* where it is now, as /proc has it; or NULL. malloc-ed */
	} * visitor;
	size_t count, capacity;
	bool same_root; /* of the paths in /proc and in the mount */
	bool any_gone;	/* one had exited, so where it went is not known */
	bool lost;	/* one may have been anywhere */
};

/* Look at each new one while it is still there. Returns whether any awaits a scan. */
bool pms_visitors_find(struct pms_visitors *visitors, struct pms_tracker *tracker);

/* Whether the visitor's cgroup may be the one at @directory, which is relative to the mount. */
bool pms_visitor_is_in(const struct pms_visitors *visitors, const struct pms_visitor *visitor,
		       const char *directory);

/* Take its parent for its cgroup. False if it has none. */
bool pms_visitor_climb(struct pms_visitor *visitor);

void pms_visitors_clear(struct pms_visitors *visitors);
void pms_visitors_close(struct pms_visitors *visitors);

#endif
