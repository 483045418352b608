// SPDX-License-Identifier: MIT
/* Finding sensors in sysfs. The units are those of the kernel's hwmon interface. */
#include "host/sensors.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define HWMON "sys/class/hwmon"
#define DIGITS "0123456789"

static const struct pms_sensor_type types[] = {
	{ "curr", "A", 1e-3, "Current" },      { "energy", "J", 1e-6, "Energy" },
	{ "fan", "rpm", 1, "Fan speed" },      { "humidity", "%", 1e-3, "Humidity" },
	{ "in", "V", 1e-3, "Voltage" },	       { "power", "W", 1e-6, "Power" },
	{ "temp", "'C", 1e-3, "Temperature" },
};

const struct pms_sensor_type *pms_sensor_type_of(const char *name)
{
	size_t length = strcspn(name, DIGITS "_");

	for (size_t i = 0; name[length] && i < PMS_COUNT(types); i++)
		if (strlen(types[i].name) == length && !strncasecmp(name, types[i].name, length))
			return &types[i];
	return NULL;
}

/* PREFIX_TEXT, spelled so that it can stand in a list of events. */
static const char *event_word(struct pms_arena *arena, const char *prefix, const char *text)
{
	char *word = pms_arena_printf(arena, "%s_%s", prefix, text);

	for (char *at = word; at && *at; at++)
		*at = strchr(" \t\n:,/{}", *at) ? '_' : pms_lower(*at);
	return word;
}

struct chip {
	const pmustat_host *host;
	struct pms_arena *arena;
	struct pms_sensor like; /* what its sensors share */
	char path[NAME_MAX + sizeof(HWMON "//device")];
	struct pms_names files;
};

/* The text of the chip's file STEM SUFFIX. Returns its length, or -errno. */
static int read_item(const struct chip *chip, const char *stem, const char *suffix, char *text,
		     size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%s", chip->path, stem, suffix);
	return pms_read_text(chip->host->root_fd, path, text, size);
}

/* ACPI's meters have only an average, and keep their label in another file. */
static int add_sensor(const struct chip *chip, const char *file, struct pms_sensor ***end)
{
	const char *item = strchrnul(file, '_');
	struct pms_sensor *sensor;
	char text[NAME_MAX + 1];
	int ret;

	snprintf(text, sizeof(text), "%.*s_input", (int)(item - file), file);
	if (strcmp(item, pms_names_find(&chip->files, text) ? "_input" : "_average") != 0)
		return 0;
	sensor = pms_arena_alloc(chip->arena, 1, sizeof(*sensor));
	if (!sensor)
		return -ENOMEM;
	*sensor = chip->like;
	sensor->type = pms_sensor_type_of(file);
	sensor->name = pms_arena_strndup(chip->arena, file, item - file);
	sensor->path = pms_arena_printf(chip->arena, "%s/%s", chip->path, file);
	if (!sensor->name || !sensor->path)
		return -ENOMEM;
	snprintf(text, sizeof(text), "%s_fault", sensor->name);
	if (pms_names_find(&chip->files, text) &&
	    !(sensor->fault = pms_arena_printf(chip->arena, "%s/%s", chip->path, text)))
		return -ENOMEM;
	ret = read_item(chip, sensor->name, "_label", text, sizeof(text));
	if (ret == -ENOENT)
		ret = read_item(chip, sensor->name, "_oem_info", text, sizeof(text));
	if (ret > 0 && !(sensor->label = event_word(chip->arena, sensor->type->name, text)))
		return -ENOMEM;
	**end = sensor;
	*end = &sensor->next;
	return pms_transient(ret);
}

/* Older drivers keep their files in the device's folder. */
static int add_chip(struct chip *chip, const struct pms_sensor_type *type, struct pms_sensor ***end)
{
	char name[NAME_MAX + 1];
	int ret;

	snprintf(chip->path, sizeof(chip->path), HWMON "/%s", chip->like.folder);
	ret = read_item(chip, "name", "", name, sizeof(name));
	if (ret == -ENOENT) {
		snprintf(chip->path, sizeof(chip->path), HWMON "/%s/device", chip->like.folder);
		ret = read_item(chip, "name", "", name, sizeof(name));
	}
	if (ret >= 0)
		ret = pms_list_dir(chip->arena, chip->host->root_fd, chip->path, &chip->files);
	if (ret < 0)
		return pms_transient(ret);
	chip->like.pmu = chip->like.chip = event_word(chip->arena, "hwmon", name);
	if (!chip->like.chip)
		return -ENOMEM;
	for (size_t i = 0; !ret && i < chip->files.count; i++) {
		const struct pms_sensor_type *own = pms_sensor_type_of(chip->files.name[i]);

		if (own && (!type || own == type))
			ret = add_sensor(chip, chip->files.name[i], end);
	}
	return ret;
}

int pms_sensors(const pmustat_host *host, struct pms_arena *arena,
		const struct pms_sensor_type *type, struct pms_sensor **first)
{
	struct pms_sensor **end = first;
	struct pms_names folders = { 0 };
	int ret = pms_transient(pms_list_dir(arena, host->root_fd, HWMON, &folders));

	*first = NULL;
	for (size_t i = 0; !ret && i < folders.count; i++) {
		struct chip chip = { .host = host, .arena = arena, .like.folder = folders.name[i] };

		ret = add_chip(&chip, type, &end);
	}
	for (struct pms_sensor *one = *first; !ret && one; one = one->next)
		for (const struct pms_sensor *other = *first; other; other = other->next)
			if (other->folder != one->folder && !strcmp(other->chip, one->chip))
				one->pmu = one->folder;
	return ret;
}

int pms_sensor_read(const pmustat_host *host, const struct pms_sensor *sensor, uint64_t *value)
{
	char text[64];
	uint64_t fault = 0;
	int ret = sensor->fault ? pms_read_u64(host->root_fd, sensor->fault, &fault) : 0;

	if (ret >= 0)
		ret = fault ? -EBADMSG
			    : pms_read_text(host->root_fd, sensor->path, text, sizeof(text));
	return ret < 0 ? ret : *text == '-' ? -ERANGE : pms_parse_u64(text, value);
}
