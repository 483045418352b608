// SPDX-License-Identifier: MIT
/* The terms percore and cpu. */
#include "events/placement.h"

#include <string.h>

#include "base/text.h"

static int bad_term(const struct pms_spec *spec, const struct pms_term *term, const char *message)
{
	pms_error_set(spec->error, -EINVAL, false, "%s", message);
	if (spec->error)
		spec->error->offset = term->offset;
	return -EINVAL;
}

/* The CPUs of the PMU @name; none if there is no such PMU. */
static int cpus_of_pmu(const struct pms_spec *spec, const char *name, struct pms_cpuset *cpus)
{
	struct pms_pmus *pmus;
	int ret = pms_pmus(spec->host, &pmus, spec->error);

	*cpus = (struct pms_cpuset){ 0 };
	for (size_t i = 0; !ret && i < pmus->count; i++) {
		struct pms_pmu *pmu = &pmus->pmu[i];

		if (strcasecmp(pmu->name, name) != 0)
			continue;
		ret = pms_pmu_load(pmu);
		if (ret < 0)
			return pms_pmu_fail(pmu, ret, spec->error);
		if (pmu->cpus)
			*cpus = *pmu->cpus;
	}
	return ret;
}

/* Several such terms add up. */
static int add_cpus(struct pms_spec *spec, const struct pms_term *term,
		    struct pms_event_placement *placement)
{
	struct pms_cpuset named = { 0 };
	int ret = 0;

	if (term->value && pms_cpuset_parse(term->value, &named) < 0)
		ret = cpus_of_pmu(spec, term->value, &named);
	if (ret < 0)
		return ret;
	if (pms_cpuset_next(&named, -1) < 0)
		return bad_term(spec, term,
				"cpu takes a number, a range such as 0-3, or a PMU that has CPUs");
	if (!placement->cpus)
		placement->cpus = pms_arena_alloc(spec->arena, 1, sizeof(named));
	if (!placement->cpus)
		return pms_no_memory(spec->error);
	pms_for_each_cpu(cpu, &named)
		pms_cpuset_add(placement->cpus, cpu);
	return 0;
}

int pms_take_placement(struct pms_spec *spec, struct pms_event_placement *placement)
{
	int ret = 0;

	*placement = (struct pms_event_placement){ 0 };
	for (size_t i = 0; !ret && i < spec->terms.count; i++) {
		struct pms_term *term = &spec->terms.term[i];
		uint64_t value = 1;

		if (!strcasecmp(term->name, "cpu")) {
			ret = add_cpus(spec, term, placement);
			term->used = true;
		} else if (!strcasecmp(term->name, "percore")) {
			if (term->value && (pms_parse_u64(term->value, &value) < 0 || value > 1))
				ret = bad_term(spec, term, "percore takes 0 or 1");
			placement->per_core = value;
			term->used = true;
		}
	}
	return ret;
}
