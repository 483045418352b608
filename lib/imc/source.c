// SPDX-License-Identifier: MIT
/* Marking the values of nest events with what happened to the chips that they come from. */
#include <stdlib.h>

#include "host/topology.h"
#include "imc/diagnose.h"
#include "imc/imc.h"
#include "imc/watch.h"

struct marker {
	struct pms_scope *scope;
	uint64_t *chips; /* by place, then column: the set that the value comes from */
	size_t places, columns;
	const char *unchecked;	    /* why there is no watch, or NULL */
	struct pms_imc_watch watch; /* all zero if there is none */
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

/* Whether the topology gives each CPU of a nest PMU a chip of its own; or -ENOMEM. */
static int is_mapped(const struct pms_imc_debugfs *debugfs, const struct pms_cpuset *cpus)
{
	uint64_t seen = 0;

	pms_for_each_cpu(cpu, cpus) {
		int chip = chip_of(debugfs, cpu);

		if (chip == -ENOMEM)
			return chip;
		if (chip < 0 || (seen & PMS_IMC_BIT(chip)))
			return false;
		seen |= PMS_IMC_BIT(chip);
	}
	return true;
}

static int map_part(struct marker *marker, const struct pms_imc_debugfs *debugfs,
		    const struct pms_part *part)
{
	const struct pms_scope *scope = marker->scope;
	const struct pms_cpuset *cpus = pms_part_cpus(part) ? pms_part_cpus(part) : &scope->cpus;
	uint64_t *chips = marker->chips + part->event->column;
	int mapped = is_mapped(debugfs, cpus);

	if (mapped <= 0)
		return mapped;
	pms_for_each_cpu(cpu, cpus) {
		int chip = chip_of(debugfs, cpu);

		if (chip >= 0 && pms_cpuset_has(&scope->cpus, cpu))
			chips[scope->place_of_cpu[cpu] * marker->columns] |= PMS_IMC_BIT(chip);
	}
	return 0;
}

static bool is_nest_event(const struct pms_scope *scope, const struct pms_event *event)
{
	for (const struct pms_part *part = event->parts; part; part = part->next)
		if (pms_imc_is_nest(part->pmu))
			return pms_scope_wants(scope, event);
	return false;
}

static int map_events(struct marker *marker, const struct pms_imc_debugfs *debugfs)
{
	const struct pms_scope *scope = marker->scope;

	for (size_t column = 0; column < marker->columns; column++) {
		const struct pms_event *event = scope->plan->events.event[column];

		for (const struct pms_part *part = event->parts; part; part = part->next)
			if (pms_imc_is_nest(part->pmu) && map_part(marker, debugfs, part) < 0)
				return -ENOMEM;
	}
	return 0;
}

static void close_marker(void *state)
{
	struct marker *marker = state;

	if (marker->watch.imc)
		pms_imc_watch_close(&marker->watch);
	free(marker->chips);
	free(marker);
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
	const struct pms_events *events = &scope->plan->events;
	pmustat_imc *imc = NULL;
	struct marker *marker;
	pmustat_error why;
	bool wanted = false;

	for (size_t column = 0; column < events->count; column++)
		wanted |= is_nest_event(scope, events->event[column]);
	if (!wanted) {
		if (pms_exists(scope->host->root_fd, PMS_IMC_JOURNAL))
			open_recovered(scope->host, &imc, NULL);
		pmustat_imc_close(imc);
		return 0;
	}
	marker = calloc(1, sizeof(*marker));
	if (!marker)
		return pms_no_memory(error);
	marker->scope = scope;
	marker->columns = events->count;
	if (open_recovered(scope->host, &imc, &why) < 0)
		marker->unchecked = pms_imc_unchecked(scope->host, &why);
	else
		pms_imc_watch_open(&marker->watch, imc);
	marker->places = imc && scope->place_of_cpu ? scope->place_count : 0;
	marker->chips = calloc(marker->places * marker->columns + 1, sizeof(*marker->chips));
	if (!marker->chips || (marker->places && map_events(marker, &imc->debugfs) < 0)) {
		close_marker(marker);
		return pms_no_memory(error);
	}
	*state = marker;
	return 0;
}

/* The worst finding among @chips; but spoiled only if all of them are. */
static struct pms_imc_finding combine(const struct marker *marker, uint64_t chips)
{
	struct pms_imc_finding worst = { PMS_IMC_SOUND, NULL };
	bool all_spoiled = true;

	if (!marker->watch.imc)
		return (struct pms_imc_finding){ PMS_IMC_NOTEWORTHY, marker->unchecked };
	for (size_t chip = 0; chip < marker->watch.imc->debugfs.chips.count; chip++) {
		const struct pms_imc_finding *finding = &marker->watch.finding[chip];

		if (!(chips & PMS_IMC_BIT(chip)))
			continue;
		all_spoiled &= finding->harm == PMS_IMC_SPOILED;
		if (finding->harm > worst.harm)
			worst = *finding;
	}
	if (worst.harm == PMS_IMC_SPOILED && !all_spoiled)
		worst.harm = PMS_IMC_DISTURBED;
	return worst;
}

static void mark(pmustat_value *value, struct pms_imc_finding finding)
{
	if (value->absent || !pmustat_status_has_number(value->status))
		return;
	if (finding.harm >= PMS_IMC_DISTURBED) {
		bool silent = finding.harm == PMS_IMC_SPOILED && !value->raw;

		value->status = silent ? PMUSTAT_NOT_COUNTED : PMUSTAT_PARTIAL;
		value->reason = finding.reason;
	} else if (!value->reason) {
		value->reason = finding.reason;
	}
}

static int read_marker(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct marker *marker = state;
	const struct pms_scope *scope = marker->scope;

	(void)error;
	if (marker->watch.imc)
		pms_imc_watch_update(&marker->watch);
	for (size_t column = 0; column < marker->columns; column++) {
		if (!is_nest_event(scope, scope->plan->events.event[column]))
			continue;
		for (size_t row = 0; row < grid->rows; row++) {
			uint64_t chips = 0;

			if (row < marker->places)
				chips = marker->chips[row * marker->columns + column];
			/* A value that cannot be traced to its chips answers for them all. */
			mark(pms_grid_at(grid, row, column),
			     combine(marker, chips ? chips : UINT64_MAX));
		}
	}
	return 0;
}

const struct pms_source pms_imc_source = {
	.open = open_marker,
	.read = read_marker,
	.close = close_marker,
};
