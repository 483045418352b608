// SPDX-License-Identifier: MIT
/* Opening and reading the meters behind /metrics. */
#include "serve/exporter.h"

#include <errno.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/fail.h"
#include "serve/cost.h"
#include "serve/syntax.h"

#define DEFAULT_EVENTS                                                               \
	"cpu-clock,context-switches,cpu-migrations,page-faults,cycles,instructions," \
	"cache-references,cache-misses,branch-misses,llc_occupancy,mbm_total_bytes," \
	"core_energy,cpu_wait,cpu_throttled,memory_stall,io_stall,preemptions"

/* Metrics cover at least this long, even if two servers scrape a moment apart. */
#define SHORTEST_WINDOW_NS (4 * NS_PER_SECOND)

/* Of a hierarchy's real root. The root of a cgroup namespace has the path "/" too. */
#define ROOT_CGROUP_ID 1

static int open_feed(struct exporter *exporter, pmustat_plan *plan,
		     struct pmustat_meter_options options)
{
	struct feed *feed = &exporter->feed[exporter->feed_count];
	pmustat_error error;
	int ret;

	options.size = sizeof(options);
	options.cumulative = true;
	ret = pmustat_meter_open(plan, &options, &feed->meter, &error);
	/* The second meter may have nothing to add: some events are known only for cgroups. */
	if (exporter->feed_count && (ret == -EOPNOTSUPP || ret == -EACCES))
		return 0;
	exporter->feed_count++;
	if (ret < 0 || pmustat_meter_read(feed->meter, &feed->older.total, &error) < 0)
		return fail_with(&error, NULL);
	return 0;
}

static bool lacks_some(const pmustat_snapshot *first)
{
	const pmustat_value *value = pmustat_snapshot_values(first, 0);

	for (size_t i = 0; i < pmustat_plan_event_count(pmustat_snapshot_plan(first)); i++)
		if (pmustat_status_about(value[i].status)->refused)
			return true;
	return false;
}

/* Log the events that are refused, except for defaults that the machine lacks. */
static void log_refusals(const pmustat_snapshot *cgroups, const pmustat_snapshot *machine,
			 bool defaults)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(cgroups);
	const pmustat_value *all = pmustat_snapshot_values(machine, 0);

	for (size_t i = 0;
	     pmustat_snapshot_row_count(cgroups) && i < pmustat_plan_event_count(plan); i++) {
		const struct pmustat_event_info *event = pmustat_plan_event(plan, i);
		const pmustat_value *top =
			pmustat_snapshot_values(cgroups, leading_row(cgroups, i));
		const pmustat_value *value = event->machine ? &all[i] : &top[i];

		if (!value->absent && (value->status == PMUSTAT_DENIED ||
				       (value->status == PMUSTAT_UNSUPPORTED && !defaults)))
			fail("%s is not exported%s: %s", event->name,
			     pmustat_status_has_number(all[i].status) ? " for cgroups" : "",
			     value->reason ?: pmustat_status_name(value->status));
	}
}

static void close_feeds(struct exporter *exporter)
{
	while (exporter->feed_count) {
		struct feed *feed = &exporter->feed[--exporter->feed_count];

		pmustat_snapshot_free(feed->older.total);
		pmustat_snapshot_free(feed->newer.total);
		pmustat_close(feed->meter);
		*feed = (struct feed){ 0 };
	}
}

static bool is_whole(const struct exporter *exporter)
{
	const struct pmustat_row *top = pmustat_snapshot_row(exporter->feed[0].older.total, 0);

	return top && top->cgroup_id == ROOT_CGROUP_ID;
}

/*
 * Below the root, the machine's totals need a meter of their own, and each gets half the counters.
 * That plan is made first, because the kernel is slow to free the counters of a closed meter.
 */
static int open_defaults(struct exporter *exporter, struct request *request,
			 struct pmustat_meter_options options)
{
	struct pmustat_plan_options for_two = request->plan_options;
	pmustat_plan *unused = NULL, *halved;
	pmustat_error error;
	int status;

	for_two.meters = 2;
	if (pmustat_plan_new(request->host, &for_two, &unused, &error) < 0 ||
	    pmustat_plan_add_events(unused, DEFAULT_EVENTS, &error) < 0 ||
	    pmustat_plan_finish(unused, &error) < 0)
		status = fail_with(&error, NULL);
	else
		status = open_feed(exporter, request->plan, options);
	if (!status && !is_whole(exporter)) {
		close_feeds(exporter);
		halved = unused;
		unused = request->plan;
		request->plan = halved;
		status = open_feed(exporter, halved, options);
	}
	pmustat_plan_free(unused);
	return status;
}

int exporter_open(struct exporter *exporter, struct request *request)
{
	bool defaults = request_is_empty(request);
	struct pmustat_meter_options options;
	bool everything = !request->cgroups.count, whole;

	request->plan_options.spare = defaults ? SPARE_COUNTERS : 0;
	if (defaults && texts_add(&request->events, DEFAULT_EVENTS))
		return EXIT_OWN;
	if (request_default_cgroup(request) || request_open_plan(request))
		return EXIT_OWN;
	options = request->meter_options;
	options.cgroup_limit = exporter->exposition.limit =
		options.cgroup_limit ?: DEFAULT_CGROUP_LIMIT;
	exporter->exposition.removed.limit = options.cgroup_limit;
	exporter->exposition.names = &request->names;
	exporter->cpus = options.cpus;
	exporter->start_time_ns = clock_ns(CLOCK_REALTIME);
	if (defaults ? open_defaults(exporter, request, options)
		     : open_feed(exporter, request->plan, options))
		return EXIT_OWN;

	/* A second meter takes counters of its own, so it counts only what the first cannot see. */
	whole = exporter->exposition.whole = is_whole(exporter);
	if (everything && !whole)
		fail("only this container's cgroups are visible; for the host's, mount its /sys/fs/cgroup below --host-root");
	if ((!whole || lacks_some(exporter->feed[0].older.total)) &&
	    open_feed(exporter, request->plan,
		      (struct pmustat_meter_options){ .target = PMUSTAT_TARGET_CPUS,
						      .cpus = options.cpus,
						      .off_core_only = whole }))
		return EXIT_OWN;
	log_refusals(exporter->feed[0].older.total,
		     exporter->feed[exporter->feed_count - 1].older.total, defaults);
	return series_of_plan(request->plan, &exporter->exposition.list);
}

static bool has_metrics(const struct feed *feed)
{
	return pmustat_plan_metric_count(pmustat_meter_plan(feed->meter));
}

/* A meter reports a removed cgroup once, so every read looks for those. */
static int read_totals(struct exporter *exporter, const struct feed *feed, pmustat_snapshot **total,
		       pmustat_error *error)
{
	int ret = pmustat_meter_read(feed->meter, total, error);

	if (ret < 0)
		return ret;
	ret = workloads_update(exporter->exposition.names, *total)
		      ?: removed_add(&exporter->exposition.removed, *total,
				     exporter->exposition.names);
	if (ret < 0)
		*error = (pmustat_error){ .code = ret, .offset = -1, .message = "out of memory" };
	return ret;
}

static int read_feed(struct exporter *exporter, struct feed *feed, struct reading *reading,
		     pmustat_error *error)
{
	int ret = read_totals(exporter, feed, &reading->total, error);

	if (ret < 0)
		return ret;
	if (feed->newer.time_ns &&
	    pmustat_snapshot_time_ns(reading->total) >= feed->newer.time_ns + SHORTEST_WINDOW_NS) {
		pmustat_snapshot_free(feed->older.total);
		feed->older = feed->newer;
		feed->newer = (struct earlier){ 0 };
	}
	reading->since_ns = feed->older.time_ns;
	if (!has_metrics(feed))
		return 0;
	return pmustat_snapshot_difference(reading->total, feed->older.total, &reading->recent,
					   error);
}

static void release_reading(struct feed *feed, struct reading *reading)
{
	if (reading->total && !feed->newer.time_ns) {
		feed->newer.time_ns = pmustat_snapshot_time_ns(reading->total);
		feed->newer.total = has_metrics(feed) ? reading->total : NULL;
	}
	if (reading->total != feed->newer.total)
		pmustat_snapshot_free(reading->total);
	pmustat_snapshot_free(reading->recent);
}

/* Log a failure when it begins, not at every scrape. */
static void record_problem(struct exporter *exporter, const pmustat_error *error)
{
	if (error && !exporter->problem[0])
		fail_with(error, NULL);
	exporter->problem[0] = '\0';
	if (error)
		snprintf(exporter->problem, sizeof(exporter->problem), "%s", error->message);
}

static void expose_limit(struct exporter *exporter, struct out *out, const pmustat_snapshot *total)
{
	size_t live = 0;

	for (size_t row = 0; row < pmustat_snapshot_row_count(total); row++)
		live += !pmustat_snapshot_row(total, row)->removed;
	out_single(out, "pmustat_exporter_cgroups", "Cgroups that are watched.", live, 0);
	out_single(out, "pmustat_exporter_max_cgroups",
		   "Cgroups that can have series; the rest are folded into ancestors.",
		   exporter->exposition.limit, 0);
	out_single(out, "pmustat_exporter_dropped_cgroups_total",
		   "Removed cgroups whose final counts made room for others early.",
		   exporter->exposition.removed.lost, 0);
	if (live > exporter->exposition.limit && !exporter->folding)
		fail("there are %zu cgroups: all but %u are folded into their ancestors; see --max-cgroups and --depth",
		     live, exporter->exposition.limit);
	exporter->folding = live > exporter->exposition.limit;
}

static void expose_self(struct exporter *exporter, struct out *out)
{
	out_family(out, "pmustat_build_info", "The version of pmustat.");
	out_label(out, "pmustat_build_info{version=", pmustat_version());
	out_text(out, "} 1\n");
	if (exporter->cpus) {
		out_family(out, "pmustat_exporter_cpus_info",
			   "Every count covers only these CPUs.");
		out_label(out, "pmustat_exporter_cpus_info{cpus=", exporter->cpus);
		out_text(out, "} 1\n");
	}
	out_single(out, "pmustat_exporter_scrapes_total", "Scrapes before this one.",
		   exporter->scrapes, 0);
	out_single(out, "pmustat_exporter_scrape_cpu_seconds_total",
		   "CPU time spent on reading and formatting for them.", exporter->scrape_cpu_ns,
		   9);
	expose_cost(out, exporter->start_time_ns);
}

bool exporter_scrape(struct exporter *exporter, struct out *out)
{
	uint64_t began_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct reading reading[2] = { 0 };
	pmustat_error error;
	int ret = 0;

	for (size_t i = 0; i < exporter->feed_count && !ret; i++)
		ret = read_feed(exporter, &exporter->feed[i], &reading[i], &error);
	record_problem(exporter, ret ? &error : NULL);
	if (!ret) {
		removed_expire(&exporter->exposition.removed, clock_ns(CLOCK_MONOTONIC));
		expose(&exporter->exposition, out, reading, &reading[exporter->feed_count - 1]);
		expose_limit(exporter, out, reading[0].total);
		expose_self(exporter, out);
	}
	for (size_t i = 0; i < exporter->feed_count; i++)
		release_reading(&exporter->feed[i], &reading[i]);
	exporter->scrapes++;
	exporter->scrape_cpu_ns += clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns;
	return !ret;
}

void exporter_collect(struct exporter *exporter)
{
	pmustat_error error;
	int ret = 0;

	for (size_t i = 0; i < exporter->feed_count && !ret; i++) {
		pmustat_snapshot *snapshot = NULL;

		ret = read_totals(exporter, &exporter->feed[i], &snapshot, &error);
		pmustat_snapshot_free(snapshot);
	}
	record_problem(exporter, ret ? &error : NULL);
}

void exporter_close(struct exporter *exporter)
{
	close_feeds(exporter);
	exposition_free(&exporter->exposition);
}
