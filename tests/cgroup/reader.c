// SPDX-License-Identifier: MIT
/*
 * reader EVENTS ROWS CGROUP...: a meter that is read only when told, so that a test decides what
 * happens between two reads. On "r" it prints a snapshot, on "s" it is serviced, and on "p" and "c"
 * it pauses and continues; "." ends a reply. With FIRST_AS set, it first tries as that user. A
 * CGROUP that begins with ^ is a list of patterns.
 */
#include <err.h>
#include <inttypes.h>
#include <pmustat/pmustat.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pmustat_error problem;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", problem.message);
}

static void print_snapshot(pmustat_meter *meter)
{
	pmustat_snapshot *snapshot;

	check(pmustat_meter_read(meter, &snapshot, &problem));
	for (size_t i = 0; i < pmustat_snapshot_row_count(snapshot); i++) {
		const struct pmustat_row *row = pmustat_snapshot_row(snapshot, i);
		const pmustat_value *value = pmustat_snapshot_values(snapshot, i);

		for (size_t j = 0; j < pmustat_plan_event_count(pmustat_meter_plan(meter)); j++)
			printf("%s %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %s\n",
			       pmustat_plan_event(pmustat_meter_plan(meter), j)->name,
			       pmustat_status_name(value[j].status), value[j].count, value[j].self,
			       row->cgroup_id, row->removed, row->cgroup);
	}
	pmustat_snapshot_free(snapshot);
}

static void try_as(const char *user, pmustat_plan *plan,
		   const struct pmustat_meter_options *options)
{
	pmustat_meter *meter = NULL;

	if (seteuid(strtoul(user, NULL, 10)))
		err(1, "seteuid");
	pmustat_meter_open(plan, options, &meter, NULL);
	pmustat_close(meter);
	if (seteuid(getuid()))
		err(1, "seteuid");
}

int main(int argc, char **argv)
{
	struct pmustat_meter_options options = { .size = sizeof(options),
						 .target = PMUSTAT_TARGET_CGROUPS };
	const char *user = getenv("FIRST_AS");
	pmustat_meter *meter;
	pmustat_host *host;
	pmustat_plan *plan;

	if (argc < 4)
		errx(2, "too few arguments");
	options.cgroup_limit = strtoul(argv[2], NULL, 10);
	options.cgroups = (const char *const *)argv + 3;
	options.cgroup_patterns = *argv[3] == '^' ? argv[3] : NULL;
	options.cgroup_count = options.cgroup_patterns ? 0 : argc - 3;
	check(pmustat_host_open(NULL, &host, &problem));
	check(pmustat_plan_new(host, NULL, &plan, &problem));
	check(pmustat_plan_add_events(plan, argv[1], &problem));
	check(pmustat_plan_finish(plan, &problem));
	if (user)
		try_as(user, plan, &options);
	check(pmustat_meter_open(plan, &options, &meter, &problem));
	for (int order = 0; order != EOF; order = getchar()) {
		if (order == 'r')
			print_snapshot(meter);
		if (order == 's')
			check(pmustat_meter_service(meter, &problem));
		if (order == 'p' || order == 'c')
			check(pmustat_meter_pause(meter, order == 'p', &problem));
		puts(".");
		fflush(stdout);
	}
	pmustat_close(meter);
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return 0;
}
