/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: the index of vendors' event tables. */
#ifndef PMUSTAT_API_TABLES_H
#define PMUSTAT_API_TABLES_H

#include <pmustat/api/types.h>

#endif
