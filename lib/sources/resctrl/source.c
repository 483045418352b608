// SPDX-License-Identifier: MIT
/* resctrl as a source of a meter's values. */
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/tasks.h"
#include "sources/cgroup/tree.h"
#include "sources/resctrl/places.h"
#include "sources/resctrl/resctrl.h"
#include "sources/resctrl/targets.h"

/* After a change in the cgroups we look again soon, but spend at most a twentieth of a CPU so. */
#define SOON_NS UINT64_C(10000000)
#define REST_PER_WORK 20

struct source {
	struct pms_scope *scope;
	struct pms_resctrl fs;
	struct pms_tracker tracker;
	uint32_t monitor; /* of the one row, unless the target is cgroups */
	size_t *place_of_domain;
	struct pms_tally *by_place;

	int timer_fd;
	uint64_t due_ns, rested_ns, reported_ns;
};

static bool is_ours(const struct pms_scope *scope, const struct pms_event *event)
{
	return pms_source_counts(&pms_resctrl_source, scope, event->column);
}

static bool any_ours(const struct pms_scope *scope)
{
	for (size_t column = 0; column < scope->plan->events.count; column++)
		if (is_ours(scope, scope->plan->events.event[column]))
			return true;
	return false;
}

static void refuse_all(struct pms_scope *scope, enum pmustat_status status, const char *reason)
{
	for (size_t column = 0; column < scope->plan->events.count; column++)
		if (is_ours(scope, scope->plan->events.event[column]))
			pms_scope_refuse(scope, scope->plan->events.event[column], status, reason);
}

/* Its index among the chosen events, or their count. */
static size_t index_of(const struct pms_resctrl *fs, enum pms_event_kind kind)
{
	size_t index = 0;

	while (index < fs->event_count && fs->event[index] != kind)
		index++;
	return index;
}

static void choose_events(struct source *source)
{
	struct pms_scope *scope = source->scope;
	struct pms_resctrl *fs = &source->fs;

	for (size_t column = 0; column < scope->plan->events.count; column++) {
		const struct pms_event *event = scope->plan->events.event[column];
		const char *reason;

		if (!is_ours(scope, event))
			continue;
		if (pms_resctrl_has(fs, event->kind, &reason) != PMUSTAT_EXACT ||
		    (event->kind == PMS_EVENT_ENERGY && (reason = pms_resctrl_packages(fs, scope))))
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED, reason);
		else if (index_of(fs, event->kind) == fs->event_count)
			fs->event[fs->event_count++] = event->kind;
	}
}

/* Refuses the events that cannot be counted here, which may be all. */
static int prepare(struct source *source, pmustat_error *error)
{
	struct pms_scope *scope = source->scope;
	struct pms_resctrl *fs = &source->fs;
	enum pmustat_status status = PMUSTAT_EXACT;
	const char *reason = NULL;
	pmustat_error cause;
	int ret = pms_resctrl_open(fs, scope->host, &cause);

	if (!ret) {
		choose_events(source);
		source->place_of_domain =
			pms_arena_alloc(&fs->arena, fs->domain_count, sizeof(size_t));
		ret = source->place_of_domain
			      ? pms_resctrl_places(fs, scope, source->place_of_domain, &cause)
			      : -ENOMEM;
	}
	if (ret == -ENOMEM)
		return pms_no_memory(error);
	if (ret < 0) {
		status = pms_resctrl_status(ret);
		reason = pms_reason_from(scope->host, &cause);
	} else if ((scope->options.command || scope->options.id_count) && !scope->host->sysroot &&
		   pms_proc_depth()) {
		status = PMUSTAT_UNSUPPORTED;
		reason = "following tasks needs this PID namespace's own /proc; mount it, as "
			 "`unshare --mount-proc` does";
	} else if (scope->options.target != PMUSTAT_TARGET_CPUS) {
		status = pms_resctrl_writable(fs, &reason);
	}
	if (status != PMUSTAT_EXACT)
		refuse_all(scope, status, reason);
	return 0;
}

static int failed(int code, pmustat_error *error)
{
	return pms_fail_system(error, code, "cannot follow the groups in " PMS_RESCTRL_PATH);
}

static int open_target(struct source *source, pmustat_error *error)
{
	struct pms_tracker *tracker = &source->tracker;

	source->by_place = pms_arena_alloc(&source->fs.arena, source->scope->place_count + 1,
					   sizeof(*source->by_place));
	if (pms_tracker_init(tracker, &source->fs) < 0 || !source->by_place)
		return pms_no_memory(error);
	switch (source->scope->options.target) {
	case PMUSTAT_TARGET_CPUS:
		tracker->machine = true;
		source->monitor = PMS_ROOT;
		return 0;
	case PMUSTAT_TARGET_CGROUPS:
		return pms_resctrl_cgroups_open(tracker, source->scope, error);
	default:
		if (pms_resctrl_tasks_open(tracker, source->scope, &source->monitor) < 0)
			return pms_no_memory(error);
		return 0;
	}
}

/* Setting the timer also clears it. */
static void set_due(struct source *source, uint64_t due_ns)
{
	struct itimerspec when = { .it_value = { due_ns / 1000000000, due_ns % 1000000000 } };

	source->due_ns = due_ns;
	timerfd_settime(source->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static int start(struct source *source, pmustat_error *error)
{
	struct pms_tracker *tracker = &source->tracker;
	int ret = pms_tracker_start(tracker);

	if (ret == -EAGAIN) {
		refuse_all(source->scope, PMUSTAT_NOT_COUNTED,
			   "another program holds the lock on " PMS_RESCTRL_PATH "; see lslocks");
		return 0;
	}
	if (ret < 0)
		return failed(ret, error);

	ret = pms_scope_timer(source->scope, 0, &source->timer_fd, error);
	if (!ret && tracker->target && tracker->changes.open)
		ret = pms_scope_watch(source->scope, tracker->changes.notify_fd, error);
	source->reported_ns = tracker->tallies.sampled_ns;
	set_due(source, pms_now_ns() + PMS_TURN_NS);
	return ret;
}

static void close_source(void *state)
{
	struct source *source = state;

	pms_tracker_close(&source->tracker);
	pms_resctrl_close(&source->fs);
	pms_close(source->timer_fd);
}

static int open_source(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct source *source = *state;
	int ret;

	source->scope = scope;
	source->timer_fd = -1;
	ret = prepare(source, error);
	if (!ret && any_ours(scope))
		ret = open_target(source, error);
	if (!ret && any_ours(scope))
		ret = start(source, error);
	if (!ret && any_ours(scope))
		return 0;
	close_source(source);
	*state = NULL;
	return ret;
}

static int tick(struct source *source, enum pms_tick_cause cause, pmustat_error *error)
{
	uint64_t start_ns = pms_now_ns(), end_ns;
	int ret = pms_tracker_tick(&source->tracker, cause);

	end_ns = pms_now_ns();
	source->rested_ns = end_ns + (end_ns - start_ns) * REST_PER_WORK;
	set_due(source, end_ns + PMS_TURN_NS);
	return ret < 0 ? failed(ret, error) : 0;
}

/* Domains that share a place are added up first, so that their reasons are all kept. */
static void fill_column(struct source *source, const struct pms_tally *by_domain,
			uint64_t elapsed_ns, const struct pms_grid *grid, size_t row, size_t column)
{
	size_t domains = source->fs.domain_count;

	for (size_t domain = 0; domain < domains; domain++) {
		struct pms_tally *sum = &source->by_place[source->place_of_domain[domain]];
		uint64_t measured_ns = sum->measured_ns;

		pms_tally_add(sum, &by_domain[domain]);
		sum->measured_ns = MAX(measured_ns, by_domain[domain].measured_ns);
	}
	for (size_t domain = 0; domain < domains; domain++) {
		size_t place = source->place_of_domain[domain];
		struct pms_tally *sum = &source->by_place[place];

		if (!sum->counted && !sum->caveats)
			continue;
		if (sum->counted && source->scope->plan->events.event[column]->info.level)
			sum->measured_ns = elapsed_ns;
		*pms_grid_at(grid, row + place, column) =
			pms_tally_value(source->scope->host, sum, elapsed_ns);
		*sum = (struct pms_tally){ 0 };
	}
}

static void fill_rows(struct source *source, uint32_t monitor, uint64_t elapsed_ns,
		      const struct pms_grid *grid, size_t row)
{
	struct pms_tally *tally = pms_tally_of(&source->tracker, monitor);
	const struct pms_scope *scope = source->scope;
	const struct pms_resctrl *fs = &source->fs;

	for (size_t column = 0; column < scope->plan->events.count; column++) {
		const struct pms_event *event = scope->plan->events.event[column];

		if (is_ours(scope, event))
			fill_column(source, &tally[index_of(fs, event->kind) * fs->domain_count],
				    elapsed_ns, grid, row, column);
	}
	pms_tally_clear(&source->tracker, monitor);
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct source *source = state;
	const struct pms_scope *scope = source->scope;
	uint64_t elapsed_ns;
	int ret = tick(source, scope->aside && scope->switching ? PMS_FOR_PAUSE : PMS_FOR_REPORT,
		       error);

	if (ret < 0)
		return ret;
	elapsed_ns = source->tracker.tallies.sampled_ns - source->reported_ns;
	source->reported_ns = source->tracker.tallies.sampled_ns;
	if (!scope->cgroups)
		fill_rows(source, source->monitor, elapsed_ns, grid, 0);
	for (size_t i = 0; scope->cgroups && i < scope->cgroups->report_count; i++)
		fill_rows(source, pms_resctrl_cgroups_monitor(&source->tracker, i), elapsed_ns,
			  grid, i * scope->place_count);
	return 0;
}

static int service(void *state, pmustat_error *error)
{
	struct source *source = state;
	int changed = source->scope->cgroups ? pms_resctrl_cgroups_changed(&source->tracker) : 0;
	uint64_t now_ns = pms_now_ns(), soon_ns = MAX(now_ns + SOON_NS, source->rested_ns);

	if (changed < 0)
		return failed(changed, error);
	if (now_ns >= source->due_ns)
		return tick(source, PMS_FOR_TIMER, error);
	changed |= source->tracker.target && pms_changes_reassigned(&source->tracker.changes);
	if (changed && soon_ns < source->due_ns)
		set_due(source, soon_ns);
	return 0;
}

/* Only the last close of each tracepoint is slow. */
static void slow_fds(void *state, void (*visit)(void *context, int fd), void *context)
{
	const struct source *source = state;
	const struct pms_migrations *migrations =
		source->scope->cgroups ? pms_resctrl_cgroups_migrations(&source->tracker) : NULL;

	for (size_t i = 0; migrations && migrations->fd_count && i < PMS_MIGRATION_KINDS; i++)
		visit(context, migrations->fd[i]);
}

static bool claims(const struct pms_scope *scope, const struct pms_event *event)
{
	return pms_is_resctrl_kind(event->kind) && !scope->options.function_count;
}

const struct pms_source pms_resctrl_source = {
	.size = sizeof(struct source),
	.claims = claims,
	.open = open_source,
	.read = read_source,
	.service = service,
	.slow_fds = slow_fds,
	.close = close_source,
};
