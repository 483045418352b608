// SPDX-License-Identifier: MIT
/* Making the rows of a comparison. */
#include "compare/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

/* @pmu and @label may be NULL. A hybrid machine has a metric of one name for each kind of core. */
static int add_row(struct rows *rows, struct row row, const char *name, const char *pmu,
		   const char *label)
{
	struct row *grown = reallocarray(rows->row, rows->count + 1, sizeof(row));
	int length;

	if (!grown)
		return fail("out of memory");
	rows->row = grown;
	length = asprintf(&row.name, "%s%s%s%.*s%s", name, pmu ? ":" : "", pmu ?: "", !!label,
			  &(char){ LABEL_MARK }, label ?: "");
	if (length < 0)
		return fail("out of memory");
	row.label = label ? row.name + length - strlen(label) : NULL;
	rows->row[rows->count++] = row;
	return 0;
}

static bool follows_scheduling(const struct pmustat_event_info *event)
{
	const char *name = event->generic ?: "";

	return event->clock || event->machine || !strcmp(name, "context-switches") ||
	       !strcmp(name, "cpu-migrations");
}

static int add_plan(struct rows *rows, const char *label)
{
	const struct pmustat_metric_info *metric;
	const struct pmustat_event_info *event;
	int status = 0;

	for (size_t i = 0; !status && (event = pmustat_plan_event(rows->plan, i)); i++)
		if (event->requested)
			status = add_row(rows,
					 (struct row){ .kind = ROW_EVENT,
						       .index = i,
						       .generic = event->generic,
						       .noisy = follows_scheduling(event) },
					 event->name, NULL, label);
	for (size_t i = 0; !status && (metric = pmustat_plan_metric(rows->plan, i)); i++)
		status = add_row(
			rows,
			(struct row){ .kind = ROW_METRIC, .index = i, .noisy = !rows->simulated },
			metric->name, metric->pmu, label);
	return status;
}

int rows_of_plan(struct rows *rows, const pmustat_plan *plan, enum pmustat_split split,
		 bool simulated)
{
	*rows = (struct rows){
		.plan = plan,
		/* The simulator says where a count grew at almost no cost. */
		.split = simulated && !split ? PMUSTAT_SPLIT_FUNCTION : split,
		.labelled = split,
		.has_totals = !split || split == PMUSTAT_SPLIT_PROGRAM,
		.simulated = simulated,
	};
	if (add_row(rows, (struct row){ .kind = ROW_WALL_TIME, .noisy = true }, "wall-time", NULL,
		    NULL) ||
	    add_row(rows, (struct row){ .kind = ROW_PEAK_MEMORY }, "peak-memory", NULL, NULL))
		return EXIT_OWN;
	return rows->has_totals ? add_plan(rows, NULL) : 0;
}

static bool has_label(const struct rows *rows, const char *label)
{
	for (size_t i = 0; i < rows->count; i++)
		if (rows->row[i].label && !strcmp(rows->row[i].label, label))
			return true;
	return false;
}

int rows_add_label(struct rows *rows, enum pmustat_row_kind kind, const char *label,
		   size_t name_offset)
{
	size_t first = rows->count;

	if (has_label(rows, label))
		return 0;
	if (++rows->label_count > MOST_LABELS)
		return fail("compare takes at most %d %ss; name fewer", MOST_LABELS,
			    pmustat_row_kind_about(kind)->name);
	if (add_plan(rows, label))
		return EXIT_OWN;
	for (struct row *row = rows->row + first; row < rows->row + rows->count; row++) {
		row->label_kind = pmustat_row_kind_about(kind)->name;
		if (kind == PMUSTAT_ROW_REGION)
			row->region = row->label + name_offset;
	}
	return 0;
}

int rows_add_labels(struct rows *rows, const pmustat_snapshot *snapshot)
{
	const struct pmustat_row *row;

	for (size_t i = 0; rows->labelled && (row = pmustat_snapshot_row(snapshot, i)); i++) {
		if (!row->label || (row->kind == PMUSTAT_ROW_REGION && !row->has_calls))
			continue;
		if (row->kind == PMUSTAT_ROW_REGION && strchr(row->name, '/') &&
		    pmustat_snapshot_find(snapshot, row->label, i + 1) != i)
			return fail(
				"two regions have the path '%s'; take the / out of the name '%s'",
				row->label, row->name);
		if (rows_add_label(rows, row->kind, row->label, row->name - row->label))
			return EXIT_OWN;
		for (struct row *each = rows->row; each < rows->row + rows->count; each++)
			each->ran = each->ran || (each->label && !strcmp(each->label, row->label));
	}
	return 0;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->row[i].name);
	free(rows->row);
}
