// SPDX-License-Identifier: MIT
/* Whatever is accepted as a baseline must survive being saved again, and give finite changes. */
// fuzz-arguments: cli/compare/baseline_read.c cli/compare/baseline_write.c
// fuzz-arguments: cli/compare/functions.c cli/compare/record.c cli/compare/statistics.c
// fuzz-arguments: -I/usr/include/json-c -ljson-c
#include <math.h>
#include <stdlib.h>

#include "compare/baseline.h"
#include "compare/statistics.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int read_text(const void *text, size_t size, struct record *record)
{
	FILE *file = fmemopen((void *)text, size, "r");
	int status = file ? baseline_read(file, "input", record) : -1;

	if (file)
		fclose(file);
	return status;
}

static int to_file(struct out *out, const char *data, size_t length)
{
	return fwrite(data, 1, length, out->context) == length ? 0 : -1;
}

static void save_and_read(const struct record *record, struct record *again)
{
	static struct out out;
	size_t size;
	char *text;

	out_init(&out, -1);
	out.drain = to_file;
	out.context = open_memstream(&text, &size);
	baseline_write(&out, record);
	if (out_flush(&out) || fclose(out.context) || read_text(text, size, again))
		abort();
	free(text);
}

static void check(struct series *series, const struct series *again, struct summary *last)
{
	struct summary summary;
	struct change change;

	if (series->count != again->count || series->status != again->status ||
	    series->step != again->step)
		abort();
	for (size_t i = 0; i < series->count; i++)
		if (series->value[i] != again->value[i])
			abort();
	if (series->count < LEAST_VALUES)
		return;
	sort_values(series->value, series->count);
	summary = summarise(series->value, series->count);
	allow_for_step(&summary, series->step);
	change = change_between(last->count ? last : &summary, &summary, 3);
	if (!isfinite(change.absolute.low + change.absolute.high + change.percent.value))
		abort();
	*last = summary;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct record record = { 0 }, again = { 0 };
	struct summary last = { 0 };

	if (!read_text(data, size, &record)) {
		save_and_read(&record, &again);
		for (size_t i = 0; i < record.result_count && i < again.result_count; i++)
			for (size_t j = 0; j < record.result[i].series_count; j++)
				check(&record.result[i].series[j], &again.result[i].series[j],
				      &last);
	}
	record_free(&record);
	record_free(&again);
	return 0;
}
