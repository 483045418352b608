/* SPDX-License-Identifier: MIT */
/* The comparison in each format. */
#ifndef CLI_COMPARE_REPORT_H
#define CLI_COMPARE_REPORT_H

#include "common/out.h"
#include "compare/analysis.h"

void report_table(struct out *out, const struct analysis *analysis, bool unicode, bool bold);
void report_markdown(struct out *out, const struct analysis *analysis);

/* JSON or CSV. With @only_asked, wall time and peak memory are left out. */
void report_fields(struct out *out, const struct analysis *analysis, bool csv, bool only_asked);

struct note_style {
	const char *before; /* each note */
	void (*write)(struct out *out, const char *text);
};

/* Why rows have no number or are not exact, and what a baseline cannot show; a line each. */
void report_notes(struct out *out, const struct analysis *analysis, const struct note_style *style);

#endif
