// SPDX-License-Identifier: MIT
/*
 * stat's report, from counts that a test chooses, so that formulas can be checked for CPUs that are
 * not at hand. It takes stat's options for what to count, with -a, -C, -j, -c (--csv), -x (as -x,),
 * -T (--topdown) and -L (--td-level), and then pairs of an event's name and
 * "RAW[,ENABLED,RUNNING]". Any other event's count is made from its encoding and the seed of -s, so
 * that it is the same under every spelling.
 */
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/request.h"
#include "meter/snapshot.h"
#include "render/format.h"

#define SECOND_NS 1000000000

static uint64_t seed;

static uint64_t made_up_count(const struct pms_part *part)
{
	uint64_t hash = 0;

	for (int i = 0; i < 4; i++)
		hash = (hash + part->encoding.config[i] % 999983) * 7919;
	hash += (uint64_t)part->encoding.type * 104729;
	hash += part->encoding.flags & (PMS_EXCLUDE_USER | PMS_EXCLUDE_KERNEL);
	return 1000 + hash % 899981 * (hash % 7001 * seed + 1) % 899981;
}

static void choose(pmustat_value *value, const struct pms_event *event, char **pairs)
{
	uint64_t number[3] = { event->parts ? 0 : SECOND_NS, SECOND_NS, SECOND_NS };
	const char *name = event->info.name;

	for (const struct pms_part *part = event->parts; part; part = part->next)
		number[0] += made_up_count(part);
	for (; pairs[0] && pairs[1]; pairs += 2) {
		char *at = pairs[1];

		for (int i = 0; i < 3 && *at && !strcasecmp(pairs[0], name); i++, at += *at == ',')
			number[i] = strtoull(at, &at, 10);
	}
	pms_value_set(value, number[0], number[1], number[2]);
}

static int replay(const pmustat_plan *plan, struct report *report, char **pairs)
{
	pmustat_snapshot *snapshot = pms_snapshot_new(plan, 1, 0);

	if (!snapshot)
		return fail("out of memory");
	snapshot->row[0] = (struct pmustat_row){
		.cpu = -1, .socket = -1, .node = -1, .parent = PMUSTAT_NO_ROW
	};
	snapshot->time_ns = snapshot->elapsed_ns = SECOND_NS;
	for (size_t column = 0; column < pmustat_plan_event_count(plan); column++)
		choose(pms_grid_at(&snapshot->grid, 0, column), plan->events.event[column], pairs);
	report_snapshot(report, snapshot, NULL);
	pmustat_snapshot_free(snapshot);
	return finish_output(report->out, "the report");
}

struct job {
	struct request request;
	struct report report;
};

static int take_letter(void *state, int code)
{
	struct request *request = &((struct job *)state)->request;
	struct report *report = &((struct job *)state)->report;

	if (code == 'a' || code == 'C') {
		request->meter_options =
			(struct pmustat_meter_options){ .target = PMUSTAT_TARGET_CPUS,
							.cpus = code == 'C' ? optarg : NULL };
	} else if (code == 'c' || code == 'j' || code == 'x') {
		report->format = code == 'c'   ? &csv_format
				 : code == 'j' ? &json_format
					       : &separated_format;
	} else if (code == 's') {
		seed = strtoull(optarg, NULL, 10);
	} else {
		request->topdown = true;
		request->topdown_levels = code == 'L' ? strtoul(optarg, NULL, 10) : 1;
		report->conclusions = code == 'L';
	}
	return 0;
}

#define OPTIONS_OF struct job
/* clang-format off */
#define LETTER(code, has_arg) { "", code, CALLS(has_arg, take_letter, code) }
/* clang-format on */
static const struct verb_option letters[] = {
	LETTER('a', no_argument),
	LETTER('C', required_argument),
	LETTER('c', no_argument),
	LETTER('j', no_argument),
	LETTER('x', no_argument),
	LETTER('s', required_argument),
	LETTER('T', no_argument),
	LETTER('L', required_argument),
	SHARED(what),
	SHARED(system),
	END_OF_OPTIONS,
};

int main(int argc, char **argv)
{
	static struct out out;
	struct job job = { .report = { .format = &table_format, .out = &out, .separator = "," } };
	pmustat_error error;
	int status;

	out_init(&out, STDOUT_FILENO);
	status = parse_stat_options(letters, &job, false, argc, argv)
			 ?: request_open_plan(&job.request);
	if (!status && pms_plan_finish(job.request.plan, false, &error) < 0)
		status = fail_with(&error, NULL);
	if (!status)
		status = replay(job.request.plan, &job.report, argv + optind);
	request_free(&job.request);
	return status;
}
