/* SPDX-License-Identifier: MIT */
/* Events that are read from files and take no counter: constants, sensors and GPUs' figures. */
#ifndef LIB_EVENTS_GAUGES_H
#define LIB_EVENTS_GAUGES_H

#include "events/event.h"
#include "host/facts.h"
#include "host/gpu.h"
#include "host/sensors.h"

struct pms_gauge {
	const char *identity; /* the same for two events that read the same */

	/* A constant. With no fact, it is one of the target's or else has this number. */
	const struct pms_fact *fact;
	bool core_wide, target_cpu;
	uint64_t number;

	/* One sensor; or with @integrated, a list whose power adds up to an energy. */
	struct pms_sensor *sensor;
	bool integrated;

	/* A key of fdinfo, for one driver or with NULL for all. */
	const struct pms_gpu_key *sort;
	const char *key, *driver;
};

/* What hwmon/NAME/ can be besides a sensor. Ends with an entry that has no name. */
extern const struct pms_power_domain {
	const char *name, *description;
} pms_power_domains[];

/* Whether @sensor measures a part of that domain's power. */
bool pms_power_domain_has(const struct pms_power_domain *domain, const struct pms_sensor *sensor);

#endif
