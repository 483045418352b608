// SPDX-License-Identifier: MIT
/* Opening a plan's groups on one task or CPU. */
#include <sys/resource.h>

#include "host/topology.h"
#include "host/uncore.h"
#include "sources/perf/perf.h"

/* For the standard streams, system files, and a command's pipes. */
#define SPARE_DESCRIPTORS 24

/* Explaining a refusal is slow, and thousands of threads get the same one. */
struct pms_refusal {
	struct pms_refusal *next;
	const struct pms_part *part;
	int code;
	enum pmustat_status status;
	const char *reason;
};

static int note_refusal(struct pms_perf *perf, struct pms_counter *counter,
			const struct pms_open *how)
{
	struct pms_refusal **list = &perf->refusals[counter->part->group->index].next, *refusal;

	for (refusal = *list; refusal; refusal = refusal->next)
		if (refusal->part == counter->part && refusal->code == counter->fd)
			break;
	if (!refusal) {
		refusal = pms_arena_alloc(&perf->scope->arena, 1, sizeof(*refusal));
		if (!refusal)
			return -ENOMEM;
		*refusal = (struct pms_refusal){ *list, counter->part, counter->fd, 0, NULL };
		refusal->status = pms_explain_refusal(perf->scope->host, counter->part, how,
						      counter->fd, &refusal->reason);
		*list = refusal;
	}
	counter->status = refusal->status;
	counter->reason = refusal->reason;
	return 0;
}

static struct pms_counter *add_counter(struct pms_perf *perf, int cpu, size_t place)
{
	if (pms_grow(&perf->counter, &perf->counter_capacity, perf->counter_count + 1,
		     sizeof(*perf->counter)) < 0)
		return NULL;
	perf->counter[perf->counter_count] = (struct pms_counter){
		.fd = -1, .cpu = cpu, .place = place, .members = 1, .standby.fd = -1
	};
	return &perf->counter[perf->counter_count++];
}

/* A task's exit breaks up its groups, so only a CPU's or the caller's are read in one call. */
static struct pms_open how_to_open(const struct pms_perf *perf, int tid, int cpu)
{
	const struct pmustat_meter_options *options = &perf->scope->options;
	bool self = options->target == PMUSTAT_TARGET_SELF;
	bool on_exec = tid >= 0 && options->target == PMUSTAT_TARGET_COMMAND;

	return (struct pms_open){ .pid = tid,
				  .cpu = cpu,
				  .group_fd = -1,
				  .least_fd = perf->scope->plan->least_fd,
				  .disabled = on_exec,
				  .on_exec = on_exec,
				  .inherit = tid >= 0 && !self && !options->no_inherit,
				  .group_read = tid < 0 || self };
}

struct pms_group_opener pms_perf_opener(const struct pms_perf *perf, int tid, int cpu)
{
	return (struct pms_group_opener){
		.how = how_to_open(perf, tid, cpu),
		.direct_read = perf->scope->options.target == PMUSTAT_TARGET_SELF,
		.verdict = perf->scope->verdict,
	};
}

/* The place whose row takes what @event counts on @cpu, which itself has @place; or -errno. */
static int place_for(const struct pms_scope *scope, const struct pms_event *event, int cpu,
		     size_t place)
{
	struct pms_cpuset threads;
	int ret;

	if (!event->placement.per_core || scope->options.split != PMUSTAT_SPLIT_CPU ||
	    event->info.machine)
		return (int)place;
	ret = pms_cpu_neighbours(scope->host, &scope->cpus, cpu, PMS_CORE, &threads);
	return ret < 0 ? ret : scope->place_of_cpu[pms_cpuset_next(&threads, -1)];
}

/* A program may finish its plan, and then give up its privileges. Returns as pms_group_add(). */
static int add_part(struct pms_group_opener *opener, struct pms_counter *counter)
{
	struct pms_part part = *counter->part;
	int fd = pms_group_add(opener, counter->part);

	if (fd != -EACCES || opener->how.pid < 0 || pms_needs_kernel_mode(&part.encoding) ||
	    (part.encoding.flags & (PMS_MODES_CHOSEN | PMS_EXCLUDE_KERNEL)))
		return fd;
	part.encoding.flags |= PMS_EXCLUDE_KERNEL | PMS_EXCLUDE_HV;
	fd = pms_group_add(opener, &part);
	counter->user_only = fd >= 0;
	return fd >= 0 || pms_is_exhaustion(fd) ? fd : -EACCES;
}

static int open_group(struct pms_perf *perf, const struct pms_group *group, int tid, int cpu,
		      size_t place)
{
	struct pms_group_opener opener = pms_perf_opener(perf, tid, cpu);
	bool timed = pms_takes_turns(perf->scope, group), waits = timed && group->pass > 1;
	size_t leader = 0;
	int ret = 0;

	opener.strict = group->strict;
	opener.how.disabled |= waits;
	opener.how.on_exec &= !waits;
	/* Software events gain nothing from a group but the single read. */
	opener.grouped = group->size > 1 && (group->pmu || group->strict || opener.how.group_read);
	for (struct pms_part *part = group->leader; !ret && part; part = part->next_in_group) {
		const struct pms_cpuset *only = part->event->placement.cpus;
		int own_place = place_for(perf->scope, part->event, cpu, place);
		struct pms_counter *counter;

		if (own_place < 0)
			return own_place;
		if (!pms_scope_wants(perf->scope, part->event) ||
		    (only && !pms_cpuset_has(only, cpu)))
			continue;
		counter = add_counter(perf, cpu, own_place);
		if (!counter)
			return -ENOMEM;
		counter->part = part;
		counter->group_read = opener.how.group_read;
		counter->confined = tid >= 0 && pms_perf_confines(perf, group);
		counter->switched = timed;
		counter->fd = add_part(&opener, counter);
		counter->leads =
			counter->fd >= 0 && (!opener.grouped || counter->fd == opener.how.group_fd);
		if (pms_is_exhaustion(counter->fd)) {
			ret = counter->fd;
		} else if (counter->fd < 0) {
			ret = counter->fd == -ESRCH ? 0 : note_refusal(perf, counter, &opener.how);
		} else if (counter->fd == opener.how.group_fd) {
			leader = counter - perf->counter;
		} else if (opener.grouped && counter->group_read) {
			perf->counter[leader].members++;
			counter->members = 0;
		}
	}
	return ret || waits ? ret : pms_group_start(&opener);
}

static int open_dummy(struct pms_perf *perf, int tid, int cpu)
{
	struct pms_counter *counter = add_counter(perf, cpu, 0);
	struct pms_open how = how_to_open(perf, tid, cpu);

	if (!counter)
		return -ENOMEM;
	counter->group_read = how.group_read;
	counter->fd = pms_open_encoding(&pms_user_dummy, &how);
	return pms_is_exhaustion(counter->fd) ? counter->fd : 0;
}

/* Groups that may be switched need a clock that never stops, as the first counter of their site. */
static int open_clock(struct pms_perf *perf, int tid, int cpu)
{
	bool needed = perf->watches_tasks || pms_any_takes_turns(perf->scope);

	return needed ? open_dummy(perf, tid, cpu) : 0;
}

/*
 * A pinned event that loses its counter reads as 0 bytes only while its task lives, and not at all
 * if a child lost it. All that shows then is that its clock stopped. A reference clock is opened
 * after it and read before it, so the reference's time is the longer only if that happened.
 */
static int open_reference_clock(struct pms_perf *perf, struct pms_site *site)
{
	struct pms_open how = how_to_open(perf, site->tid, -1);

	if (how.group_read)
		return 0;
	for (size_t i = 0; i < site->count && site->reference_fd == -1; i++)
		if (pms_counter_is_pinned(&perf->counter[site->first + i]))
			site->reference_fd = pms_open_encoding(&pms_user_dummy, &how);
	return pms_is_exhaustion(site->reference_fd) ? site->reference_fd : 0;
}

static bool is_uncore(const struct pms_group *group)
{
	return group->pmu && group->pmu->uncore;
}

static bool counts_on(const struct pms_group *group, int cpu)
{
	return !group->pmu || !group->pmu->cpus || pms_cpuset_has(group->pmu->cpus, cpu);
}

static int open_on_task(struct pms_perf *perf, int tid, size_t place)
{
	const struct pms_scope *scope = perf->scope;
	bool own_row = scope->options.split == PMUSTAT_SPLIT_THREAD;
	int ret = open_clock(perf, tid, -1);

	for (int cpu = -1;
	     !ret && perf->needs_cpu_clocks && (cpu = pms_cpuset_next(&scope->cpus, cpu)) >= 0;)
		ret = open_dummy(perf, tid, cpu);
	for (size_t i = 0; !ret && i < scope->plan->group_count; i++) {
		const struct pms_group *group = scope->plan->group[i];

		if (is_uncore(group))
			continue;
		if (!perf->by_cpu)
			ret = open_group(perf, group, tid, -1, place);
		for (int cpu = -1;
		     !ret && perf->by_cpu && (cpu = pms_cpuset_next(&scope->cpus, cpu)) >= 0;)
			if (counts_on(group, cpu))
				ret = open_group(perf, group, tid, cpu,
						 own_row ? place
							 : (size_t)scope->place_of_cpu[cpu]);
	}
	return ret;
}

/* Narrow the group's @cpus to one node, since a node's row must not hold the others' traffic. */
static int choose_node(struct pms_scope *scope, const struct pms_group *group,
		       struct pms_cpuset *cpus)
{
	int ret = pms_uncore_node(group->pmu, cpus);

	for (const struct pms_part *part = group->leader; !ret && part; part = part->next_in_group)
		if (pms_scope_wants(scope, part->event))
			pms_scope_refuse(
				scope, part->event, PMUSTAT_UNSUPPORTED,
				"its PMU counts for several NUMA nodes, and cannot be divided among them; use --per-socket");
	return ret < 0 ? ret : 0;
}

/* An uncore unit counts if any of its CPUs was asked for, in the row of that one. */
static int open_uncore(struct pms_perf *perf, const struct pms_group *group, int cpu)
{
	struct pms_scope *scope = perf->scope;
	bool by_node = scope->options.split == PMUSTAT_SPLIT_NODE;
	bool per_package = group->leader->event->per_package;
	struct pms_cpuset own = { 0 }, cpus;
	const struct pms_cpuset *among = &own;
	int row_cpu = -1, ret = 0;

	pms_cpuset_add(&own, cpu);
	cpus = own;
	/* Reading every CPU's topology is slow, and usually the cpumask's own CPU will do. */
	if (by_node || !pms_cpuset_has(&scope->cpus, cpu))
		ret = pms_online_cpus(scope->host, &among, NULL);
	if (!ret && (among != &own || (per_package && pms_cpuset_count(group->pmu->cpus) > 1)))
		ret = pms_uncore_cpus(group->pmu, cpu, per_package, among, &cpus);
	if (!ret && by_node)
		ret = choose_node(scope, group, &cpus);
	if (ret < 0)
		return ret;
	pms_for_each_cpu(each, &cpus)
		if (row_cpu < 0 && pms_cpuset_has(&scope->cpus, each))
			row_cpu = each;
	return row_cpu < 0 ? 0 : open_group(perf, group, -1, cpu, scope->place_of_cpu[row_cpu]);
}

static int open_on_cpu(struct pms_perf *perf, int cpu)
{
	const struct pms_scope *scope = perf->scope;
	bool counted = perf->on_cpus && pms_cpuset_has(&scope->cpus, cpu);
	int ret = counted ? open_clock(perf, -1, cpu) : 0;

	for (size_t i = 0; !ret && i < scope->plan->group_count; i++) {
		const struct pms_group *group = scope->plan->group[i];

		if (!counts_on(group, cpu))
			continue;
		if (is_uncore(group))
			ret = open_uncore(perf, group, cpu);
		else if (counted)
			ret = open_group(perf, group, -1, cpu, scope->place_of_cpu[cpu]);
	}
	return ret;
}

int pms_perf_open_site(struct pms_perf *perf, int tid, int cpu, size_t place, pmustat_error *error)
{
	size_t first = perf->counter_count;
	int ret = pms_grow(&perf->site, &perf->site_capacity, perf->site_count + 1,
			   sizeof(*perf->site));

	if (!perf->refusals)
		perf->refusals =
			pms_arena_alloc(&perf->scope->arena, perf->scope->plan->group_count,
					sizeof(*perf->refusals));
	if (ret < 0 || !perf->refusals)
		return pms_no_memory(error);
	ret = tid < 0 ? open_on_cpu(perf, cpu) : open_on_task(perf, tid, place);
	if (perf->counter_count > first) {
		struct pms_site *site = &perf->site[perf->site_count++];

		*site = (struct pms_site){
			.tid = tid, .cpu = cpu, .reference_fd = -1, .first = first
		};
		site->count = perf->counter_count - first;
		if (!ret)
			ret = open_reference_clock(perf, site);
		for (size_t i = first; !ret && perf->standbys && i < perf->counter_count; i++)
			if (perf->counter[i].leads)
				ret = pms_perf_open_standby(perf, site, &perf->counter[i]);
	}
	return ret < 0 ? pms_fail_system(error, ret, "cannot open the events") : 0;
}

static void close_counters(struct pms_counter *counter, size_t count)
{
	pms_perf_close_standby(counter, count);
	while (count--)
		pms_group_close(&counter[count].fd, 1);
}

/* The counter that @part has among @count of them, or NULL. */
static struct pms_counter *counter_of(struct pms_counter *counter, size_t count,
				      const struct pms_part *part)
{
	for (; count; count--, counter++)
		if (counter->part == part)
			return counter;
	return NULL;
}

/* Events refused since the first opening are left out, so the site may shrink. */
void pms_perf_reopen_site(struct pms_perf *perf, struct pms_site *site)
{
	size_t first = perf->counter_count;
	bool whole = !open_on_cpu(perf, site->cpu);
	size_t count = perf->counter_count - first;
	struct pms_counter *old = &perf->counter[site->first], *fresh = &perf->counter[first];

	perf->counter_count = first;
	/* Uncore drivers accept an offline CPU, so one success does not show that it is back. */
	for (size_t i = 0; whole && i < count; i++) {
		const struct pms_counter *before = counter_of(old, site->count, fresh[i].part);

		whole = before && (fresh[i].fd >= 0 || before->fd < 0);
	}
	if (!whole || !count) {
		close_counters(fresh, count);
		return;
	}
	close_counters(old, site->count);
	site->count = count;
	for (size_t i = 0; i < count; i++) {
		old[i] = fresh[i];
		old[i].lapsed = true;
	}
}

void pms_perf_close_sites(struct pms_perf *perf)
{
	for (size_t i = 0; i < perf->site_count; i++)
		pms_close(perf->site[i].reference_fd);
	close_counters(perf->counter, perf->counter_count);
	perf->counter_count = perf->site_count = 0;
}

int pms_perf_budget(const struct pms_perf *perf, size_t sites, bool exhausted, pmustat_error *error)
{
	size_t each = perf->site_count && perf->site[0].reference_fd >= 0, needed;
	struct rlimit limit;

	for (size_t i = 0; perf->site_count && i < perf->site[0].count; i++)
		each += perf->counter[i].fd >= 0;
	/* If not even the first site could be opened, the plan says how large one is. */
	if (exhausted && perf->site_count <= 1 && each < perf->scope->plan->events.count)
		each = perf->scope->plan->events.count *
		       (perf->by_cpu ? pms_cpuset_count(&perf->scope->cpus) : 1);
	needed = each * sites + SPARE_DESCRIPTORS;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
	    (!exhausted && needed - SPARE_DESCRIPTORS <= limit.rlim_cur))
		return 0;
	/* Those that the sites do not have are in use for something else. */
	if (exhausted && limit.rlim_cur > perf->counter_count)
		needed += limit.rlim_cur - perf->counter_count;
	pms_error_set(
		error, -EMFILE, false,
		"counting needs about %zu file descriptors (%zu for each of %zu %s), and the limit is %llu",
		needed, each, sites, perf->on_cpus ? "CPUs" : "threads",
		(unsigned long long)limit.rlim_cur);
	pms_remedy(
		error,
		"raise it with `ulimit -n %zu`, which past the hard limit takes root; or count fewer events",
		needed);
	return -EMFILE;
}
