// SPDX-License-Identifier: MIT
/* Matching the tables' entries with a machine's PMUs. */

#include "host/cpuid.h"
#include "tables/libpfm.h"
#include "tables/select.h"
#include "tables/tables.h"

#define HOW_TO_IMPORT                                                                    \
	"`pmustat tables import PATH` takes a kernel's source tree or tarball, such as " \
	"/usr/src/linux-source-6.12.tar.xz from Debian's linux-source-6.12"

/* Returns 1, 0 or a transient failure. */
static int unit_has_pmu(const struct pms_tables *tables, const struct pms_selected *selected,
			const struct pms_table_unit *unit, const struct pms_pmu *pmu)
{
	const char *name = pms_table_text(&selected->table, unit->pmu);
	const char *pattern = pms_table_text(&selected->table, unit->identifier);
	char identifier[256];
	int ret;

	if (!name) {
		for (size_t i = 0; i < tables->pmus->core_count; i++)
			if (tables->pmus->core[i] == pmu)
				return selected->for_core[i];
		return 0;
	}
	if (!pms_pmu_matches(pmu, name))
		return 0;
	if (!pattern)
		return !selected->for_chip;
	ret = pms_pmu_read(pmu, ".", "identifier", identifier, sizeof(identifier));
	return ret > 0 ? pms_identifier_matches(pattern, identifier) : pms_transient(ret);
}

/* Move *@pmu to the unit's next PMU, or from NULL to its first. Returns 1, 0 at the end, or -errno.
 */
static int next_pmu(const struct pms_tables *tables, const struct pms_selected *selected,
		    uint32_t unit, struct pms_pmu **pmu, pmustat_error *error)
{
	const struct pms_pmus *pmus = tables->pmus;
	int ret = 0;

	for (size_t i = *pmu ? *pmu - pmus->pmu + 1 : 0; !ret && i < pmus->count; i++) {
		*pmu = &pmus->pmu[i];
		ret = unit_has_pmu(tables, selected, &selected->table.unit[unit], *pmu);
	}
	return ret < 0 ? pms_pmu_fail(*pmu, ret, error) : ret;
}

static int visit_event(const struct pms_table *table, const struct pms_table_event *event,
		       struct pms_pmu *pmu, pms_alias_visitor *visit, void *context)
{
	const char *scale_unit = pms_table_text(table, event->scale_unit);
	struct pms_alias alias = {
		.name = pms_table_text(table, event->name),
		.pmu = pmu,
		.terms = pms_table_text(table, event->terms),
		.description = pms_table_text(table, event->description),
		.long_description = pms_table_prose(table, event->long_description),
		.topic = pms_table_text(table, event->topic),
		.per_package = event->flags & PMS_TABLE_PER_PACKAGE,
		.deprecated = event->flags & PMS_TABLE_DEPRECATED,
		.period = event->period,
		.counter_mask = event->counter_mask,
		.fixed_mask = event->fixed_mask,
		.fixed_only = event->flags & PMS_TABLE_FIXED_ONLY,
	};

	if (scale_unit)
		pms_parse_scale_unit(scale_unit, &alias.scale, &alias.unit);
	return visit(context, &alias);
}

struct search {
	struct pms_tables *tables;
	pms_alias_visitor *visit;
	void *context;
	pmustat_error *error;
	bool found;
};

static void note_absent(struct pms_tables *tables, const struct pms_table *table,
			const struct pms_table_event *event)
{
	const char *name = pms_table_text(table, event->name);
	const char *pmu = pms_table_text(table, table->unit[event->unit].pmu);

	tables->absent = pms_reason(tables->host,
				    "the tables have %s, but this machine has no %s PMU to count "
				    "it; see `pmustat info`",
				    name, pmu ? pmu : "core");
}

/* Leaving out an instance that cannot be read would make the sum short. */
static int visit_instances(struct search *search, const struct pms_selected *selected,
			   const struct pms_table_event *event)
{
	struct pms_pmu *pmu = NULL;
	int ret = 0;

	while (!ret &&
	       (ret = next_pmu(search->tables, selected, event->unit, &pmu, search->error)) > 0) {
		ret = pms_pmu_load(pmu);
		if (ret < 0)
			return pms_pmu_fail(pmu, ret, search->error);
		search->found = true;
		ret = visit_event(&selected->table, event, pmu, search->visit, search->context);
	}
	if (!search->found && !selected->for_chip)
		note_absent(search->tables, &selected->table, event);
	return ret;
}

int pms_vendor_alias(pmustat_host *host, const char *name, pms_alias_visitor *visit, void *context,
		     pmustat_error *error)
{
	struct search search = { .visit = visit, .context = context, .error = error };
	int ret = pms_tables(host, &search.tables, error);

	if (ret < 0)
		return ret;
	search.tables->absent = NULL;
	for (const struct pms_selected *one = search.tables->selected; one; one = one->next) {
		const struct pms_table_event *event;
		size_t count = pms_table_find(&one->table, name, &event);

		for (size_t i = 0; i < count && !ret; i++)
			ret = visit_instances(&search, one, &event[i]);
	}
	return ret || search.found ? ret : pms_libpfm_alias(host, name, visit, context, error);
}

/* Each kind of core is a kind of PMU; any other unit is shown on its first instance. */
static int list_unit(const struct pms_tables *tables, const struct pms_selected *selected,
		     uint32_t unit, pms_alias_visitor *visit, void *context, pmustat_error *error)
{
	const struct pms_table *table = &selected->table;
	struct pms_pmu *pmu = NULL;
	int ret = 0;

	while (!ret && (ret = next_pmu(tables, selected, unit, &pmu, error)) > 0) {
		ret = pms_transient(pms_pmu_load(pmu));
		if (ret < 0)
			return pms_pmu_fail(pmu, ret, error);
		if (pmu->problem)
			continue;
		for (size_t i = 0; i < table->count.events && !ret; i++)
			if (table->event[i].unit == unit)
				ret = visit_event(table, &table->event[i], pmu, visit, context);
		if (!pmu->core)
			break;
	}
	return ret;
}

int pms_vendor_aliases(pmustat_host *host, pms_alias_visitor *visit, void *context,
		       pmustat_error *error)
{
	struct pms_tables *tables;
	int ret = pms_tables(host, &tables, error);

	if (ret < 0)
		return ret;
	for (const struct pms_selected *one = tables->selected; one; one = one->next)
		for (uint32_t unit = 0; unit < one->table.count.units && !ret; unit++)
			ret = list_unit(tables, one, unit, visit, context, error);
	return ret || pms_cpu_table(tables) ? ret : pms_libpfm_aliases(host, visit, context, error);
}

static int visit_metric(const struct pms_table *table, const struct pms_table_metric *metric,
			struct pms_pmu *core, pms_vendor_metric_visitor *visit, void *context)
{
	const struct pms_vendor_metric spelled = {
		.name = pms_table_text(table, metric->name),
		.expression = pms_table_text(table, metric->expression),
		.groups = pms_table_text(table, metric->groups),
		.description = pms_table_text(table, metric->description),
		.long_description = pms_table_prose(table, metric->long_description),
		.scale_unit = pms_table_text(table, metric->scale_unit),
		.threshold = pms_table_text(table, metric->threshold),
		.constraint = pms_table_text(table, metric->constraint),
		.ungrouped_in = pms_table_text(table, metric->ungrouped_in),
		.default_group = pms_table_text(table, metric->default_group),
		.file = pms_table_text(table, metric->file),
		.core = core,
	};

	return visit(context, &spelled);
}

/*
 * Intel's hybrid tables name the kind of core, and a metric that names none is about the whole
 * package. On Arm each kind has a table of its own, whose metrics name no unit.
 */
static bool is_per_core(const struct pms_pmus *pmus, const char *unit)
{
	if (unit)
		return pms_starts_with(unit, "cpu_");
	return pmus->core_count > 1 && !pms_starts_with(pmus->core[0]->name, "cpu_");
}

static int place_metric(const struct pms_tables *tables, const struct pms_selected *selected,
			const struct pms_table_metric *metric, pms_vendor_metric_visitor *visit,
			void *context, pmustat_error *error)
{
	const struct pms_table *table = &selected->table;
	const struct pms_table_unit *unit = &table->unit[metric->unit];
	const struct pms_pmus *pmus = tables->pmus;
	int ret = 0;

	if (selected->for_chip || unit->identifier) {
		ret = next_pmu(tables, selected, metric->unit, &(struct pms_pmu *){ NULL }, error);
		if (ret <= 0)
			return ret;
	} else if (is_per_core(pmus, pms_table_text(table, unit->pmu))) {
		for (size_t i = 0; i < pmus->core_count && !ret; i++)
			if (unit_has_pmu(tables, selected, unit, pmus->core[i]) > 0)
				ret = visit_metric(table, metric, pmus->core[i], visit, context);
		return ret;
	}
	return visit_metric(table, metric, NULL, visit, context);
}

int pms_vendor_metrics(pmustat_host *host, pms_vendor_metric_visitor *visit, void *context,
		       pmustat_error *error)
{
	struct pms_tables *tables;
	int ret = pms_tables(host, &tables, error);

	if (ret < 0)
		return ret;
	for (const struct pms_selected *one = tables->selected; one; one = one->next)
		for (size_t i = 0; i < one->table.count.metrics && !ret; i++)
			ret = place_metric(tables, one, &one->table.metric[i], visit, context,
					   error);
	return ret;
}

static const char *cpu_name(const struct pms_tables *tables)
{
	return tables->cpuid ? tables->cpuid : "this CPU, which is unidentified (see --cpuid)";
}

const char *pms_vendor_advice(pmustat_host *host)
{
	struct pms_tables *tables;

	if (pms_tables(host, &tables, NULL) < 0)
		return NULL;
	if (tables->absent || pms_cpu_table(tables))
		return tables->absent;
	if (tables->selected && !tables->selected->for_chip)
		return pms_reason(
			host,
			"the tables in %s have nothing for %s: its '%s' is missing or holds no events",
			tables->path, cpu_name(tables), tables->selected->name);
	if (tables->unsafe_pattern)
		return pms_reason(
			host, "the tables in %s have nothing for %s: '%.64s' " PMS_UNSAFE_PATTERN,
			tables->path, cpu_name(tables), tables->unsafe_pattern);
	if (!tables->path)
		return "vendors' names need their tables: " HOW_TO_IMPORT;
	return pms_reason(
		host,
		"the tables in %s have nothing for %s; `pmustat tables import PATH` takes "
		"a newer kernel's source",
		tables->path, cpu_name(tables));
}

void pms_vendor_checks(struct pms_checker *checker)
{
	static const char name[] = "event tables";
	const struct pms_selected *cpu;
	struct pms_tables *tables;
	pmustat_error error;
	const char *model;

	if (pms_tables(checker->host, &tables, &error) < 0) {
		pms_check_error(checker, name, &error);
		return;
	}
	cpu = pms_cpu_table(tables);
	model = cpu ? NULL : pms_libpfm_model(checker->host);
	if (tables->bypassed)
		pms_check(checker, name, false, pms_reimport_advice(tables),
			  "%s is out of date, so each run reads its source instead", tables->path);
	else if (cpu)
		pms_check(checker, name, true, NULL, "%s for %s: %u events and %u metrics, from %s",
			  cpu->name, cpu_name(tables), cpu->table.count.events,
			  cpu->table.count.metrics, tables->path);
	else if (model)
		pms_check(
			checker, name, true, NULL,
			"none, but libpfm4 has event names for %s; metrics need `pmustat tables import`",
			model);
	else
		pms_check(checker, name, false, HOW_TO_IMPORT, "none for %s%s%s", cpu_name(tables),
			  tables->path ? " in " : "", tables->path ? tables->path : "");
}
