/* SPDX-License-Identifier: MIT */
/* A snapshot as an aligned table, for people to read. */
#ifndef CLI_RENDER_TABLE_H
#define CLI_RENDER_TABLE_H

#include "render/derived.h"
#include "render/report.h"

/* The counts and metrics; a series also gets its heading, and each new reason. */
void render_table(struct report *report, const pmustat_snapshot *snapshot,
		  const struct derivation *derivations);

/* A line for each reason that has not been given yet, naming the events that it applies to. */
void render_reasons(struct report *report, const pmustat_snapshot *snapshot);

/* The elapsed time, and with @outcome the user and system time. */
void render_times(const struct report *report, const pmustat_snapshot *snapshot,
		  const struct pmustat_outcome *outcome);

#endif
