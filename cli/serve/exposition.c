// SPDX-License-Identifier: MIT
/* Snapshots as Prometheus series: the counts, and how far they can be trusted. */
#include "serve/exposition.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/number.h"
#include "serve/labels.h"
#include "serve/syntax.h"

#define TEXT_SIZE (2 * SERIES_NAME_SIZE)
#define SHARE_DECIMALS 4
#define WHOLE_SHARE 10000

struct scrape {
	struct out *out;
	const struct exposition *exposition;
	const struct reading *cgroups, *machine;
};

/* The heading of a family is written with its first sample, so an empty family has none. */
struct family {
	const char *name, *help;
	size_t name_length;
};

static void begin_sample(struct out *out, struct family *family)
{
	if (!family->name_length) {
		out_family(out, family->name, family->help);
		family->name_length = strlen(family->name);
	}
	out_bytes(out, family->name, family->name_length);
}

static bool labels_still_hold(const struct exposition *exposition, const pmustat_snapshot *snapshot)
{
	size_t rows = pmustat_snapshot_row_count(snapshot);

	for (size_t i = 0; i < rows && rows == exposition->settled_rows; i++)
		if (pmustat_snapshot_row(snapshot, i)->cgroup_id != exposition->label_id[i])
			return false;
	return rows && rows == exposition->settled_rows;
}

/*
 * Format each cgroup's labels once for all its series. A new label would start a new series, so a
 * cgroup that waits for its names gets none, and is not listed. Its totals lose nothing by that.
 */
static int prepare_labels(struct exposition *exposition, const pmustat_snapshot *snapshot)
{
	size_t rows = pmustat_snapshot_row_count(snapshot);
	bool settled = true;
	struct out out;
	size_t *start;
	uint64_t *id;

	if (labels_still_hold(exposition, snapshot))
		return 0;
	exposition->settled_rows = 0;
	start = reallocarray(exposition->label_start, rows + 1, sizeof(*start));
	exposition->label_start = start ?: exposition->label_start;
	id = reallocarray(exposition->label_id, rows + 1, sizeof(*id));
	exposition->label_id = id ?: exposition->label_id;
	if (!start || !id)
		return -ENOMEM;
	page_begin(&exposition->labels, &out);
	start[0] = 0;
	for (size_t i = 0; i < rows; i++) {
		const struct pmustat_row *row = pmustat_snapshot_row(snapshot, i);
		const struct workload *workload = workloads_of(exposition->names, row);

		if (!workload->waiting)
			out_cgroup_labels(&out, row, workload);
		start[i + 1] = exposition->labels.length + out.used;
		id[i] = row->cgroup_id;
		settled &= !workload->waiting && !row->removed;
	}
	if (!out_flush(&out) && settled)
		exposition->settled_rows = rows;
	return out.error;
}

static void out_row_labels(const struct scrape *scrape, size_t row)
{
	const size_t *start = scrape->exposition->label_start + row;

	out_bytes(scrape->out, scrape->exposition->labels.text + start[0], start[1] - start[0]);
}

static bool has_labels(const struct scrape *scrape, size_t row)
{
	return scrape->exposition->label_start[row] != scrape->exposition->label_start[row + 1];
}

static void out_count(struct out *out, const struct series *series, uint64_t count)
{
	out_char(out, ' ');
	if (series->event->clock)
		out_decimal(out, count, 9);
	else if (series->factor == 1)
		out_u64(out, count);
	else
		out_fixed(out, (double)count * series->factor, 9);
	out_char(out, '\n');
}

static bool has_number(const pmustat_value *value)
{
	return value && !value->absent && pmustat_status_has_number(value->status);
}

/* A removed cgroup is served from the queue in removed.c. */
static bool is_listed(const pmustat_snapshot *snapshot, const struct series *series, size_t row)
{
	const struct pmustat_row *about = pmustat_snapshot_row(snapshot, row);

	return about && !about->removed && about->cgroup_id <= series->last_id;
}

/* NULL unless the row has a sample. */
static const pmustat_value *cgroup_value(const struct scrape *scrape, const struct series *series,
					 size_t row)
{
	const pmustat_snapshot *total = scrape->cgroups->total;
	const pmustat_value *value = pmustat_snapshot_values(total, row) + series->index;

	if (series->event->machine || !is_listed(total, series, row))
		return NULL;
	return has_number(value) ? value : NULL;
}

static const pmustat_value *value_at(const struct reading *reading, const struct series *series,
				     size_t row)
{
	const pmustat_value *values = pmustat_snapshot_values(reading->total, row);

	return values && !values[series->index].absent ? &values[series->index] : NULL;
}

/* Part of the tree cannot stand in for the machine. */
static bool has_machine(const struct scrape *scrape)
{
	return scrape->exposition->whole || scrape->machine != scrape->cgroups;
}

static const pmustat_value *machine_value(const struct scrape *scrape, const struct series *series)
{
	const pmustat_value *root = value_at(scrape->cgroups, series, 0);

	if (scrape->exposition->whole && has_number(root))
		return root;
	return has_machine(scrape) ? value_at(scrape->machine, series, 0) : NULL;
}

/* A gauge has no final value. */
static const pmustat_value *final_value(const struct removed_cgroup *cgroup,
					const struct series *series)
{
	const pmustat_value *value = &cgroup->value[series->index];

	return !series->event->machine && !series->event->level && has_number(value) ? value : NULL;
}

/* A gap belongs to the time in which it happened, and marks no later scrape. */
static enum pmustat_status recent_status(const struct reading *reading, const struct series *series,
					 size_t row)
{
	return pmustat_snapshot_status_since(reading->total, row, series->index, reading->since_ns);
}

typedef void sample_writer(const struct scrape *scrape, const struct series *series,
			   const pmustat_value *value, enum pmustat_status status);

static void end_count(const struct scrape *scrape, const struct series *series,
		      const pmustat_value *value, enum pmustat_status status)
{
	(void)status;
	out_char(scrape->out, '}');
	out_count(scrape->out, series, value->count);
}

/* A sample for each cgroup that has a number, live or removed. */
static inline void expose_cgroups(const struct scrape *scrape, const struct series *series,
				  struct family *family, bool unless_exact,
				  sample_writer *end_sample)
{
	const struct removed_cgroup *gone = scrape->exposition->removed.oldest;
	const pmustat_value *value;

	for (size_t row = 0; row < pmustat_snapshot_row_count(scrape->cgroups->total); row++) {
		enum pmustat_status status = PMUSTAT_EXACT;

		value = cgroup_value(scrape, series, row);
		if (!value || !has_labels(scrape, row) ||
		    (unless_exact &&
		     !(value->status && (status = recent_status(scrape->cgroups, series, row)))))
			continue;
		begin_sample(scrape->out, family);
		out_row_labels(scrape, row);
		end_sample(scrape, series, value, status);
	}
	for (; gone; gone = gone->next) {
		value = final_value(gone, series);
		if (!value || (unless_exact && value->status == PMUSTAT_EXACT))
			continue;
		begin_sample(scrape->out, family);
		out_bytes(scrape->out, gone->labels, gone->labels_length);
		end_sample(scrape, series, value, value->status);
	}
}

static void expose_event(const struct scrape *scrape, const struct series *series)
{
	const pmustat_value *value = machine_value(scrape, series);
	char name[TEXT_SIZE], help[TEXT_SIZE];
	struct family family = { name, help, 0 };

	snprintf(name, sizeof(name), "pmustat_machine_%s", series->name);
	snprintf(help, sizeof(help), "The event %s on the whole machine.", series->source);
	/* On whole CPUs a clock also runs while they idle: it would not be CPU time. */
	if (has_number(value) && (!series->event->clock || scrape->exposition->whole)) {
		begin_sample(scrape->out, &family);
		out_count(scrape->out, series, value->count);
	}

	snprintf(name, sizeof(name), "pmustat_cgroup_%s", series->name);
	snprintf(help, sizeof(help), "The event %s in a cgroup and all below it.", series->source);
	family.name_length = 0;
	expose_cgroups(scrape, series, &family, false, end_count);
}

static bool metric_value(const struct reading *reading, const struct series *series, size_t row,
			 struct pmustat_metric_value *value)
{
	if (!is_listed(reading->recent, series, row))
		return false;
	pmustat_snapshot_metric(reading->recent, row, series->index, false, value);
	return !value->absent && pmustat_status_has_number(value->status);
}

/* On whole CPUs, a clock includes idle time. */
static bool uses_cpu_time(const struct reading *reading, const struct series *series)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(reading->total);
	const struct pmustat_metric_info *metric = pmustat_plan_metric(plan, series->index);

	for (size_t i = 0; i < metric->input_count; i++) {
		const struct pmustat_event_info *event =
			pmustat_plan_event(plan, metric->inputs[i]);

		if (event->clock && !(event->generic && !strcmp(event->generic, "duration_time")))
			return true;
	}
	return false;
}

static bool machine_metric(const struct scrape *scrape, const struct series *series,
			   struct pmustat_metric_value *value)
{
	if (scrape->exposition->whole)
		return metric_value(scrape->cgroups, series, 0, value) ||
		       metric_value(scrape->machine, series, 0, value);
	return has_machine(scrape) && !uses_cpu_time(scrape->machine, series) &&
	       metric_value(scrape->machine, series, 0, value);
}

static void end_metric(struct out *out, const char *before, const struct series *series,
		       const struct pmustat_metric_value *value)
{
	out_label(out, before, pmustat_status_name(value->status));
	out_printf(out, "} %.9g\n", value->value * series->factor);
}

static void expose_metric(const struct scrape *scrape, const struct series *series)
{
	char name[TEXT_SIZE], help[TEXT_SIZE];
	struct family family = { name, help, 0 };
	struct pmustat_metric_value value;

	snprintf(name, sizeof(name), "pmustat_machine_%s", series->name);
	snprintf(help, sizeof(help), "The metric %s, since an earlier scrape.", series->source);
	if (machine_metric(scrape, series, &value)) {
		begin_sample(scrape->out, &family);
		end_metric(scrape->out, "{status=", series, &value);
	}

	snprintf(name, sizeof(name), "pmustat_cgroup_%s", series->name);
	family.name_length = 0;
	for (size_t row = 0; row < pmustat_snapshot_row_count(scrape->cgroups->recent); row++) {
		if (!has_labels(scrape, row) || !metric_value(scrape->cgroups, series, row, &value))
			continue;
		begin_sample(scrape->out, &family);
		out_row_labels(scrape, row);
		end_metric(scrape->out, ",status=", series, &value);
	}
}

/* Rounded down, so that 1 means all of the time. */
static uint64_t share_of(const pmustat_value *value)
{
	uint64_t share;

	if (value->running_ns >= value->enabled_ns)
		return WHOLE_SHARE;
	share = (uint64_t)((double)value->running_ns / (double)value->enabled_ns * WHOLE_SHARE);
	return share < WHOLE_SHARE ? share : WHOLE_SHARE - 1;
}

static void end_share(const struct scrape *scrape, const struct series *series,
		      const pmustat_value *value, enum pmustat_status status)
{
	out_label(scrape->out, ",event=", series->source);
	out_label(scrape->out, ",status=", pmustat_status_name(status));
	out_text(scrape->out, "} ");
	out_decimal(scrape->out, share_of(value), SHARE_DECIMALS);
	out_char(scrape->out, '\n');
}

static int compare_ids(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/*
 * The meter keeps to the limit at any one time, but cgroups that take turns at a monitor id all
 * come to have totals. Keep the oldest: a parent is older than its children, and includes them.
 */
static int apply_limit(const struct scrape *scrape, struct series *series)
{
	size_t rows = pmustat_snapshot_row_count(scrape->cgroups->total), count = 0;
	unsigned int limit = scrape->exposition->limit;
	struct pmustat_metric_value value;
	uint64_t *ids;

	series->last_id = UINT64_MAX;
	if (rows <= limit)
		return 0;
	ids = calloc(rows, sizeof(*ids));
	if (!ids)
		return -ENOMEM;
	for (size_t row = 0; row < rows; row++)
		if (series->event ? !!cgroup_value(scrape, series, row)
				  : metric_value(scrape->cgroups, series, row, &value))
			ids[count++] = pmustat_snapshot_row(scrape->cgroups->total, row)->cgroup_id;
	if (count > limit) {
		qsort(ids, count, sizeof(*ids), compare_ids);
		series->last_id = ids[limit - 1];
	}
	free(ids);
	return 0;
}

static size_t count_folded(const pmustat_snapshot *snapshot, const struct series *series)
{
	size_t folded = 0;

	for (size_t row = 0; row < pmustat_snapshot_row_count(snapshot); row++) {
		const pmustat_value *value = pmustat_snapshot_values(snapshot, row) + series->index;

		if (!pmustat_snapshot_row(snapshot, row)->removed)
			folded += has_number(value) ? !is_listed(snapshot, series, row)
						    : value->status == PMUSTAT_IN_ANCESTOR;
	}
	return folded;
}

enum fact {
	FACT_AVAILABLE,
	FACT_STATUS,
	FACT_SHARE,
	FACT_ENABLED,
	FACT_RUNNING,
	FACT_FOLDED,
	FACT_COUNT
};

static const struct family facts[FACT_COUNT] = {
	{ "pmustat_event_available", "1 if the event is counted; 0 if not, and it has no series.",
	  0 },
	{ "pmustat_event_info", "The status of the event since an earlier scrape, and why.", 0 },
	{ "pmustat_event_measured_ratio",
	  "Share of the time since the start that the event had a counter.", 0 },
	{ "pmustat_event_enabled_seconds_total",
	  "Time for which the event should have had a counter.", 0 },
	{ "pmustat_event_running_seconds_total", "Time for which the event had a counter.", 0 },
	{ "pmustat_event_folded_cgroups",
	  "Cgroups with no series for the event, counted in an ancestor's.", 0 },
};

size_t leading_row(const pmustat_snapshot *cgroups, size_t column)
{
	for (size_t row = 0; row < pmustat_snapshot_row_count(cgroups); row++)
		if (has_number(pmustat_snapshot_values(cgroups, row) + column))
			return row;
	return 0;
}

static void expose_fact(const struct scrape *scrape, const struct series *series, enum fact fact,
			struct family *family)
{
	const struct reading *reading = scrape->cgroups;
	size_t row = series->leading_row;
	const pmustat_value *value = series->event->machine ? NULL : value_at(reading, series, row);
	struct out *out = scrape->out;

	if (!value || (!has_number(value) && has_number(value_at(scrape->machine, series, 0))))
		value = value_at(reading = scrape->machine, series, row = 0);
	if (fact != FACT_AVAILABLE && (!value || (fact != FACT_STATUS && !has_number(value))))
		return;
	begin_sample(out, family);
	out_label(out, "{event=", series->source);
	if (fact == FACT_STATUS) {
		enum pmustat_status status = recent_status(reading, series, row);

		out_label(out, ",status=", pmustat_status_name(status));
		out_label(out, ",reason=", status == value->status ? value->reason : NULL);
	}
	out_text(out, "} ");
	if (fact == FACT_AVAILABLE || fact == FACT_STATUS)
		out_u64(out, fact == FACT_STATUS || has_number(value));
	else if (fact == FACT_SHARE)
		out_decimal(out, share_of(value), SHARE_DECIMALS);
	else if (fact == FACT_FOLDED)
		out_u64(out, count_folded(scrape->cgroups->total, series));
	else
		out_decimal(out, fact == FACT_ENABLED ? value->enabled_ns : value->running_ns, 9);
	out_char(out, '\n');
}

static void expose_metric_availability(const struct scrape *scrape, const struct series *series,
				       struct family *family)
{
	size_t rows = pmustat_snapshot_row_count(scrape->cgroups->recent);
	struct pmustat_metric_value value;
	bool available = machine_metric(scrape, series, &value);

	for (size_t row = 0; !available && row < rows; row++)
		available = metric_value(scrape->cgroups, series, row, &value);
	begin_sample(scrape->out, family);
	out_label(scrape->out, "{metric=", series->source);
	out_label(scrape->out, ",pmu=", series->pmu);
	out_text(scrape->out, available ? "} 1\n" : "} 0\n");
}

void expose(struct exposition *exposition, struct out *out, const struct reading *cgroups,
	    const struct reading *machine)
{
	struct series *first = exposition->list.series, *end = first + exposition->list.count;
	struct scrape scrape = { out, exposition, cgroups, machine };
	struct family shares = {
		"pmustat_cgroup_measured_ratio",
		"Share of a cgroup's time that was measured, for counts that are not exact.", 0
	};
	struct family metrics = {
		"pmustat_metric_available",
		"1 if the metric has a value for the machine or a cgroup, otherwise 0.", 0
	};

	out->error = prepare_labels(exposition, cgroups->total);
	for (struct series *series = first; series < end && !out->error; series++) {
		out->error = apply_limit(&scrape, series);
		series->leading_row =
			series->event ? leading_row(cgroups->total, series->index) : 0;
	}
	if (out->error)
		return;
	for (const struct series *series = first; series < end; series++)
		(series->event ? expose_event : expose_metric)(&scrape, series);
	/* An exact count has no share, which halves the series where nothing shares a counter. */
	for (const struct series *series = first; series < end; series++)
		if (series->event)
			expose_cgroups(&scrape, series, &shares, true, end_share);
		else
			expose_metric_availability(&scrape, series, &metrics);
	for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
		struct family family = facts[fact];

		for (const struct series *series = first; series < end && series->event; series++)
			expose_fact(&scrape, series, fact, &family);
	}
}

void exposition_free(struct exposition *exposition)
{
	removed_free(&exposition->removed);
	free(exposition->list.series);
	free(exposition->labels.text);
	free(exposition->label_start);
	free(exposition->label_id);
}
