/* SPDX-License-Identifier: MIT */
/* Probes, for `list`. */
#ifndef LIB_DESCRIBE_PROBES_H
#define LIB_DESCRIBE_PROBES_H

#include "host/host.h"

bool pms_asks_for_probes(const char *pattern);

/* Those that a probe's name matches; for another pattern, the forms of such names. */
int pms_list_probes(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
		    void *context, pmustat_error *error);

#endif
