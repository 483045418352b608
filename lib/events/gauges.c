// SPDX-License-Identifier: MIT
/* The names of perf's PMUs that the kernel does not have: tool, hwmon_CHIP and drm_DRIVER. */
#include "events/gauges.h"

#include <string.h>

#include "base/text.h"
#include "events/spec.h"

const struct pms_power_domain pms_power_domains[] = {
	{ "energy-pkg", "Energy of the CPU packages, from samples of their power" },
	{ "energy-cores", "Energy of the cores, from samples of their power" },
	{ NULL, NULL },
};

/* Arm servers have no PMU for energy. These are NVIDIA's Grace, and Ampere's Altra and eMAG. */
bool pms_power_domain_has(const struct pms_power_domain *domain, const struct pms_sensor *sensor)
{
	static const char *const rails[][3] = {
		{ "energy-pkg", "hwmon_power_meter", "power_grace_power_socket_" },
		{ "energy-cores", "hwmon_power_meter", "power_cpu_power_socket_" },
		{ "energy-pkg", "hwmon_apm_xgene", "power_cpu_power" },
		{ "energy-pkg", "hwmon_apm_xgene", "power_io_power" },
		{ "energy-cores", "hwmon_apm_xgene", "power_cpu_power" },
	};

	for (size_t i = 0; sensor->label && i < PMS_COUNT(rails); i++)
		if (!strcmp(domain->name, rails[i][0]) && !strcmp(sensor->chip, rails[i][1]) &&
		    pms_starts_with(sensor->label, rails[i][2]))
			return true;
	return false;
}

/* NAME or PMU/NAME/ */
struct wanted {
	struct pms_spec *spec;
	const char *pmu; /* or NULL */
	const char *name;
};

/* Returns NULL after a failure, for pms_spec_failure(). */
static struct pms_event *add_gauge(struct pms_spec *spec, enum pms_event_kind kind,
				   const struct pms_gauge *gauge, const char *pmu)
{
	struct pms_gauge *copy = pms_arena_alloc(spec->arena, 1, sizeof(*copy));
	struct pms_event *event = copy && gauge->identity && pmu ? pms_spec_event(spec) : NULL;

	if (!event)
		return NULL;
	*copy = *gauge;
	event->kind = kind;
	event->gauge = copy;
	event->info.pmu = pmu;
	event->info.level = true;
	return event;
}

/* On Intel, slots is a counter, which has been found by now. */
static int read_slots(const struct pms_spec *spec, uint64_t *slots)
{
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(spec->host, &pmus, spec->error);

	if (ret < 0)
		return ret;
	if (pmus->core_count != 1 || !pmus->core[0]->arm)
		return 1;
	ret = pms_pmu_cap(pmus->core[0], "slots", slots);
	return pms_transient(ret) ? pms_pmu_fail(pmus->core[0], ret, spec->error) : ret < 0;
}

static int resolve_constant(const struct wanted *wanted)
{
	struct pms_gauge gauge = { .identity = wanted->name,
				   .fact = pms_fact_find(wanted->name),
				   .core_wide = !strcasecmp(wanted->name, "core_wide"),
				   .target_cpu = !strcasecmp(wanted->name, "target_cpu") };
	int ret = !gauge.fact && !gauge.core_wide && !gauge.target_cpu;

	if (wanted->pmu && strcasecmp(wanted->pmu, "tool") != 0)
		return 1;
	if (!strcasecmp(wanted->name, "slots"))
		ret = read_slots(wanted->spec, &gauge.number);
	if (ret)
		return ret;
	return add_gauge(wanted->spec, PMS_EVENT_CONSTANT, &gauge, "tool")
		       ? 0
		       : pms_spec_failure(wanted->spec);
}

static struct pms_event *add_sensor(struct pms_spec *spec, const struct pms_gauge *gauge,
				    const char *pmu, const struct pms_sensor_type *type)
{
	struct pms_event *event = add_gauge(spec, PMS_EVENT_SENSOR, gauge, pmu);

	if (!event)
		return NULL;
	event->info.level = strcmp(type->name, "energy") != 0;
	event->info.unit = type->unit;
	event->info.scale = type->scale;
	event->info.machine = true;
	event->reason = "a sensor measures the machine, not only the target";
	return event;
}

static int add_domain(struct pms_spec *spec, const struct pms_power_domain *domain,
		      struct pms_sensor *sensors)
{
	struct pms_gauge gauge = { .identity = domain->name, .integrated = true };
	struct pms_sensor **end = &gauge.sensor;

	for (struct pms_sensor *sensor = sensors; sensor; sensor = sensor->next) {
		if (pms_power_domain_has(domain, sensor)) {
			*end = sensor;
			end = &sensor->next;
		}
	}
	*end = NULL;
	if (!gauge.sensor)
		return 1;
	return add_sensor(spec, &gauge, "hwmon", pms_sensor_type_of("energy1"))
		       ? 0
		       : pms_spec_failure(spec);
}

static bool is_meant(const struct wanted *wanted, const struct pms_sensor *sensor)
{
	if (wanted->pmu && strcasecmp(wanted->pmu, "hwmon") != 0 &&
	    strcasecmp(wanted->pmu, sensor->chip) != 0 &&
	    strcasecmp(wanted->pmu, sensor->folder) != 0)
		return false;
	return !strcasecmp(wanted->name, sensor->name) ||
	       (sensor->label && !strcasecmp(wanted->name, sensor->label));
}

/* Each sensor of that name is an event: temperatures do not add up. */
static int add_sensors(const struct wanted *wanted, struct pms_sensor *sensors)
{
	struct pms_spec *spec = wanted->spec;
	struct pms_events *events = spec->events;

	for (struct pms_sensor *sensor = sensors; sensor; sensor = sensor->next) {
		const struct pms_gauge gauge = { .identity = sensor->path, .sensor = sensor };

		if (is_meant(wanted, sensor) &&
		    !add_sensor(spec, &gauge, sensor->pmu, sensor->type))
			return pms_spec_failure(spec);
	}
	for (size_t i = spec->first; events->count > spec->first + 1 && i < events->count; i++) {
		struct pmustat_event_info *info = &events->event[i]->info;

		info->name = pms_arena_printf(spec->arena, "%s [%s]", spec->label, info->pmu);
		if (!info->name)
			return pms_no_memory(spec->error);
	}
	return events->count == spec->first;
}

static int resolve_sensor(const struct wanted *wanted)
{
	const struct pms_sensor_type *type = pms_sensor_type_of(wanted->name);
	const struct pms_power_domain *domain = NULL;
	struct pms_spec *spec = wanted->spec;
	struct pms_sensor *sensors;
	int ret;

	for (const struct pms_power_domain *each = pms_power_domains; each->name; each++)
		if (wanted->pmu && !strcasecmp(wanted->pmu, "hwmon") &&
		    !strcasecmp(wanted->name, each->name))
			domain = each;
	if (!type && !domain)
		return 1;
	ret = pms_sensors(spec->host, spec->arena, type ?: pms_sensor_type_of("power1"), &sensors);
	if (ret < 0)
		return pms_fail_system(spec->error, ret, "cannot list the sensors");
	return domain ? add_domain(spec, domain, sensors) : add_sensors(wanted, sensors);
}

/* A command opens its GPU later, so any key of a known sort is taken. */
static int resolve_gpu(const struct wanted *wanted)
{
	struct pms_spec *spec = wanted->spec;
	struct pms_gauge gauge = { .sort = pms_gpu_key_of(wanted->name), .key = wanted->name };
	struct pms_event *event;
	int ret;

	if (!gauge.sort || (wanted->pmu && strncasecmp(wanted->pmu, "drm_", strlen("drm_")) != 0))
		return 1;
	ret = pms_has_gpu(spec->host);
	if (ret < 0)
		return pms_fail_system(spec->error, ret, "cannot list the GPUs");
	gauge.driver = wanted->pmu ? wanted->pmu + strlen("drm_") : NULL;
	gauge.identity = pms_arena_printf(spec->arena, "%s/%s", gauge.driver ?: "", gauge.key);
	event = add_gauge(spec, PMS_EVENT_GPU, &gauge, wanted->pmu ?: "drm");
	if (!event)
		return pms_spec_failure(spec);
	event->info.level = gauge.sort->level;
	event->info.unit = gauge.sort->unit;
	if (!ret) {
		event->status = PMUSTAT_UNSUPPORTED;
		event->reason = "this machine has no GPU in /sys/class/drm";
	}
	return 0;
}

int pms_resolve_gauge(struct pms_spec *spec)
{
	struct wanted wanted = { .spec = spec, .name = spec->head };
	int ret;

	for (size_t i = 0; i < spec->terms.count; i++) {
		const struct pms_term *term = &spec->terms.term[i];

		if (term->used)
			continue;
		if (term->value || wanted.pmu)
			return 1;
		wanted.pmu = spec->head;
		wanted.name = term->name;
	}
	ret = resolve_constant(&wanted);
	if (ret > 0)
		ret = resolve_sensor(&wanted);
	return ret > 0 ? resolve_gpu(&wanted) : ret;
}
