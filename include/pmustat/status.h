/* SPDX-License-Identifier: MIT */
#ifndef PMUSTAT_STATUS_H
#define PMUSTAT_STATUS_H

/* How much of a number was really measured, best first. The last four have no number. */
enum pmustat_status {
	PMUSTAT_EXACT,	     /* counted the whole time; an idle target is an exact 0 */
	PMUSTAT_SCALED,	     /* shared a counter: an estimate */
	PMUSTAT_PARTIAL,     /* part of the target, or of the time, is known to be missing */
	PMUSTAT_IN_ANCESTOR, /* included in the nearest monitored ancestor */
	PMUSTAT_NOT_COUNTED, /* never got a counter, or the hardware gave no reading */
	PMUSTAT_DENIED,	     /* needs a privilege */
	PMUSTAT_UNSUPPORTED, /* this machine cannot count it */
};

static inline int pmustat_status_has_number(enum pmustat_status status)
{
	return status <= PMUSTAT_PARTIAL;
}

static inline enum pmustat_status pmustat_status_worse(enum pmustat_status a, enum pmustat_status b)
{
	return a > b ? a : b;
}

#endif
