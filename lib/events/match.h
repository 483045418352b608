/* SPDX-License-Identifier: MIT */
/* The one rule by which `list` patterns choose entries. */
#ifndef LIB_EVENTS_MATCH_H
#define LIB_EVENTS_MATCH_H

#include <pmustat/pmustat.h>

/* See pmustat_host_events(). */
bool pms_list_selects(const struct pmustat_entry *entry, const char *pattern);

#endif
