// SPDX-License-Identifier: MIT
/* Regions as a table. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan/plan.h"
#include "regions/regions.h"

#define VALUE_WIDTH 16

struct table {
	const pmustat_plan *plan;
	FILE *file;
	int name_width;
};

/* Control characters in a name must not reach a terminal. */
static void write_name(FILE *file, const char *name, int width)
{
	for (; *name; name++, width--)
		fputc((unsigned char)*name < ' ' || *name == 0x7f ? '?' : *name, file);
	fprintf(file, "%*s", width > 0 ? width : 0, "");
}

static int value_width(const struct pms_event *event)
{
	int length = (int)strlen(event->info.name);

	return length > VALUE_WIDTH ? length : VALUE_WIDTH;
}

static void measure(struct table *table, const struct pmustat_region *region)
{
	int width = 2 * (int)region->depth + (int)strlen(region->name);

	if (table->name_width < width)
		table->name_width = width;
}

static void write_row(const struct table *table, const struct pmustat_region *region)
{
	int indent = 2 * (int)region->depth;

	fprintf(table->file, "%*s", indent, "");
	write_name(table->file, region->tid ? "" : region->name, table->name_width - indent);
	if (region->tid > 0)
		fprintf(table->file, " %8d", region->tid);
	else
		fprintf(table->file, " %8s", region->tid ? "exited" : "all");
	fprintf(table->file, " %10" PRIu64, region->calls);
	for (size_t i = 0; i < table->plan->events.count; i++) {
		const pmustat_value *value = &region->values[i];
		const char *status = pmustat_status_name(value->status);
		char text[64];

		if (!pmustat_status_has_number(value->status))
			snprintf(text, sizeof(text), "<%s>", status);
		else
			snprintf(text, sizeof(text), "%s%s%" PRIu64, value->status ? status : "",
				 value->status ? " " : "", value->count);
		fprintf(table->file, "  %*s", value_width(table->plan->events.event[i]), text);
	}
	fputc('\n', table->file);
}

int pms_take_text(FILE *file, char **text, char **result)
{
	bool failed = ferror(file);

	if (fclose(file) || failed || !*text) {
		free(*text);
		return -ENOMEM;
	}
	*result = *text;
	return 0;
}

int pmustat_regions_report(pmustat_regions *regions, char **result)
{
	struct table table = { .plan = pmustat_regions_plan(regions),
			       .name_width = strlen("region") };
	char *text = NULL;
	struct pmustat_region *region;
	size_t length, count;
	int ret = regions ? pms_regions_list(regions, &region, &count) : -EINVAL;

	if (ret < 0)
		return ret;
	table.file = open_memstream(&text, &length);
	if (!table.file) {
		free(region);
		return -ENOMEM;
	}
	for (size_t i = 0; i < count; i++)
		measure(&table, &region[i]);
	fprintf(table.file, "%-*s %8s %10s", table.name_width, "region", "thread", "calls");
	for (size_t i = 0; i < table.plan->events.count; i++) {
		const struct pms_event *event = table.plan->events.event[i];

		fprintf(table.file, "  %*s", value_width(event) - (int)strlen(event->info.name),
			"");
		write_name(table.file, event->info.name, 0);
	}
	fputc('\n', table.file);
	for (size_t i = 0; i < count; i++)
		write_row(&table, &region[i]);
	free(region);
	return pms_take_text(table.file, &text, result);
}
