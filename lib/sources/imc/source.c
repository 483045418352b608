// SPDX-License-Identifier: MIT
/* Marking the values of nest events with what happened to the chips that they come from. */
#include <stdlib.h>
#include <sys/param.h>

#include "host/topology.h"
#include "sources/imc/diagnose.h"
#include "sources/imc/imc.h"
#include "sources/imc/watch.h"

struct marker {
	struct pms_scope *scope;
	uint64_t *chips; /* by place: the set that its CPUs are on; NULL if that is not known */
	struct pms_imc_finding unchecked; /* if there is no watch */
	struct pms_imc_watch watch;	  /* all zero if there is none */
};

/* The index of a CPU's chip, -ENOMEM, or -ENOENT. On POWER a package id is a chip id. */
static int chip_of(const struct pms_imc_debugfs *debugfs, int cpu)
{
	struct pms_cpu_place place;
	int ret = pms_cpu_place(debugfs->host, cpu, &place);

	if (ret < 0)
		return ret;
	ret = pms_imc_chip_index(&debugfs->chips,
				 debugfs->ids_are_nodes ? place.node : place.socket);
	return ret < 0 ? -ENOENT : ret;
}

/* Returns -ENOENT unless the topology gives each CPU of a nest PMU a chip of its own. */
static int check_topology(const struct pms_imc_debugfs *debugfs, const struct pms_pmu *pmu)
{
	uint64_t seen = 0;

	if (!pmu->cpus)
		return -ENOENT;
	pms_for_each_cpu(cpu, pmu->cpus) {
		int chip = chip_of(debugfs, cpu);

		if (chip < 0)
			return chip;
		if (seen & PMS_IMC_BIT(chip))
			return -ENOENT;
		seen |= PMS_IMC_BIT(chip);
	}
	return 0;
}

/* A chip counts for any of its CPUs that was asked for. All nest PMUs share one cpumask. */
static int map_places(struct marker *marker, const struct pms_imc_debugfs *debugfs,
		      const struct pms_pmu *pmu)
{
	const struct pms_scope *scope = marker->scope;
	int ret = check_topology(debugfs, pmu);

	if (ret < 0)
		return ret;
	marker->chips = calloc(scope->place_count + 1, sizeof(*marker->chips));
	if (!marker->chips)
		return -ENOMEM;
	pms_for_each_cpu(cpu, &scope->cpus) {
		int chip = chip_of(debugfs, cpu);

		if (chip == -ENOMEM)
			return chip;
		marker->chips[scope->place_of_cpu[cpu]] |=
			chip < 0 ? UINT64_MAX : PMS_IMC_BIT(chip);
	}
	return 0;
}

/* The nest PMU that counts this column, or NULL. */
static const struct pms_pmu *nest_pmu(const struct pms_scope *scope, size_t column)
{
	const struct pms_event *event = scope->plan->events.event[column];

	for (const struct pms_part *part = event->parts; part; part = part->next)
		if (pms_imc_is_nest(part->pmu) && pms_scope_wants(scope, event))
			return part->pmu;
	return NULL;
}

static void close_marker(void *state)
{
	struct marker *marker = state;

	if (marker->watch.imc)
		pms_imc_watch_close(&marker->watch);
	free(marker->chips);
	free(marker);
}

static bool may_be_power(const pmustat_host *host)
{
#ifdef __powerpc__
	(void)host;
	return true;
#else
	return host->sysroot;
#endif
}

/* Every meter tidies up after a killed run. If it cannot, the marks on nest events say so. */
static int open_recovered(pmustat_host *host, pmustat_imc **imc, pmustat_error *error)
{
	int ret = pmustat_imc_open(host, NULL, imc, error);

	if (!ret)
		pms_imc_recover(*imc, NULL);
	return ret;
}

static int open_marker(struct pms_scope *scope, void **state, pmustat_error *error)
{
	const struct pms_pmu *pmu = NULL;
	pmustat_imc *imc = NULL;
	struct marker *marker;
	pmustat_error why;

	for (size_t column = 0; !pmu && column < scope->plan->events.count; column++)
		pmu = nest_pmu(scope, column);
	if (!pmu) {
		if (may_be_power(scope->host) && pms_exists(scope->host->root_fd, PMS_IMC_JOURNAL))
			open_recovered(scope->host, &imc, NULL);
		pmustat_imc_close(imc);
		return 0;
	}
	marker = calloc(1, sizeof(*marker));
	if (!marker)
		return pms_no_memory(error);
	marker->scope = scope;
	if (open_recovered(scope->host, &imc, &why) < 0) {
		/* Under lockdown nobody can write the controls either. */
		marker->unchecked =
			(struct pms_imc_finding){ why.code == -EPERM ? PMS_IMC_REMARK
								     : PMS_IMC_PARTLY_OFF,
						  pms_imc_unchecked(scope->host, &why) };
	} else {
		pms_imc_watch_open(&marker->watch, imc);
		if (scope->options.split != PMUSTAT_SPLIT_THREAD &&
		    map_places(marker, &imc->debugfs, pmu) == -ENOMEM) {
			close_marker(marker);
			return pms_no_memory(error);
		}
	}
	*state = marker;
	return 0;
}

/* The worst finding among @chips; but wholly off only if all of them are. */
static struct pms_imc_finding combine(const struct marker *marker, uint64_t chips)
{
	struct pms_imc_finding worst = { PMS_IMC_UNAFFECTED, NULL };
	bool all_off = true;

	if (!marker->watch.imc)
		return marker->unchecked;
	for (size_t chip = 0; chip < marker->watch.imc->debugfs.chips.count; chip++) {
		const struct pms_imc_finding *finding = &marker->watch.finding[chip];

		if (!(chips & PMS_IMC_BIT(chip)))
			continue;
		all_off &= finding->impact == PMS_IMC_WHOLLY_OFF;
		if (finding->impact > worst.impact)
			worst = *finding;
	}
	if (worst.impact == PMS_IMC_WHOLLY_OFF && !all_off)
		worst.impact = PMS_IMC_PARTLY_OFF;
	return worst;
}

static uint64_t longest_period_ns(const struct marker *marker)
{
	const pmustat_imc *imc = marker->watch.imc;
	uint64_t longest_ns = imc ? 0 : PMS_IMC_LONGEST_PERIOD_NS;

	for (size_t chip = 0; imc && chip < imc->debugfs.chips.count; chip++)
		longest_ns = MAX(longest_ns, pms_imc_period_ns(&imc->debugfs, chip));
	return longest_ns;
}

/* A short interval has no collection, or one with a whole period's counts. A timer may be early. */
static void mark(pmustat_value *value, struct pms_imc_finding finding, uint64_t interval_ns,
		 uint64_t period_ns)
{
	bool is_short = interval_ns < (value->raw ? period_ns - period_ns / 10 : period_ns);
	enum pmustat_status status = PMUSTAT_EXACT;

	if (finding.impact == PMS_IMC_WHOLLY_OFF && !value->raw)
		status = PMUSTAT_NOT_COUNTED;
	else if (finding.impact >= PMS_IMC_PARTLY_OFF)
		status = PMUSTAT_PARTIAL;
	if (status == PMUSTAT_EXACT && is_short)
		pms_value_degrade(
			value, PMUSTAT_PARTIAL,
			"nest counters move only when they are collected, which may be once a second; count for longer");
	else if (finding.reason)
		pms_value_degrade(value, status, finding.reason);
}

static int read_marker(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct marker *marker = state;
	const struct pms_scope *scope = marker->scope;
	uint64_t period_ns = longest_period_ns(marker);

	(void)error;
	if (marker->watch.imc)
		pms_imc_watch_update(&marker->watch);
	for (size_t row = 0; row < grid->rows; row++) {
		/* A value that cannot be traced to its chips gets the findings of them all. */
		bool traced = marker->chips && row < scope->place_count;
		struct pms_imc_finding finding =
			combine(marker, traced ? marker->chips[row] : UINT64_MAX);

		for (size_t column = 0; column < grid->columns; column++)
			if (nest_pmu(scope, column))
				mark(pms_grid_at(grid, row, column), finding, scope->interval_ns,
				     period_ns);
	}
	return 0;
}

const struct pms_source pms_imc_source = {
	.stage = PMS_STAGE_ANNOTATE,
	.open = open_marker,
	.read = read_marker,
	.close = close_marker,
};
