/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: the index of vendors' event tables. */
#ifndef PMUSTAT_API_TABLES_H
#define PMUSTAT_API_TABLES_H

#include <pmustat/api/types.h>

/*
 * A host takes its tables from the first of these: its options; $PMUSTAT_TABLES, where empty means
 * none; the user's index, pmustat/tables.index in $XDG_CACHE_HOME or ~/.cache; and this one.
 */
#define PMUSTAT_SYSTEM_INDEX "/var/cache/pmustat/tables.index"

struct pmustat_import {
	char path[4096]; /* of the index */
	size_t tables, events, metrics, bytes;
};

/*
 * Index the tables in @source: a kernel tree, its pmu-events/arch folder, Intel's perfmon
 * repository, or a tarball of one of those. The file @index, or with NULL the user's own, is
 * replaced all at once or not at all. @result may be NULL.
 */
int pmustat_tables_import(const char *source, const char *index, struct pmustat_import *result,
			  pmustat_error *error);

#endif
