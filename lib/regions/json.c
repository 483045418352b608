// SPDX-License-Identifier: MIT
/* Regions as JSON: an object for each line, with the keys that the command uses. */
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "regions/recorder.h"
#include "regions/regions.h"

/* As in the command's output, a byte that is not UTF-8 becomes the four characters \xNN. */
static void write_string(FILE *file, const char *before, const char *text)
{
	fprintf(file, "%s\"", before);
	for (size_t left = strlen(text), length; left; text += length, left -= length) {
		unsigned char first = *text;
		mbstate_t state = { 0 };
		wchar_t wide;

		length = mbrtowc(&wide, text, left, &state);
		if (length > left || wide > 0x10ffff) {
			fprintf(file, "\\\\x%02x", first);
			length = 1;
		} else if (first < ' ' || first == '"' || first == '\\') {
			fprintf(file, "\\u%04x", first);
		} else {
			fwrite(text, 1, length, file);
		}
	}
	fputc('"', file);
}

static void begin(FILE *file, const char *key, const char *name, const struct pmustat_row *row)
{
	write_string(file, key, name);
	write_string(file, ",\"region\":", row->label);
	fprintf(file, ",\"calls\":%" PRIu64, row->calls);
}

static void end(FILE *file, enum pmustat_status status, const char *reason)
{
	write_string(file, ",\"status\":", pmustat_status_name(status));
	if (reason)
		write_string(file, ",\"reason\":", reason);
	fputs("}\n", file);
}

static void write_count(FILE *file, const struct pmustat_row *row, const char *event,
			const pmustat_value *value)
{
	begin(file, "{\"event\":", event, row);
	if (pmustat_status_has_number(value->status))
		fprintf(file, ",\"count\":%" PRIu64 ",\"self\":%" PRIu64 ",\"raw\":%" PRIu64,
			value->count, value->self, value->raw);
	else
		fputs(",\"count\":null,\"self\":null,\"raw\":null", file);
	fprintf(file, ",\"enabled\":%" PRIu64 ",\"event-runtime\":%" PRIu64, value->enabled_ns,
		value->running_ns);
	end(file, value->status, value->reason);
}

static void write_metric(FILE *file, const struct pmustat_row *row,
			 const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	begin(file, "{\"metric\":", info->name, row);
	if (info->pmu)
		write_string(file, ",\"pmu\":", info->pmu);
	if (pmustat_status_has_number(value->status))
		fprintf(file, ",\"value\":%.17g", value->value);
	else
		fputs(",\"value\":null", file);
	write_string(file, ",\"metric-unit\":", info->unit);
	if (info->upper_bound)
		fputs(",\"bound\":\"upper\"", file);
	if (value->implausible)
		fputs(",\"implausible\":true", file);
	end(file, value->status, value->reason);
}

static void write_rows(FILE *file, const pmustat_snapshot *snapshot)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(snapshot);
	struct pmustat_metric_value metric;
	const struct pmustat_row *row;

	for (size_t at = 0; (row = pmustat_snapshot_row(snapshot, at)); at++) {
		for (size_t i = 0; row->has_calls && i < pmustat_plan_event_count(plan); i++)
			write_count(file, row, pmustat_plan_event(plan, i)->name,
				    &pmustat_snapshot_values(snapshot, at)[i]);
		for (size_t i = 0; row->has_calls && i < pmustat_plan_metric_count(plan); i++) {
			pmustat_snapshot_metric(snapshot, at, i, false, &metric);
			if (!metric.absent)
				write_metric(file, row, pmustat_plan_metric(plan, i), &metric);
		}
	}
}

static int write_text(const pmustat_snapshot *snapshot, char **result)
{
	/* Without C.UTF-8, every byte above 127 is escaped. */
	locale_t plain =
		newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) ?: newlocale(LC_CTYPE_MASK, "C", NULL);
	char *text = NULL;
	size_t length;
	FILE *file = plain ? open_memstream(&text, &length) : NULL;

	if (file) {
		locale_t callers = uselocale(plain);

		write_rows(file, snapshot);
		uselocale(callers);
	}
	if (plain)
		freelocale(plain);
	return file ? pms_take_text(file, &text, result) : -ENOMEM;
}

int pmustat_regions_json(pmustat_regions *regions, bool reset, char **result)
{
	pmustat_snapshot *snapshot = NULL;
	int ret;

	if (!regions)
		return -EINVAL;
	/* Metrics use the plan's host, which is for one thread at a time. */
	pms_regions_lock();
	ret = pms_regions_snapshot(regions, reset, &snapshot) ?: write_text(snapshot, result);
	pms_regions_unlock();
	pmustat_snapshot_free(snapshot);
	return ret;
}
