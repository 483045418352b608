// SPDX-License-Identifier: MIT
/* Asking libpfm4 for an encoding, and finding the PMU that it is for. */
#include "tables/libpfm.h"

#if PMS_HAVE_LIBPFM
#include <ctype.h>
#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/lazy.h"
#include "base/text.h"
#include "host/topology.h"

#define NAME_SIZE 256
#define UNIT_LIMIT 1024 /* version 4.13 knows about 600 */

/* clang-format off */
#define LIBPFM_CALLS(X) \
	X(pfm_initialize) X(pfm_get_pmu_info) X(pfm_get_os_event_encoding) X(pfm_get_event_next) \
	X(pfm_get_event_info) X(pfm_get_event_attr_info)
/* clang-format on */

/* Global, as libpfm4's own state is. It is constant once loaded. */
static struct {
	LIBPFM_CALLS(PMS_LAZY_FIELD)
} libpfm;
static pfm_pmu_t present[UNIT_LIMIT];
static size_t present_count;
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static int unit_info(pfm_pmu_t number, pfm_pmu_info_t *unit)
{
	*unit = (pfm_pmu_info_t){ .size = sizeof(*unit) };
	return libpfm.pfm_get_pmu_info(number, unit);
}

/* Its one event, as in perf_raw::r00c0, stands for any code of the core PMU. */
static bool is_raw(const pfm_pmu_info_t *unit)
{
	return unit->pmu == PFM_PMU_PERF_EVENT_RAW;
}

/* A fallback is the set of events that every CPU of an architecture has. */
static void note_present(bool fallbacks)
{
	pfm_pmu_info_t unit;

	for (int number = PFM_PMU_NONE + 1; present_count < UNIT_LIMIT; number++) {
		/* The kernel's generic names are not vendors', and asking reads all of tracefs. */
		int ret = number == PFM_PMU_PERF_EVENT ? PFM_ERR_NOTSUPP : unit_info(number, &unit);

		if (ret == PFM_ERR_INVAL || ret == PFM_ERR_NOINIT)
			break;
		if (!ret && unit.is_present && unit.is_dfl == fallbacks &&
		    (unit.type == PFM_PMU_TYPE_CORE || unit.type == PFM_PMU_TYPE_UNCORE ||
		     is_raw(&unit)))
			present[present_count++] = number;
	}
}

static void load(void)
{
	if (pms_lazy_load("libpfm.so.4", "libpfm4", LIBPFM_CALLS(PMS_LAZY_NAME), &libpfm, NULL) ||
	    libpfm.pfm_initialize() != PFM_SUCCESS)
		return;
	note_present(false);
	note_present(true);
}

/*
 * libpfm4 looks at the CPU that it runs on, so it is right for a sysroot only if its own
 * variable names the model. With no core PMU, nothing that it knows could be counted.
 */
static struct pms_pmus *usable_pmus(pmustat_host *host)
{
	struct pms_pmus *pmus;

	if (((host->sysroot || host->cpuid) && !secure_getenv("LIBPFM_FORCE_PMU")) ||
	    pms_core_pmus(host, &pmus, NULL) < 0 || !pmus->core_count)
		return NULL;
	pthread_once(&load_once, load);
	return present_count ? pmus : NULL;
}

/* Any PMU may turn out to have libpfm4's type. Returns 1 if the library is usable, 0 or -errno. */
static int prepare(pmustat_host *host, pmustat_error *error)
{
	const struct pms_pmus *pmus = usable_pmus(host);
	const struct pms_cpuset *online;
	int ret;

	if (!pmus)
		return 0;
	for (struct pms_pmu *pmu = pmus->pmu; pmu < pmus->pmu + pmus->count; pmu++) {
		ret = pms_pmu_load(pmu);
		if (pms_transient(ret))
			return pms_pmu_fail(pmu, ret, error);
	}
	ret = pms_online_cpus(host, &online, error);
	return ret < 0 ? ret : 1;
}

/* Where no PMU has the raw type, as on Arm, libpfm4 has described the first CPU. */
static struct pms_pmu *first_core(pmustat_host *host, const struct pms_pmus *pmus)
{
	const struct pms_cpuset *online;

	if (pms_online_cpus(host, &online, NULL) < 0)
		return NULL;
	for (size_t i = 0; i < pmus->core_count; i++)
		if (!pmus->core[i]->cpus ||
		    pms_cpuset_has(pmus->core[i]->cpus, pms_cpuset_next(online, -1)))
			return pmus->core[i];
	return NULL;
}

static struct pms_pmu *pmu_of_type(pmustat_host *host, const pfm_pmu_info_t *unit, uint32_t type)
{
	struct pms_pmus *pmus = host->pmus;

	if (unit->type != PFM_PMU_TYPE_UNCORE) {
		for (size_t i = 0; i < pmus->core_count; i++)
			if (pmus->core[i]->type == type)
				return pmus->core[i];
		return type == PERF_TYPE_RAW ? first_core(host, pmus) : NULL;
	}
	/* A type that libpfm4 found in the live sysfs means nothing on a sysroot. */
	for (size_t i = 0; i < pmus->count && !host->sysroot; i++)
		if (!pms_pmu_load(&pmus->pmu[i]) && pmus->pmu[i].type == type && !pmus->pmu[i].core)
			return &pmus->pmu[i];
	return NULL;
}

struct encoded {
	struct pms_alias alias;
	char terms[96];
	int event;
};

/* An alias cannot carry libpfm4's own privilege modifiers, and they must not be dropped. */
static bool encode(pmustat_host *host, const pfm_pmu_info_t *unit, const char *name,
		   struct encoded *encoded)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
	char qualified[NAME_SIZE];

	if (snprintf(qualified, sizeof(qualified), "%s::%s", unit->name, name) >= NAME_SIZE ||
	    libpfm.pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					     &argument) != PFM_SUCCESS)
		return false;
	if (unit->type != PFM_PMU_TYPE_UNCORE &&
	    (attr.exclude_user || attr.exclude_kernel || attr.exclude_host))
		return false;
	snprintf(encoded->terms, sizeof(encoded->terms),
		 "config=%#" PRIx64 ",config1=%#" PRIx64 ",config2=%#" PRIx64,
		 (uint64_t)attr.config, (uint64_t)attr.config1, (uint64_t)attr.config2);
	encoded->event = argument.idx;
	encoded->alias = (struct pms_alias){ .name = name,
					     .pmu = pmu_of_type(host, unit, attr.type),
					     .terms = encoded->terms };
	return encoded->alias.pmu;
}

static bool event_info(int number, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return libpfm.pfm_get_event_info(number, PFM_OS_NONE, event) == PFM_SUCCESS;
}

/* Ask for each box of an uncore unit: a bare name gives only the first. */
int pms_libpfm_alias(pmustat_host *host, const char *name, pms_alias_visitor *visit, void *context,
		     pmustat_error *error)
{
	const char *separator = strstr(name, "::");
	const struct pms_pmu *core = NULL;
	int ret = prepare(host, error);

	if (ret <= 0)
		return ret;
	ret = 0;
	for (size_t i = 0; i < present_count && !ret; i++) {
		struct encoded encoded;
		pfm_event_info_t event;
		pfm_pmu_info_t unit;

		if (unit_info(present[i], &unit) || (is_raw(&unit) && !separator) ||
		    (separator && (strlen(unit.name) != (size_t)(separator - name) ||
				   strncasecmp(unit.name, name, separator - name) != 0)) ||
		    !encode(host, &unit, separator ? separator + 2 : name, &encoded) ||
		    encoded.alias.pmu == core)
			continue;
		if (encoded.alias.pmu->core)
			core = encoded.alias.pmu;
		encoded.alias.name = name;
		encoded.alias.description = event_info(encoded.event, &event) ? event.desc : NULL;
		ret = visit(context, &encoded.alias);
	}
	return ret;
}

struct listing {
	pmustat_host *host;
	pfm_pmu_info_t unit;
	struct pms_pmu *pmu; /* known once one of the unit's events has been encoded */
	pms_alias_visitor *visit;
	void *context;
};

/* libpfm4 takes a dot for its colon, which gives the names that the tables use. */
static int list_name(struct listing *listing, const char *event, const char *mask,
		     const char *description)
{
	struct pms_alias alias = { .description = description };
	struct encoded encoded;
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "%s%s%s", event, mask ? "." : "", mask ? mask : "");
	for (char *letter = name; *letter; letter++)
		*letter = pms_lower(*letter);
	if (!listing->pmu && encode(listing->host, &listing->unit, name, &encoded))
		listing->pmu = encoded.alias.pmu;
	alias.name = name;
	alias.pmu = listing->pmu;
	return alias.pmu ? listing->visit(listing->context, &alias) : 0;
}

static int list_event(struct listing *listing, const pfm_event_info_t *event)
{
	bool has_masks = false;
	int ret = 0;

	for (int i = 0; i < event->nattrs && !ret; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (libpfm.pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		ret = list_name(listing, event->name, mask.name, mask.desc);
	}
	return has_masks ? ret : list_name(listing, event->name, NULL, event->desc);
}

/* Whether two units are boxes of one kind, such as skx_unc_imc0 and skx_unc_imc1. */
static bool same_kind(const pfm_pmu_info_t *unit, const char *other)
{
	size_t length = strlen(unit->name);

	while (length && isdigit((unsigned char)unit->name[length - 1]))
		length--;
	return unit->type == PFM_PMU_TYPE_UNCORE && !strncmp(unit->name, other, length) &&
	       isdigit((unsigned char)other[length]);
}

int pms_libpfm_aliases(pmustat_host *host, pms_alias_visitor *visit, void *context,
		       pmustat_error *error)
{
	const char *listed = "";
	int ret = prepare(host, error);

	if (ret <= 0)
		return ret;
	ret = 0;
	for (size_t i = 0; i < present_count && !ret; i++) {
		struct listing listing = { .host = host, .visit = visit, .context = context };
		pfm_event_info_t event;

		if (unit_info(present[i], &listing.unit) || is_raw(&listing.unit) ||
		    same_kind(&listing.unit, listed))
			continue;
		for (int number = listing.unit.first_event; number >= 0 && !ret;
		     number = libpfm.pfm_get_event_next(number))
			if (event_info(number, &event))
				ret = list_event(&listing, &event);
		if (listing.pmu)
			listed = listing.unit.name;
	}
	return ret;
}

struct own_listing {
	pmustat_host *host;
	pfm_pmu_info_t unit;
	pmustat_entry_visitor *visit;
	void *context;
	char definition[4096]; /* in the form that perf list gives it */
};

static bool attribute_info(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *info)
{
	*info = (pfm_event_attr_info_t){ .size = sizeof(*info) };
	return !libpfm.pfm_get_event_attr_info(event->idx, index, PFM_OS_PERF_EVENT_EXT, info);
}

static const char *controller_of(const pfm_event_attr_info_t *attribute)
{
	return attribute->ctrl == PFM_ATTR_CTRL_PMU ? "PMU" : "perf_event";
}

static void define_event(struct own_listing *listing, const pfm_event_info_t *event)
{
	size_t size = sizeof(listing->definition);
	size_t used = snprintf(listing->definition, size, "Code: 0x%" PRIx64 "\n", event->code);
	pfm_event_attr_info_t modifier;

	for (int i = 0; i < event->nattrs && used < size; i++)
		if (attribute_info(event, i, &modifier) && modifier.type != PFM_ATTR_UMASK)
			used += snprintf(listing->definition + used, size - used,
					 " Modif: %s: [%s] : %s (%s)\n", controller_of(&modifier),
					 modifier.name, modifier.desc,
					 modifier.type == PFM_ATTR_MOD_BOOL ? "boolean"
									    : "integer");
}

/* An event that needs a mask, or whose unit Linux does not have, cannot be encoded. */
static int list_own_name(struct own_listing *listing, const pfm_event_info_t *event,
			 const pfm_event_attr_info_t *mask)
{
	char name[NAME_SIZE], topic[NAME_SIZE];
	struct pmustat_entry entry = { .name = name,
				       .alias = mask ? NULL : event->equiv,
				       .kind = "PFM event",
				       .pmu = listing->unit.name,
				       .description = mask ? mask->desc : event->desc,
				       .type = PMUSTAT_ENTRY_LIBPFM_OWN,
				       .topic = topic,
				       .definition = listing->definition };
	struct encoded encoded;

	snprintf(topic, sizeof(topic), "pfm %s", entry.pmu);
	snprintf(name, sizeof(name), "%s::%s%s%s", entry.pmu, event->name, mask ? ":" : "",
		 mask ? mask->name : "");
	if (!encode(listing->host, &listing->unit, strstr(name, "::") + 2, &encoded))
		return 0;
	if (mask)
		snprintf(listing->definition, sizeof(listing->definition),
			 "Umask: 0x%02" PRIx64 " : %s: %s%s", mask->code, controller_of(mask),
			 mask->is_dfl ? "[default] " : "", mask->is_precise ? "[precise] " : "");
	return listing->visit(listing->context, &entry);
}

static int list_own_unit(struct own_listing *listing, bool details)
{
	int ret = 0;

	for (int number = listing->unit.first_event; number >= 0 && !ret;
	     number = libpfm.pfm_get_event_next(number)) {
		pfm_event_info_t event = { .size = sizeof(event) };
		pfm_event_attr_info_t mask;

		if (libpfm.pfm_get_event_info(number, PFM_OS_PERF_EVENT_EXT, &event))
			continue;
		if (details)
			define_event(listing, &event);
		ret = list_own_name(listing, &event, NULL);
		for (int i = 0; i < event.nattrs && !ret; i++)
			if (attribute_info(&event, i, &mask) && mask.type == PFM_ATTR_UMASK)
				ret = list_own_name(listing, &event, &mask);
	}
	return ret;
}

static int compare_units(const void *a, const void *b)
{
	return (int)*(const pfm_pmu_t *)a - (int)*(const pfm_pmu_t *)b;
}

int pms_libpfm_entries(pmustat_host *host, bool details, pmustat_entry_visitor *visit,
		       void *context, pmustat_error *error)
{
	struct own_listing listing = { .host = host, .visit = visit, .context = context };
	pfm_pmu_t units[UNIT_LIMIT];
	int ret = prepare(host, error);

	if (ret <= 0)
		return ret;
	memcpy(units, present, present_count * sizeof(*units));
	qsort(units, present_count, sizeof(*units), compare_units);
	ret = 0;
	for (size_t i = 0; i < present_count && !ret; i++)
		if (!unit_info(units[i], &listing.unit))
			ret = list_own_unit(&listing, details);
	return ret;
}

const char *pms_libpfm_model(pmustat_host *host)
{
	pfm_pmu_info_t unit;

	for (size_t i = 0; usable_pmus(host) && i < present_count; i++)
		if (!unit_info(present[i], &unit) && unit.type == PFM_PMU_TYPE_CORE && !unit.is_dfl)
			return unit.desc;
	return NULL;
}

#else

int pms_libpfm_alias(pmustat_host *host, const char *name, pms_alias_visitor *visit, void *context,
		     pmustat_error *error)
{
	(void)host, (void)name, (void)visit, (void)context, (void)error;
	return 0;
}

int pms_libpfm_aliases(pmustat_host *host, pms_alias_visitor *visit, void *context,
		       pmustat_error *error)
{
	(void)host, (void)visit, (void)context, (void)error;
	return 0;
}

int pms_libpfm_entries(pmustat_host *host, bool details, pmustat_entry_visitor *visit,
		       void *context, pmustat_error *error)
{
	(void)host, (void)details, (void)visit, (void)context, (void)error;
	return 0;
}

const char *pms_libpfm_model(pmustat_host *host)
{
	(void)host;
	return NULL;
}
#endif
