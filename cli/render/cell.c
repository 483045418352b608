// SPDX-License-Identifier: MIT
/* Places, counts and shares as text. */
#include "render/cell.h"

#include <stdio.h>

size_t format_place(char *text, enum pmustat_split split, const struct pmustat_row *row)
{
	if (split && (row->folded || row->unattributed) && !row_label(row))
		return sprintf(text, "%s", row->label ?: PMUSTAT_OTHERS);
	switch (split) {
	case PMUSTAT_SPLIT_CPU:
		return 3 + format_u64(stpcpy(text, "CPU"), row->cpu);
	case PMUSTAT_SPLIT_CORE:
		return sprintf(text, "S%d-D%d-C%d", row->socket, row->die, row->core);
	case PMUSTAT_SPLIT_CACHE:
		return sprintf(text, "S%d-D%d-L%d-ID%d", row->socket, row->die, row->cache_level,
			       row->cache);
	case PMUSTAT_SPLIT_CLUSTER:
		return sprintf(text, "S%d-D%d-CLS%d", row->socket, row->die, row->cluster);
	case PMUSTAT_SPLIT_DIE:
		return sprintf(text, "S%d-D%d", row->socket, row->die);
	case PMUSTAT_SPLIT_SOCKET:
		return 1 + format_u64(stpcpy(text, "S"), row->socket);
	case PMUSTAT_SPLIT_NODE:
		return 1 + format_u64(stpcpy(text, "N"), row->node);
	case PMUSTAT_SPLIT_THREAD:
		return sprintf(text, "%.64s-%d", row->thread, row->tid);
	default:
		*text = '\0';
		return 0;
	}
}

bool place_has_cpu_count(enum pmustat_split split)
{
	return split != PMUSTAT_SPLIT_NONE && split != PMUSTAT_SPLIT_CPU &&
	       split != PMUSTAT_SPLIT_THREAD;
}

static size_t format_scaled(char *text, double scale, uint64_t count, unsigned int decimals)
{
	uint64_t whole = scale < 0x1p63 ? (uint64_t)scale : 0, product;

	/* A double would lose the low digits of a large count. */
	if ((double)whole == scale && !__builtin_mul_overflow(count, whole, &product))
		return format_u64(text, product);
	return format_fixed(text, (double)count * scale, (double)whole == scale ? 0 : decimals);
}

size_t format_count(char *text, const struct pmustat_event_info *event, uint64_t count)
{
	return format_scaled(text, event->scale, count, 2);
}

size_t format_precise(char *text, const struct pmustat_event_info *event, uint64_t count)
{
	return format_scaled(text, event->scale, count, 6);
}

/* From 100 up, the rest is at most half a percent. */
size_t format_mean(char *text, const struct pmustat_event_info *event, uint64_t count, double rest)
{
	return rest != 0 && count < 100 ? format_metric(text, ((double)count + rest) * event->scale)
					: format_count(text, event, count);
}

/* A double has no room for the decimals of a larger count. */
size_t format_precise_mean(char *text, const struct pmustat_event_info *event, uint64_t count,
			   double rest)
{
	return rest != 0 && count < 1000000000
		       ? format_fixed(text, ((double)count + rest) * event->scale, 6)
		       : format_precise(text, event, count);
}

size_t format_metric(char *text, double value)
{
	double size = value < 0 ? -value : value;
	unsigned int decimals = 2;

	for (; size > 0 && size < 0.1 && decimals < 9; decimals++)
		size *= 10;
	return format_fixed(text, value, decimals);
}

size_t format_for_table(char *text, const struct report *report, enum pmustat_status status)
{
	if (!pmustat_status_has_number(status))
		return sprintf(text, "<%s>", pmustat_status_name(status));
	return report->ungrouped ? strlen(text) : group_thousands(text);
}

unsigned int measured_share(const pmustat_value *value)
{
	double share;

	if (value->running_ns >= value->enabled_ns)
		return pmustat_status_has_number(value->status) ? 10000 : 0;
	share = 10000.0 * (double)value->running_ns / (double)value->enabled_ns + 0.5;
	return share < 9999 ? (unsigned int)share : 9999;
}
