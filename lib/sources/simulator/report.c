// SPDX-License-Identifier: MIT
/* Adding up the simulator's records, and checking that none is missing. */
#include "sources/simulator/report.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

#define LARGEST_REPORT (1U << 30)

struct reader {
	struct pms_sim_report *report;
	bool by_program;
	int64_t running; /* processes that have started and not ended */
	/* By program: the processes that have counts and no name yet. Few run at once. */
	struct unnamed {
		int pid;
		size_t item;
	} * unnamed;
	size_t unnamed_count, unnamed_capacity;
};

static void add_counts(struct pms_sim_item *item, const uint64_t *count)
{
	for (size_t i = 0; i < SIM_COUNTERS; i++)
		item->count[i] += count[i];
}

static struct pms_sim_item *new_item(struct pms_sim_report *report, const char *label)
{
	if (pms_grow(&report->item, &report->capacity, report->count + 1, sizeof(*report->item)) <
	    0)
		return NULL;
	report->item[report->count].label = label;
	return &report->item[report->count++];
}

static struct unnamed *find_process(struct reader *reader, int pid)
{
	for (size_t i = reader->unnamed_count; i--;)
		if (reader->unnamed[i].pid == pid)
			return &reader->unnamed[i];
	if (pms_grow(&reader->unnamed, &reader->unnamed_capacity, reader->unnamed_count + 1,
		     sizeof(*reader->unnamed)) < 0 ||
	    !new_item(reader->report, ""))
		return NULL;
	reader->unnamed[reader->unnamed_count] = (struct unnamed){ pid, reader->report->count - 1 };
	return &reader->unnamed[reader->unnamed_count++];
}

/* A process is named by its last program, which its end gives. */
static int take_counts(struct reader *reader, const struct sim_record *record, const char *text)
{
	struct unnamed *process = reader->by_program ? find_process(reader, record->pid) : NULL;
	struct pms_sim_item *item = process		 ? &reader->report->item[process->item]
				    : reader->by_program ? NULL
							 : new_item(reader->report, text);

	if (!item)
		return -ENOMEM;
	add_counts(item, record->count);
	if (record->kind == SIM_END) {
		item->label = text;
		item->processes = 1;
		*process = reader->unnamed[--reader->unnamed_count];
	}
	return 0;
}

static int take_record(struct reader *reader, const struct sim_record *record, const char *text,
		       pmustat_error *error)
{
	reader->running += record->kind == SIM_START || record->kind == SIM_FORK;
	reader->running -= record->kind == SIM_END || record->kind == SIM_FORK_FAILED;
	if (record->kind == SIM_START)
		reader->report->simulator = text;
	if (record->kind == SIM_ERROR)
		return pms_fail(error, -ENOEXEC, "%s", text);
	if ((record->kind == SIM_COUNTS || (record->kind == SIM_END && reader->by_program)) &&
	    take_counts(reader, record, text) < 0)
		return pms_no_memory(error);
	return 0;
}

static int take_records(struct reader *reader, size_t length, pmustat_error *error)
{
	const char *at = reader->report->data, *end = at + length;
	int ret = 0;

	while (!ret && at < end) {
		const struct sim_record *record = (const struct sim_record *)at;
		const char *text = at + sizeof(*record);

		if ((size_t)(end - at) < sizeof(*record) || !record->text_size ||
		    record->text_size % 8 || record->text_size > (size_t)(end - text) ||
		    text[record->text_size - 1])
			return pms_fail(error, -EBADMSG, "the simulator's counts are damaged");
		at = text + record->text_size;
		ret = take_record(reader, record, text, error);
	}
	if (ret || (reader->report->simulator && !reader->running))
		return ret;
	if (!reader->report->simulator)
		return pms_fail(
			error, -ENOEXEC,
			"the simulator could not start the command; it runs 64-bit programs "
			"that are readable and not set-ID");
	pms_error_set(error, -ECHILD, false,
		      "%lld of the command's processes did not finish on the simulated CPU",
		      (long long)reader->running);
	pms_remedy(error, "if they still run, use --wait-children; one that got SIGKILL, or is a "
			  "32-bit program, cannot be counted");
	return -ECHILD;
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp(((const struct pms_sim_item *)a)->label,
		      ((const struct pms_sim_item *)b)->label);
}

static void merge_namesakes(struct pms_sim_report *report)
{
	struct pms_sim_item *last = report->item;

	if (!report->count)
		return;
	qsort(report->item, report->count, sizeof(*report->item), compare_labels);
	for (const struct pms_sim_item *item = last + 1; item < report->item + report->count;
	     item++) {
		if (compare_labels(item, last)) {
			*++last = *item;
			continue;
		}
		add_counts(last, item->count);
		last->processes += item->processes;
	}
	report->count = last + 1 - report->item;
}

int pms_sim_report_read(struct pms_sim_report *report, const char *path, bool by_program,
			pmustat_error *error)
{
	struct reader reader = { .report = report, .by_program = by_program };
	size_t length;
	int ret = pms_read_file(AT_FDCWD, path, LARGEST_REPORT, &report->data, &length);

	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read the simulator's counts");
	ret = take_records(&reader, length, error);
	free(reader.unnamed);
	if (!ret)
		merge_namesakes(report);
	return ret;
}

void pms_sim_report_free(struct pms_sim_report *report)
{
	free(report->item);
	free(report->data);
	*report = (struct pms_sim_report){ 0 };
}
