/* SPDX-License-Identifier: MIT */
/* From each run's readings to the series of a record. */
#ifndef CLI_COMPARE_COLLECT_H
#define CLI_COMPARE_COLLECT_H

#include "compare/commands.h"
#include "compare/record.h"
#include "compare/rows.h"

/* These two return 0, or EXIT_OWN after a message. */

/* Fill in the machine, the date and what was asked for, and give each command empty series. */
int record_begin(struct record *record, const struct request *request, const struct rows *rows,
		 const struct commands *commands);

/*
 * Add one round of a command: an outcome and a snapshot for each pass of the plan. @shortfall says
 * why an outcome lacks some process, or is NULL.
 */
int collect(struct record *record, size_t command, struct rows *rows,
	    const struct pmustat_outcome *outcomes, const char *shortfall,
	    pmustat_snapshot *const *snapshots);

/* Whether its runs agree to a millionth. */
bool result_is_steady(const struct result *result);

/* Drop its values. */
void result_restart(struct result *result);

#endif
