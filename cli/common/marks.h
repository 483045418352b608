/* SPDX-License-Identifier: MIT */
/* Which statuses share a mark, in the tables that have no room for a status's name. */
#ifndef CLI_COMMON_MARKS_H
#define CLI_COMMON_MARKS_H

#include <pmustat/status.h>

/* A status that has no mark of its own takes that of the one whose flags it shares. */
static inline enum pmustat_status marked_as(enum pmustat_status status)
{
	const struct pmustat_status_info *about = pmustat_status_about(status);

	if (about->complete)
		return pmustat_status_is_worse(PMUSTAT_SCALED, status) ? PMUSTAT_EXACT
								       : PMUSTAT_SCALED;
	if (about->has_number)
		return PMUSTAT_PARTIAL;
	if (status == PMUSTAT_IN_ANCESTOR || status == PMUSTAT_DENIED)
		return status;
	return about->refused ? PMUSTAT_UNSUPPORTED : PMUSTAT_NOT_COUNTED;
}

/* What goes before a number: '~' for an estimate, '>' if some is missing, and otherwise 0. */
static inline char number_mark(enum pmustat_status status)
{
	status = marked_as(status);
	return status == PMUSTAT_SCALED ? '~' : status == PMUSTAT_PARTIAL ? '>' : '\0';
}

#endif
