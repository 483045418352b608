/* SPDX-License-Identifier: MIT */
/* Writing a snapshot in one of stat's formats. */
#ifndef CLI_RENDER_REPORT_H
#define CLI_RENDER_REPORT_H

#include <pmustat/pmustat.h>

#include "common/names.h"
#include "common/out.h"

struct report {
	struct out *out;
	const struct format *format;
	const char *separator;
	struct workloads *names; /* of cgroups' workloads; NULL for none */
	enum pmustat_split split;
	const char *sort; /* an event, a glob of them, or a metric; or NULL */
	uint64_t top;	  /* 0 for all */
	bool intervals;	  /* each snapshot is one of a series */
	bool repeated;	  /* snapshots are means, with a spread */
	bool conclusions; /* formats for programs and for many rows name the bottleneck too */
	bool simulated;	  /* the run's times are the simulator's, and are not shown */
	bool ungrouped;	  /* no commas between thousands */
	bool metric_only;
	bool summary;	     /* the snapshot is the total of a series */
	bool no_csv_summary; /* -x does not mark that */
	char timestamp[32];  /* when the last of a series was taken; or empty */
	bool started;	     /* the heading has been written */

	/* The reasons that the table has given already, which a series gives only once. */
	const char *explained[32];
	size_t explained_count;
	bool too_many_reasons;
};

/* What was counted, for the text around a report that is not a series. */
struct report_subject {
	const struct pmustat_meter_options *target;
	char *const *command;		       /* or NULL */
	const struct pmustat_outcome *outcome; /* the mean; NULL unless the command was counted */
	size_t runs;
	pmustat_snapshot *const *each_run; /* for --table, or NULL */
	bool pausable;
};

/* Write one of a series, or with @subject a whole report. */
void report_snapshot(struct report *report, const pmustat_snapshot *snapshot,
		     const struct report_subject *subject);

/* Give the heading and the reasons again, as on a new page. */
void report_restart(struct report *report);

#endif
