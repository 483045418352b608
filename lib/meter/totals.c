// SPDX-License-Identifier: MIT
/* Adding up intervals, each scaled by its own times. */
#include "meter/totals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Groups take turns every timer tick, so in less time than this one may well have had none. */
#define SHORT_INTERVAL_NS 100000000

static bool is_complete(const pmustat_value *value)
{
	return value->absent || pmustat_status_about(value->status)->complete;
}

/* A total that lags by under a hundredth of its time is as good an estimate as any. */
static bool owes_much(const struct pms_total *total)
{
	return total->owed_ns > total->value.enabled_ns / 100;
}

/* Estimate what is owed at the rate of a later interval, or else leave the gap for good. */
static void settle(struct pms_total *total, const pmustat_value *later, uint64_t time_ns)
{
	uint64_t estimate;

	if (is_complete(later) && later->enabled_ns >= total->owed_ns) {
		estimate = pmustat_count_scale(later->count, later->enabled_ns + total->owed_ns,
					       later->enabled_ns) -
			   later->count;
		if (estimate > total->owed_count)
			total->value.count += estimate - total->owed_count;
		total->lapses.scaled_ns = time_ns;
	} else {
		pms_value_degrade(&total->value, PMUSTAT_PARTIAL,
				  "it had no counter for part of the time");
		total->lapses.partial_ns = time_ns;
	}
	total->owed_ns = total->owed_count = 0;
}

static void add_count(struct pms_total *total, pmustat_value *value, const struct pms_scope *scope,
		      bool takes_turns, uint64_t time_ns)
{
	bool is_short = scope->interval_ns < SHORT_INTERVAL_NS;
	bool keeps_number = scope->options.cumulative && pms_value_has_number(&total->value);
	pmustat_value interval = *value;

	if (takes_turns && is_short && !is_complete(value) &&
	    value->running_ns < value->enabled_ns) {
		total->owed_ns += value->enabled_ns;
		total->owed_count += value->count;
		pms_value_restate(&interval, PMUSTAT_SCALED);
	} else if (total->owed_ns && (!is_short || value->enabled_ns >= total->owed_ns)) {
		settle(total, value, time_ns);
	}
	if (!interval.absent && interval.status)
		*(is_complete(&interval) ? &total->lapses.scaled_ns : &total->lapses.partial_ns) =
			time_ns;
	pms_value_accumulate(&total->value, &interval, false);
	if (keeps_number && !pms_value_has_number(&total->value))
		total->value.status = PMUSTAT_PARTIAL;
	*value = total->value;
	if (owes_much(total))
		pms_value_degrade(value, value->running_ns ? PMUSTAT_PARTIAL : PMUSTAT_NOT_COUNTED,
				  "it has had too little time on a counter so far");
}

static void add_value(struct pms_total *total, pmustat_value *value, const struct pms_scope *scope,
		      const struct pms_event *event, uint64_t time_ns)
{
	if (!event->info.level) {
		add_count(total, value, scope, event->kind == PMS_EVENT_PERF, time_ns);
		return;
	}
	pms_value_accumulate(&total->value, value, true);
	*value = total->value;
}

static struct pms_total *totals_of(struct pms_totals *totals, const struct pms_subject *subject,
				   size_t size)
{
	size_t index = subject->index;
	struct pms_total *total;

	if (pms_grow(&totals->key, &totals->key_capacity, index + 1, sizeof(*totals->key)) < 0 ||
	    pms_grow(&totals->total, &totals->total_capacity, (index + 1) * size + 1,
		     sizeof(*total)) < 0)
		return NULL;
	total = &totals->total[index * size];
	/* Stored plus one, so that a block that was never used matches no key. */
	for (size_t i = 0; i < size && totals->key[index] != subject->key + 1; i++) {
		total[i] = (struct pms_total){ 0 };
		pms_value_clear(&total[i].value);
	}
	totals->key[index] = subject->key + 1;
	return total;
}

static int fold(struct pms_totals *totals, const struct pms_fold *fold, size_t size)
{
	struct pms_total *into, *from;

	if (fold->from >= totals->key_capacity || !totals->key[fold->from])
		return 0;
	into = totals_of(totals,
			 &(struct pms_subject){ .index = fold->into, .key = fold->into_key }, size);
	if (!into)
		return -ENOMEM;
	from = &totals->total[fold->from * size];
	for (size_t i = 0; i < size; i++) {
		pms_value_accumulate(&into[i].value, &from[i].value, false);
		into[i].calls += from[i].calls;
		into[i].owed_ns += from[i].owed_ns;
		into[i].owed_count += from[i].owed_count;
		into[i].lapses.scaled_ns = MAX(into[i].lapses.scaled_ns, from[i].lapses.scaled_ns);
		into[i].lapses.partial_ns =
			MAX(into[i].lapses.partial_ns, from[i].lapses.partial_ns);
	}
	totals->key[fold->from] = 0;
	return 0;
}

int pms_totals_add(struct pms_totals *totals, const struct pms_scope *scope,
		   const struct pms_grid *grid, uint64_t time_ns)
{
	pmustat_value *value = grid->value;

	totals->used = true;
	for (size_t i = 0; i < scope->fold_count; i++)
		if (fold(totals, &scope->fold[i], scope->place_count * grid->columns) < 0)
			return -ENOMEM;
	for (size_t i = 0; i < scope->subject_count; i++) {
		struct pms_total *total =
			totals_of(totals, &scope->subject[i], scope->place_count * grid->columns);

		if (!total)
			return -ENOMEM;
		if (scope->subject[i].has_calls)
			scope->subject[i].calls = total->calls += scope->subject[i].calls;
		for (size_t place = 0; place < scope->place_count; place++)
			for (size_t column = 0; column < grid->columns; column++, total++, value++)
				add_value(total, value, scope, scope->plan->events.event[column],
					  time_ns);
	}
	return 0;
}

int pms_totals_date(const struct pms_totals *totals, const struct pms_scope *scope,
		    pmustat_snapshot *snapshot)
{
	size_t size = scope->place_count * snapshot->grid.columns;
	struct pms_lapses *lapses = calloc(scope->subject_count * size + 1, sizeof(*lapses));

	if (!lapses)
		return -ENOMEM;
	snapshot->lapses = lapses;
	for (size_t i = 0; i < scope->subject_count; i++) {
		const struct pms_total *total = &totals->total[scope->subject[i].index * size];

		for (size_t cell = 0; cell < size; cell++, total++, lapses++) {
			*lapses = total->lapses;
			if (owes_much(total))
				lapses->partial_ns = snapshot->time_ns;
		}
	}
	return 0;
}

enum pmustat_status pmustat_snapshot_status_since(const pmustat_snapshot *snapshot, size_t row,
						  size_t column, uint64_t time_ns)
{
	const pmustat_value *value = pms_grid_at(&snapshot->grid, row, column);
	const struct pms_lapses *lapses;

	if (!value->status || !snapshot->lapses || !pms_value_has_number(value))
		return value->status;
	lapses = &snapshot->lapses[row * snapshot->grid.columns + column];
	if (lapses->partial_ns > time_ns)
		return PMUSTAT_PARTIAL;
	/* A level is not added up, so its status is that of its last reading. */
	if (!lapses->scaled_ns && !lapses->partial_ns)
		return value->status;
	return lapses->scaled_ns > time_ns ? PMUSTAT_SCALED : PMUSTAT_EXACT;
}

void pms_totals_clear(struct pms_totals *totals)
{
	if (totals->used)
		memset(totals->key, 0, totals->key_capacity * sizeof(*totals->key));
	totals->used = false;
	pmustat_snapshot_free(totals->removed);
	totals->removed = NULL;
}

void pms_totals_free(struct pms_totals *totals)
{
	pmustat_snapshot_free(totals->removed);
	free(totals->total);
	free(totals->key);
}
