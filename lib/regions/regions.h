/* SPDX-License-Identifier: MIT */
/* What the reports of a program's own regions share. */
#ifndef LIB_REGIONS_REGIONS_H
#define LIB_REGIONS_REGIONS_H

#include <stdio.h>

#include "base/error.h"

/* The same as pmustat_regions_snapshot(), for a caller that holds pms_regions_lock(). */
int pms_regions_snapshot(pmustat_regions *regions, bool reset, pmustat_snapshot **result);

/* What pmustat_regions_visit() would visit, read at one moment. The result is one block. */
int pms_regions_list(pmustat_regions *regions, struct pmustat_region **result, size_t *count);

/* Close a stream from open_memstream(), and move its *text to *result. Returns 0 or -ENOMEM. */
int pms_take_text(FILE *file, char **text, char **result);

#endif
