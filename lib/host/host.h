/* SPDX-License-Identifier: MIT */
/* A machine: its root directory, and what has been read from it so far. */
#ifndef LIB_HOST_HOST_H
#define LIB_HOST_HOST_H

#include "base/files.h"

struct pmustat_host {
	struct pms_arena arena;
	int root_fd;	     /* system paths, such as "sys/fs/resctrl", are relative to this */
	const char *sysroot; /* NULL on the live machine */
	const char *cpuid;   /* from the options, or NULL */
	const char *tables_dir;

	/* Each is filled by the module that it belongs to, once a read has succeeded. */
	struct pms_pmus *pmus;
	struct pms_topology *topology;
	struct pms_tracefs *tracefs;
	struct pms_probes *probes;
	void (*close_probes)(pmustat_host *host);
	struct pms_binary *binaries;
	void (*close_binaries)(pmustat_host *host);
	struct pms_kept_program *program;
	void (*close_program)(pmustat_host *host);
	struct pms_tables *tables;
	void (*close_tables)(struct pms_tables *tables);
	bool guest_known, guest;
	bool mediated_known, mediated;	    /* valid after pms_core_pmus() */
	bool captured_watchdog;		    /* the same: a sysroot's NMI watchdog is on */
	bool extended_known, extended_type; /* see pms_generic_encoding() */

	struct pms_reason *reasons[256]; /* a hash table */
	struct pms_arena reason_arena;
	/* That arena's first block, so that a failure can be explained after memory has run out. */
	max_align_t reason_room[2048 / sizeof(max_align_t)];
};

/* Text for pmustat_value.reason: each distinct one is kept once, with the host. Never NULL. */
PMS_PRINTF(2, 3) const char *pms_reason(pmustat_host *host, const char *format, ...);

/* An error's message and remedy as a reason. */
const char *pms_reason_from(pmustat_host *host, const pmustat_error *error);

#endif
