/* SPDX-License-Identifier: MIT */
/*
 * Tasks that change cgroup, as tracepoints tell of them. inotify sees neither a move out of the
 * watched tree nor clone3() into a cgroup, and such a task may have exited by the next scan.
 */
#ifndef LIB_SOURCES_RESCTRL_MIGRATIONS_H
#define LIB_SOURCES_RESCTRL_MIGRATIONS_H

#include "sources/ring.h"
#include "sources/source.h"

enum pms_migration {
	PMS_MOVED,
	PMS_CLONED,
	PMS_MIGRATION_KINDS
};

/* While it is all zero, it tells of nothing. */
struct pms_migrations {
	struct pms_migration_tracepoint {
		uint64_t id;
		size_t pid_offset;
	} tracepoint[PMS_MIGRATION_KINDS];
	int *fd; /* by CPU and kind */
	size_t fd_count;
	struct pms_ring *ring; /* by CPU */
	size_t ring_count;
};

/* It tells of nothing without tracefs or perf events, or in a PID namespace. */
void pms_migrations_open(struct pms_migrations *migrations, struct pms_scope *scope);
void pms_migrations_close(struct pms_migrations *migrations);

/* Visit the tasks that have changed cgroup since the last call. False if some were lost. */
typedef void pms_migration_visitor(void *context, int tid, enum pms_migration kind);
bool pms_migrations_drain(struct pms_migrations *migrations, pms_migration_visitor *visit,
			  void *context);

#endif
