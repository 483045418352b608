// SPDX-License-Identifier: MIT
/* Reading perf counters into rows. */
#include <unistd.h>

#include "base/clock.h"
#include "host/topology.h"
#include "sources/command.h"
#include "sources/perf/perf.h"

const char pms_lost_pin[] =
	"pinned events, of this count or of another program, left it no counter; pin fewer, as with :D";
static const char lost_privilege[] =
	"user mode only: the privilege to count the kernel was given up after the plan was finished";
static const char went_offline[] = "a CPU was offline, or not being counted, for part of the time";

int pms_perf_sample(const struct pms_perf *perf, const struct pms_counter *counter,
		    struct pms_reading *now)
{
	int count = pms_group_read(counter->fd, counter->group_read, counter->members, perf->words);

	/* A member that could not be opened keeps its entry, and has no word. */
	for (int i = 0; i < count; counter++, now++) {
		if (counter->fd < 0)
			continue;
		*now = pms_group_reading(perf->words, i++);
		now->raw += counter->base.raw;
		now->enabled_ns += counter->base.enabled_ns;
		now->running_ns += counter->base.running_ns;
	}
	return count;
}

/* When a CPU goes offline the kernel stops its events for good, and says nothing. */
static bool has_stopped(struct pms_perf *perf, const struct pms_site *site, size_t index,
			uint64_t begin_ns)
{
	const struct pms_counter *counter = &perf->counter[site->first + index];
	struct pms_reading *now = &perf->delta[index];
	uint64_t enabled_ns = now->enabled_ns, due_ns = begin_ns - site->read_ns;

	if (site->tid >= 0 || counter->switched || !site->read_ns ||
	    enabled_ns - counter->last.enabled_ns >= due_ns)
		return false;
	/* The two clocks may differ a little; a clock that stands still is proof. */
	while (pms_now_ns() - begin_ns < 2000)
		;
	return pms_perf_sample(perf, counter, now) > 0 && now->enabled_ns == enabled_ns;
}

static void lose(struct pms_counter *counter, size_t members, const char *reason)
{
	for (; members; counter++) {
		if (counter->fd < 0)
			continue;
		members--;
		counter->status = PMUSTAT_NOT_COUNTED;
		counter->reason = reason;
	}
}

/* Its counters wait for the exec, and so are still at zero. */
static bool is_held(const struct pms_perf *perf, const struct pms_site *site)
{
	const struct pmustat_meter_options *options = &perf->scope->options;

	return site->tid >= 0 && options->target == PMUSTAT_TARGET_COMMAND &&
	       !options->command->started_ns;
}

/* Fill perf->delta. Returns whether the site's CPU went offline, or -errno. */
static int sample_site(struct pms_perf *perf, const struct pms_site *site, uint64_t begin_ns)
{
	struct pms_counter *counter = &perf->counter[site->first];
	bool stopped = false;

	for (size_t i = 0; i < site->count; i++) {
		perf->delta[i] = counter[i].last;
		if (counter[i].fd >= 0)
			counter[i].status = PMUSTAT_EXACT;
		if (counter[i].standby.enabled)
			pms_perf_collect_standby(perf, &counter[i]);
	}
	for (size_t i = 0; i < site->count && !is_held(perf, site); i++) {
		int count;

		if (counter[i].fd < 0 || !counter[i].members)
			continue;
		count = pms_perf_sample(perf, &counter[i], &perf->delta[i]);
		if (count < 0)
			return count;
		if (!count)
			lose(&counter[i], counter[i].members, pms_lost_pin);
		else if (count < counter[i].members || has_stopped(perf, site, i, begin_ns))
			stopped = true;
	}
	for (size_t i = 0; i < site->count; i++) {
		struct pms_reading now = perf->delta[i], last = counter[i].last;
		bool level = counter[i].part && counter[i].part->event->info.level;

		perf->delta[i] = (struct pms_reading){ level ? now.raw : now.raw - last.raw,
						       now.enabled_ns - last.enabled_ns,
						       now.running_ns - last.running_ns };
		counter[i].last = now;
	}
	return stopped;
}

/* A counter that could not be opened matters only for the time that its task spent there. */
static void add_refused(const struct pms_counter *counter, uint64_t due_ns, pmustat_value *value)
{
	if (!counter->confined || counter->fd >= 0)
		pms_value_miss(value, counter->status, counter->reason);
	else if (due_ns)
		pms_value_merge(value, &(pmustat_value){ .enabled_ns = due_ns,
							 .status = PMUSTAT_NOT_COUNTED,
							 .reason = counter->reason });
}

static void add_counter(struct pms_counter *counter, const struct pms_reading *delta, bool stopped,
			uint64_t reference_ns, const struct pms_grid *grid)
{
	const struct pms_event *event = counter->part->event;
	bool unpinned = counter->fd >= 0 && counter->last.enabled_ns < reference_ns &&
			pms_counter_is_pinned(counter);
	pmustat_value *value = pms_grid_at(grid, counter->place, event->column);

	if (counter->status) {
		add_refused(counter, delta->enabled_ns, value);
	} else if (unpinned && !delta->enabled_ns) {
		pms_value_miss(value, PMUSTAT_NOT_COUNTED, pms_lost_pin);
	} else if (stopped && !delta->enabled_ns) {
		pms_value_miss(value, PMUSTAT_NOT_COUNTED, went_offline);
	} else {
		/* A level is whole however briefly its event ran. */
		pms_value_add(value, delta->raw,
			      event->info.level ? delta->running_ns : delta->enabled_ns,
			      delta->running_ns);
		if (stopped || counter->lapsed)
			pms_value_miss(value, PMUSTAT_PARTIAL, went_offline);
		if (counter->user_only)
			pms_value_miss(value, PMUSTAT_PARTIAL, lost_privilege);
		if (unpinned)
			pms_value_miss(value, PMUSTAT_PARTIAL, pms_lost_pin);
	}
	counter->lapsed = false;
}

static int read_site(struct pms_perf *perf, struct pms_site *site, const struct pms_grid *grid)
{
	struct pms_counter *counter = &perf->counter[site->first];
	bool timed = site->tid < 0;
	struct pms_reading reference = { 0 };
	uint64_t begin_ns = 0, end_ns;
	int stopped;

	if (site->reference_fd >= 0 && read(site->reference_fd, &reference, sizeof(reference)) < 0)
		return pms_errno();
	for (size_t i = 0; i < site->count; i++)
		timed |= counter[i].confined;
	if (timed)
		begin_ns = pms_now_ns();
	stopped = sample_site(perf, site, begin_ns);
	if (stopped < 0)
		return stopped;
	if (perf->turns.scope)
		pms_perf_use_clock(perf, site);
	if (timed) {
		end_ns = pms_now_ns();
		if (site->tid >= 0)
			pms_perf_confine(perf, site, site->window_ns + end_ns - begin_ns,
					 begin_ns - site->read_ns);
		site->window_ns = end_ns - begin_ns;
		site->read_ns = end_ns;
	}
	for (size_t i = 0; i < site->count; i++)
		if (counter[i].part)
			add_counter(&counter[i], &perf->delta[i], stopped, reference.enabled_ns,
				    grid);
	if (stopped) {
		pms_perf_reopen_site(perf, site);
		site->read_ns = pms_now_ns();
	} else {
		pms_perf_regroup_starved(perf, site, true);
	}
	return 0;
}

/* A CPU that came online after the start has no counters, so every sum over CPUs falls short. */
static bool misses_a_cpu(const struct pms_perf *perf)
{
	const struct pms_scope *scope = perf->scope;

	return (perf->on_cpus || perf->by_cpu) && !scope->options.cpus &&
	       scope->options.split != PMUSTAT_SPLIT_CPU &&
	       pms_cpu_came_online(scope->host, &scope->cpus);
}

static void mark_partial(const struct pms_perf *perf, const struct pms_grid *grid,
			 const char *reason)
{
	for (size_t row = 0; row < grid->rows; row++)
		for (size_t column = 0; column < grid->columns; column++)
			if (perf->scope->plan->events.event[column]->parts &&
			    !pms_grid_at(grid, row, column)->absent)
				pms_value_miss(pms_grid_at(grid, row, column), PMUSTAT_PARTIAL,
					       reason);
}

int pms_perf_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct pms_perf *perf = state;

	for (size_t i = 0; i < perf->site_count; i++) {
		int ret = read_site(perf, &perf->site[i], grid);

		if (ret < 0)
			return pms_fail_system(error, ret, "cannot read a counter");
	}
	if (perf->unsettled)
		mark_partial(perf, grid,
			     "threads kept starting during the attach, so some may be missing");
	if (misses_a_cpu(perf))
		mark_partial(perf, grid, went_offline);
	return 0;
}
