/* SPDX-License-Identifier: MIT */
/* The sensors of the hwmon class, under perf's names. */
#ifndef LIB_HOST_SENSORS_H
#define LIB_HOST_SENSORS_H

#include "host/host.h"

struct pms_sensor_type {
	char name[9], unit[4];
	double scale;
	const char *description;
};

struct pms_sensor {
	struct pms_sensor *next;
	const struct pms_sensor_type *type;
	const char *folder; /* such as "hwmon3" */
	const char *chip;   /* such as "hwmon_coretemp" */
	const char *pmu;    /* the chip, or the folder if another chip has that name too */
	const char *name;   /* such as "temp1" */
	const char *label;  /* such as "temp_core_0"; or NULL */
	const char *path;   /* of its value, below the host's root */
	const char *fault;  /* the same, of the flag that a broken sensor raises; or NULL */
};

/* The type that a name such as temp1 or temp_core_0 starts with, or NULL. */
const struct pms_sensor_type *pms_sensor_type_of(const char *name);

/* List those of one @type, or with NULL all. Returns 0 or a transient failure. */
int pms_sensors(const pmustat_host *host, struct pms_arena *arena,
		const struct pms_sensor_type *type, struct pms_sensor **first);

/* Returns 0 or -errno: -ERANGE if it is below zero, -EBADMSG if it reports a fault. */
int pms_sensor_read(const pmustat_host *host, const struct pms_sensor *sensor, uint64_t *value);

#endif
