// SPDX-License-Identifier: MIT
/*
 * Most cgroups of a large tree do nothing in an interval, and their lines differ only in the label.
 * Those lines are formatted once, and then copied around each label.
 */
#include "render/idle_rows.h"

#include <stdlib.h>

#include "common/escape.h"

#define MOST_COLUMNS 64
#define LONGEST_LABEL 1024
#define PIECE 32

/* An idle row's lines, with one byte where each has the label. */
struct pattern {
	struct out text;
	size_t hole[MOST_COLUMNS];
	bool tried, usable;
};

static bool is_idle(const struct record *record)
{
	for (size_t i = 0; i < record->order->count; i++) {
		const pmustat_value *value = &record->values[i];

		if (value->count || value->enabled_ns || value->running_ns || value->status ||
		    value->absent || value->reason)
			return false;
	}
	return record->label && *record->label;
}

static void write_counts(const struct record *record)
{
	for (size_t i = 0; i < record->order->count; i++) {
		size_t column = record->order->column[i];

		if (!record->values[column].absent)
			record->report->format->count(record, column,
						      order_event(record->order, column));
	}
}

static int refuse(struct out *out, const char *data, size_t length)
{
	(void)out;
	(void)data;
	(void)length;
	return -ENOSPC;
}

/* Written with two labels, the lines differ just where the label stands. */
static bool make_pattern(struct pattern *pattern, struct record record)
{
	struct out *out = record.out = &pattern->text;
	size_t holes = 0, length;

	out_init(out, -1);
	out->drain = refuse;
	record.label = "A";
	write_counts(&record);
	length = out->used;
	record.label = "B";
	write_counts(&record);
	if (out->error || out->used != 2 * length)
		return false;
	for (size_t i = 0; i < length && holes < record.order->count; i++)
		if (out->buffer[i] != out->buffer[length + i])
			pattern->hole[holes++] = i;
	out->used = length;
	return holes == record.order->count;
}

/* Pieces of a fixed size need no call. Both sides have room for one too many. */
static inline char *copy(char *to, const char *from, size_t size)
{
	for (size_t i = 0; i < size; i += PIECE)
		memcpy(to + i, from + i, PIECE);
	return to + size;
}

static bool fill_pattern(const struct pattern *pattern, const struct record *record)
{
	const size_t size = strlen(record->label), columns = record->order->count;
	const size_t total = pattern->text.used + columns * (size - 1);
	const char *text = pattern->text.buffer;
	char label[LONGEST_LABEL + PIECE], *at;
	size_t from = 0;

	if (size > LONGEST_LABEL || total + PIECE > sizeof(record->out->buffer) ||
	    !is_plain_csv(record->label, record->report->separator))
		return false;
	memcpy(label, record->label, size);
	at = out_room(record->out, total + PIECE);
	for (size_t i = 0; i < columns; from = pattern->hole[i++] + 1)
		at = copy(copy(at, text + from, pattern->hole[i] - from), label, size);
	copy(at, text + from, pattern->text.used - from);
	record->out->used += total;
	return true;
}

static bool suits(const struct record *record)
{
	const struct report *report = record->report;

	return pmustat_snapshot_row_count(record->snapshot) > 8 && !report->split &&
	       !report->repeated && !strpbrk(report->separator, "AB") &&
	       record->order->count == record->order->events &&
	       record->order->count <= MOST_COLUMNS &&
	       !pmustat_plan_metric(pmustat_snapshot_plan(record->snapshot), 0);
}

void write_mostly_idle_records(struct record *record)
{
	struct pattern *pattern = suits(record) ? malloc(sizeof(*pattern)) : NULL;

	if (!pattern) {
		write_records(record);
		return;
	}
	pattern->tried = pattern->usable = false;
	for (size_t row = 0; record_seek(record, row); row++) {
		bool idle = is_idle(record);

		if (idle && !pattern->tried)
			pattern->usable = make_pattern(pattern, *record);
		pattern->tried |= idle;
		if (!idle || !pattern->usable || !fill_pattern(pattern, record))
			write_counts(record);
	}
	free(pattern);
}
