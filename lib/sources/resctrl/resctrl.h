/* SPDX-License-Identifier: MIT */
/* Cache occupancy and memory bandwidth through the resctrl file system. */
#ifndef LIB_SOURCES_RESCTRL_RESCTRL_H
#define LIB_SOURCES_RESCTRL_RESCTRL_H

#include "host/check.h"
#include "sources/source.h"

/* PMS_EVENT_OCCUPANCY, PMS_EVENT_TOTAL_BYTES and PMS_EVENT_LOCAL_BYTES, on any target. */
extern const struct pms_source pms_resctrl_source;

/* PMUSTAT_EXACT if this machine offers such an event; otherwise why not, or a transient failure. */
int pms_resctrl_offers(pmustat_host *host, enum pms_event_kind kind, const char **reason);

void pms_resctrl_checks(struct pms_checker *checker);

#endif
