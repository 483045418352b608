/* SPDX-License-Identifier: MIT */
/* The events of a plan as --control names them: to turn on and off, and to list. */
#ifndef CLI_STAT_SWITCHES_H
#define CLI_STAT_SWITCHES_H

#include <pmustat/pmustat.h>

/*
 * In @flags, one for each column, set to @paused the events called @name and the {} groups that
 * they lead; every event if @name is empty. Returns how many flags changed, or -ENOENT.
 */
int switch_events(const pmustat_plan *plan, const char *name, bool paused, bool *flags);

/* Answer evlist on standard error. Returns false if @option is none of "", -g, -v and -F. */
bool list_events(pmustat_plan *plan, const char *option);

#endif
