/* SPDX-License-Identifier: MIT */
/* The constants, sensors and GPU figures that `list` shows. */
#ifndef LIB_DESCRIBE_GAUGES_H
#define LIB_DESCRIBE_GAUGES_H

#include "host/host.h"

/* Returns 0, what a visitor returned, or -errno. */
int pms_list_gauges(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
		    void *context);

#endif
