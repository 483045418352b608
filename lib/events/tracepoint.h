/* SPDX-License-Identifier: MIT */
/* Walking the tracepoints in tracefs. */
#ifndef LIB_EVENTS_TRACEPOINT_H
#define LIB_EVENTS_TRACEPOINT_H

#include "host/host.h"

/* A result other than 0 ends the walk. */
typedef int pms_tracepoint_visitor(void *context, const char *system, const char *name);

/* Visit, in order, the tracepoints that match two globs in any letter case. */
int pms_tracepoints(pmustat_host *host, const char *systems, const char *names,
		    pms_tracepoint_visitor *visit, void *context);

/* Visit all that can be counted, in order of name. Without @ids, an id may be 0. */
typedef int pms_tracepoint_id_visitor(void *context, const char *system, const char *name,
				      uint64_t id);
int pms_all_tracepoints(pmustat_host *host, bool ids, pms_tracepoint_id_visitor *visit,
			void *context);

#endif
