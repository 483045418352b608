// SPDX-License-Identifier: MIT
/* Listing the events that are read from files. */
#include "describe/gauges.h"

#include <stdio.h>
#include <string.h>

#include "events/gauges.h"
#include "events/match.h"

struct listing {
	pmustat_host *host;
	const char *pattern;
	pmustat_entry_visitor *visit;
	void *context;
	struct pms_arena arena;
	struct driver {
		struct driver *next;
		const char *name;
	} * drivers; /* whose keys have been listed */
	int result;  /* of the visitor, during a walk of the GPU's clients */
};

static int offer(const struct listing *listing, struct pmustat_entry entry)
{
	entry.type = PMUSTAT_ENTRY_GAUGE;
	return pms_list_selects(&entry, listing->pattern) ? listing->visit(listing->context, &entry)
							  : 0;
}

static int list_constants(const struct listing *listing)
{
	int ret = 0;

	for (const struct pms_fact *fact = pms_facts; !ret && fact->name; fact++)
		ret = offer(listing, (struct pmustat_entry){ .name = fact->name,
							     .kind = "Constant",
							     .pmu = "tool",
							     .description = fact->description });
	return ret;
}

static int list_sensor(const struct listing *listing, const struct pms_sensor *sensor)
{
	char name[1024], alias[1024], description[512];

	snprintf(name, sizeof(name), "%s/%s/", sensor->pmu, sensor->label ?: sensor->name);
	snprintf(alias, sizeof(alias), "%s/%s/", sensor->pmu, sensor->name);
	snprintf(description, sizeof(description), "%s in %s, from %s", sensor->type->description,
		 sensor->type->unit, sensor->chip + strlen("hwmon_"));
	return offer(listing, (struct pmustat_entry){ .name = name,
						      .alias = sensor->label ? alias : NULL,
						      .kind = "Hwmon event",
						      .pmu = sensor->pmu,
						      .description = description });
}

static int list_sensors(struct listing *listing)
{
	struct pms_sensor *first, *sensor;
	int ret = pms_sensors(listing->host, &listing->arena, NULL, &first);

	for (sensor = first; !ret && sensor; sensor = sensor->next)
		ret = list_sensor(listing, sensor);
	for (const struct pms_power_domain *domain = pms_power_domains; !ret && domain->name;
	     domain++) {
		char name[64];

		for (sensor = first; sensor && !pms_power_domain_has(domain, sensor);)
			sensor = sensor->next;
		snprintf(name, sizeof(name), "hwmon/%s/", domain->name);
		if (sensor)
			ret = offer(listing,
				    (struct pmustat_entry){ .name = name,
							    .kind = "Hwmon event",
							    .pmu = "hwmon",
							    .description = domain->description });
	}
	return ret;
}

/* A driver shows its keys only to a client; its first stands for all. */
static int list_client(void *context, const struct pms_gpu_client *client)
{
	struct listing *listing = context;
	struct driver *driver = listing->drivers;

	while (driver && strcmp(driver->name + strlen("drm_"), client->driver) != 0)
		driver = driver->next;
	if (driver)
		return 0;
	driver = pms_arena_alloc(&listing->arena, 1, sizeof(*driver));
	if (!driver ||
	    !(driver->name = pms_arena_printf(&listing->arena, "drm_%s", client->driver)))
		return -ENOMEM;
	driver->next = listing->drivers;
	listing->drivers = driver;
	for (const char *line = client->text; *line && !listing->result;
	     line = strchrnul(line, '\n'), line += !!*line) {
		const struct pms_gpu_key *sort = pms_gpu_key_of(line);
		char name[256];

		snprintf(name, sizeof(name), "%s/%.*s/", driver->name, (int)strcspn(line, ":\n"),
			 line);
		if (sort)
			listing->result =
				offer(listing,
				      (struct pmustat_entry){ .name = name,
							      .kind = "DRM event",
							      .pmu = driver->name,
							      .description = sort->description });
	}
	return listing->result != 0;
}

int pms_list_gauges(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
		    void *context)
{
	struct listing listing = {
		.host = host, .pattern = pattern, .visit = visit, .context = context
	};
	int ret = list_constants(&listing) ?: list_sensors(&listing);

	if (!ret && (ret = pms_has_gpu(host)) > 0)
		ret = pms_transient(pms_gpu_clients(host, 0, list_client, &listing))
			      ?: listing.result;
	pms_arena_free(&listing.arena);
	return ret;
}
