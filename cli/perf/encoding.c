// SPDX-License-Identifier: MIT
/* An event's terms as `perf list --details` writes them: in hexadecimal, and a vendor's sorted. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "perf/list.h"

#define MOST_TERMS 64

/* The event's code comes before these, and a filter or an extra register after them. */
static const char *const known[] = { "any",	"ch_mask",   "cmask",	   "edge",
				     "fc_mask", "inv",	     "period",	   "umask",
				     "type",	"rdwrmask",  "enallcores", "enallslices",
				     "sliceid", "threadmask" };

struct term {
	const char *text;
	int length;
	size_t rank;
};

static size_t rank_of(const char *text, size_t index)
{
	size_t length = strcspn(text, "=,/"), count = sizeof(known) / sizeof(*known);

	for (size_t i = 0; index && i < count; i++)
		if (!strncmp(known[i], text, length) && !known[i][length])
			return 1 + i;
	return index ? count + index : 0;
}

static int compare_terms(const void *left, const void *right)
{
	const struct term *a = left, *b = right;

	return (a->rank > b->rank) - (a->rank < b->rank);
}

static size_t write_term(char *text, size_t size, char before, const struct term *term)
{
	int name = (int)strcspn(term->text, "=,/");
	char *end = NULL;
	uint64_t value = name < term->length ? strtoull(term->text + name + 1, &end, 0) : 0;

	if (end != term->text + term->length)
		return snprintf(text, size, "%c%.*s", before, term->length, term->text);
	return snprintf(text, size, "%c%.*s=%#" PRIx64, before, name, term->text, value);
}

const char *perf_encoding(const struct pmustat_entry *event, char *text, size_t size)
{
	const char *at = strchr(event->definition, '/');
	struct term term[MOST_TERMS];
	size_t count = 0, used;
	char period[32], unit[256];

	for (; *at && at[1]; at += 1 + term[count++].length) {
		if (count == MOST_TERMS - 1)
			return event->definition;
		term[count] =
			(struct term){ at + 1, (int)strcspn(at + 1, ",/"), rank_of(at + 1, count) };
	}
	if (event->period)
		term[count++] = (struct term){
			period, snprintf(period, sizeof(period), "period=%#" PRIx64, event->period),
			rank_of("period", 1)
		};
	if (event->topic)
		qsort(term, count, sizeof(*term), compare_terms);
	used = snprintf(text, size, "%s", perf_unit_of(event, unit, sizeof(unit)));
	for (size_t i = 0; i < count && used < size; i++)
		used += write_term(text + used, size - used, i ? ',' : '/', &term[i]);
	if (used < size)
		snprintf(text + used, size - used, count ? "/" : "//");
	return text;
}
