/* SPDX-License-Identifier: MIT */
/* The tables that apply to one machine, from an index or straight from a folder. */
#ifndef LIB_TABLES_SELECT_H
#define LIB_TABLES_SELECT_H

#include "host/pmu.h"
#include "tables/index.h"
#include "tables/mapfile.h"

struct pms_selected {
	struct pms_selected *next;
	struct pms_table table;
	uint32_t model;
	const char *name;
	bool for_chip;	       /* its PMUs are known by their identifiers */
	bool *for_core;	       /* for each of the machine's core PMUs */
	struct pms_buffer own; /* its bytes, unless they are in the index */
};

struct pms_tables {
	pmustat_host *host;
	struct pms_pmus *pmus;
	struct pms_selected *selected;
	const char *cpuid;     /* of the first CPU; or NULL */
	const char *path;      /* the index or folder in use; NULL if there is none */
	const char *source;    /* what the index was made from; NULL if that is not known */
	bool searched;	       /* the search has ended, with the tables or with a lasting problem */
	bool bypassed;	       /* the index is out of date, so its source folder is read instead */
	bool attached;	       /* the index is the one that the static file carries */
	pmustat_error problem; /* why the tables cannot be used, if its code is not 0 */
	const char *absent;    /* the last name sought, if it needs a PMU that is not here */
	const char *unsafe_pattern; /* in the mapfile; or NULL */

	void *mapping;
	size_t mapping_bytes;
	struct pms_buffer rebuilt; /* the index, if this run had to make it again */
	struct pms_index index;	   /* all zero if a folder is read instead */
	struct pms_tree tree;
	struct pms_cpu_map cpu_map;
};

/* Made on first use, and kept with the host. A machine with no tables is no error. */
int pms_tables(pmustat_host *host, struct pms_tables **result, pmustat_error *error);

/* The table for the CPU itself, the first kind's on a hybrid machine; or NULL. */
const struct pms_selected *pms_cpu_table(const struct pms_tables *tables);

/* The command that replaces the index in use. */
const char *pms_reimport_advice(const struct pms_tables *tables);

#endif
