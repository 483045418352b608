/* SPDX-License-Identifier: MIT */
/* Writing a snapshot in one of stat's formats. */
#ifndef CLI_RENDER_REPORT_H
#define CLI_RENDER_REPORT_H

#include <pmustat/pmustat.h>

#include "common/out.h"

enum format {
	FORMAT_TABLE,
	FORMAT_SEPARATED, /* perf's -x */
	FORMAT_CSV,
	FORMAT_JSON,
};

struct report {
	struct out *out;
	enum format format;
	const char *separator;
	enum pmustat_split split;
	bool intervals; /* each snapshot is one of a series */
	bool repeated;	/* snapshots are means, with a spread */
	bool topdown;
	bool ungrouped; /* no commas between thousands */
	bool started;	/* the heading has been written */

	/* The reasons that the table has given already, which a series gives only once. */
	const char *explained[32];
	size_t explained_count;
	bool too_many_reasons;
};

void report_snapshot(struct report *report, const pmustat_snapshot *snapshot);

#endif
