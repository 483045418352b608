// SPDX-License-Identifier: MIT
/* Every event that a machine has, for `list`. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "describe/access.h"
#include "describe/gauges.h"
#include "describe/probes.h"
#include "events/arc.h"
#include "events/generic.h"
#include "events/match.h"
#include "events/terms.h"
#include "events/tracepoint.h"
#include "host/alias.h"
#include "host/policy.h"
#include "host/tracefs.h"
#include "probes/named.h"
#include "sources/cgroup/waits.h"
#include "sources/resctrl/resctrl.h"
#include "tables/libpfm.h"
#include "tables/tables.h"

struct walk {
	pmustat_host *host;
	struct pms_pmus *pmus;
	struct pmustat_list_options options;
	enum pmustat_entry_type vendor_type;
	pmustat_entry_visitor *visit;
	void *context;
	struct pms_access access;
	const struct pms_pmu *core; /* the only kind that is tried, or NULL */
};

static int list_entry(const struct walk *walk, struct pmustat_entry *entry,
		      enum pms_access_kind kind)
{
	if (!pms_list_selects(entry, walk->options.pattern))
		return 0;
	if (!entry->status) {
		entry->status = walk->access.status[kind];
		entry->reason = walk->access.reason[kind];
	}
	return walk->visit(walk->context, entry);
}

/* It can be counted if any kind of core has it. */
static int try_hardware(const struct walk *walk, const struct pms_generic *generic,
			struct pmustat_entry *entry)
{
	const struct pms_pmus *pmus = walk->pmus;
	const char *remedy;

	if (!pmus->core_count) {
		entry->status = PMUSTAT_UNSUPPORTED;
		pms_why_no_pmu(walk->host, &entry->reason, &remedy);
	}
	for (size_t i = 0;
	     !walk->host->sysroot && i < pmus->core_count && (!entry->core_pmu || entry->status);
	     i++) {
		struct pms_part part = { .pmu = pmus->core[i] };
		int ret;

		if (walk->core && part.pmu != walk->core)
			continue;
		ret = pms_generic_encoding(part.pmu, generic->type, generic->config,
					   &part.encoding);
		if (!ret)
			ret = pms_arc_find_condition(&part);
		if (ret == -ENOENT)
			part.missing = true;
		else if (ret < 0)
			return ret;
		entry->core_pmu = part.pmu->name;
		entry->status = pms_explain_alone(walk->host, &part, &entry->reason);
	}
	return 0;
}

static int list_generic(const struct walk *walk, const struct pms_generic *generic)
{
	struct pmustat_entry entry = { .name = generic->name,
				       .alias = generic->alias[0] ? generic->alias : NULL };
	struct pms_encoding encoding = { .type = generic->type, .config = { generic->config } };
	int ret;

	entry.kind = pms_is_resctrl_kind(generic->kind)	   ? "Cache monitoring event"
		     : pms_is_cgroup_kind(generic->kind)   ? "Cgroup event"
		     : generic->kind != PMS_EVENT_PERF	   ? "Tool event"
		     : generic->type == PERF_TYPE_SOFTWARE ? "Software event"
		     : generic->type == PERF_TYPE_HARDWARE ? "Hardware event"
							   : "Hardware cache event";
	entry.type = generic->kind != PMS_EVENT_PERF	   ? PMUSTAT_ENTRY_TOOL
		     : generic->type == PERF_TYPE_SOFTWARE ? PMUSTAT_ENTRY_SOFTWARE
		     : generic->type == PERF_TYPE_HARDWARE ? PMUSTAT_ENTRY_HARDWARE
							   : PMUSTAT_ENTRY_CACHE;
	if (!(walk->options.types & entry.type) || !pms_list_selects(&entry, walk->options.pattern))
		return 0;
	ret = pms_is_resctrl_kind(generic->kind)
		      ? pms_resctrl_offers(walk->host, generic->kind, &entry.reason)
		      : pms_waits_offered(walk->host, generic->kind, &entry.reason);
	if (ret < 0)
		return ret;
	entry.status = ret;
	if (generic->kind != PMS_EVENT_PERF)
		return walk->visit(walk->context, &entry);
	ret = pms_generic_is_hardware(generic) ? try_hardware(walk, generic, &entry) : 0;
	if (ret < 0)
		return ret;
	return list_entry(walk, &entry,
			  pms_needs_kernel_mode(&encoding) ? PMS_ACCESS_KERNEL : PMS_ACCESS_USER);
}

/* PMUs that are neither core nor uncore, such as msr, cannot leave the kernel out. */
static enum pms_access_kind access_for(const struct pms_pmu *pmu)
{
	return pmu->uncore ? PMS_ACCESS_CPUS : pmu->core ? PMS_ACCESS_USER : PMS_ACCESS_KERNEL;
}

/* "PMU/EVENT/", with the terms that the user must supply. */
static int format_name(char *name, size_t size, const char *unit, struct pms_pmu *pmu,
		       const char *event)
{
	size_t length = snprintf(name, size, "%s/%s", unit, event);
	struct pms_terms terms;
	char text[4096];
	int ret = pms_pmu_read(pmu, "events", event, text, sizeof(text));

	if (ret > 0 && strchr(text, '?') && !pms_terms_split(text, -1, &terms, NULL))
		for (size_t i = 0; i < terms.count && length < size; i++)
			if (terms.term[i].value && !strcmp(terms.term[i].value, "?"))
				length += snprintf(name + length, size - length, ",%s=?",
						   terms.term[i].name);
	if (length < size)
		snprintf(name + length, size - length, "/");
	return pms_transient(ret);
}

/* The length of a name such as "uncore_imc_3" without its number; 0 if it has none. */
static size_t unit_length(const struct pms_pmu *pmu)
{
	const char *last = strrchr(pmu->name, '_');

	return last && last[1] && !last[1 + strspn(last + 1, "0123456789")] ? last - pmu->name : 0;
}

static bool same_unit(const struct pms_pmu *a, const struct pms_pmu *b)
{
	return unit_length(a) && unit_length(a) == unit_length(b) &&
	       !strncmp(a->name, b->name, unit_length(a));
}

static bool has_at(const struct pms_names *names, size_t likely, const char *name)
{
	return (likely < names->count && !strcmp(names->name[likely], name)) ||
	       pms_names_find(names, name);
}

/* POWER's hypervisor describes each of its events in a file. Returns 0 or a transient failure. */
static int read_description(const struct pms_pmu *pmu, const char *event, char *text, size_t size,
			    struct pmustat_entry *entry)
{
	int ret = strcmp(pmu->name, "hv_24x7")
			  ? 0
			  : pms_pmu_read(pmu, "event_descs", event, text, size);

	entry->description = ret > 0 ? text : NULL;
	return pms_transient(ret);
}

struct details {
	char definition[4096 + NAME_MAX], scale_unit[128];
	struct pmustat_entry *entry;
};

static int take_details(void *context, const struct pms_alias *alias)
{
	struct details *details = context;
	struct pmustat_entry *entry = details->entry;

	snprintf(details->definition, sizeof(details->definition), "%s/%s/", entry->pmu,
		 alias->terms ?: "");
	snprintf(details->scale_unit, sizeof(details->scale_unit), "%G%s", alias->scale ?: 1,
		 alias->unit ?: "");
	entry->definition = alias->terms ? details->definition : NULL;
	entry->scale_unit = strcmp(details->scale_unit, "1") != 0 ? details->scale_unit : NULL;
	return 0;
}

/* Numbered instances of an uncore unit are counted together, and so listed once. */
static int list_pmu(const struct walk *walk, struct pms_pmu *pmu)
{
	const struct pms_pmu *first = walk->pmus->pmu, *last = first + walk->pmus->count - 1;
	bool merges = !walk->options.each_instance;
	bool follows = merges && pmu > first && same_unit(pmu, pmu - 1), merged;
	const struct pms_names *names;
	char unit[NAME_MAX + 1], name[1024], description[1024];
	int ret = pms_sysfs_alias_names(pmu, &names);

	merged = follows || (merges && pmu < last && same_unit(pmu, pmu + 1));
	for (size_t i = 0; !ret && i < names->count; i++) {
		struct pmustat_entry entry = { .name = name,
					       .kind = "Kernel PMU event",
					       .pmu = unit,
					       .type = PMUSTAT_ENTRY_PMU };
		struct details details;

		if (pms_is_side_file(names->name[i]) ||
		    (follows && !pmu->core && has_at(&pmu[-1].events, i, names->name[i])))
			continue;
		ret = pms_pmu_load(pmu);
		if (ret < 0)
			return pms_transient(ret);
		snprintf(unit, sizeof(unit), "%.*s",
			 merged && !pmu->core ? (int)unit_length(pmu) : NAME_MAX, pmu->name);
		ret = format_name(name, sizeof(name), unit, pmu, names->name[i]);
		if (!ret)
			ret = read_description(pmu, names->name[i], description,
					       sizeof(description), &entry);
		entry.core_pmu = pmu->core ? pmu->name : NULL;
		details.entry = &entry;
		if (!ret && walk->options.details)
			ret = pms_transient(
				pms_sysfs_alias(pmu, names->name[i], take_details, &details, NULL));
		if (!ret)
			ret = list_entry(walk, &entry, access_for(pmu));
	}
	return ret;
}

static int list_vendor(void *context, const struct pms_alias *alias)
{
	const struct walk *walk = context;
	struct details details;
	struct pmustat_entry entry = { .name = alias->name,
				       .kind = alias->deprecated ? "Deprecated vendor event"
								 : "Vendor event",
				       .pmu = alias->pmu->name,
				       .description = alias->description,
				       .type = walk->vendor_type,
				       .deprecated = alias->deprecated,
				       .core_pmu = alias->pmu->core ? alias->pmu->name : NULL,
				       .topic = alias->topic,
				       .period = alias->period,
				       .long_description = alias->long_description };

	details.entry = &entry;
	if (walk->options.details)
		take_details(&details, alias);
	return list_entry(walk, &entry, access_for(alias->pmu));
}

static int list_libpfm_entry(void *context, const struct pmustat_entry *entry)
{
	struct pmustat_entry copy = *entry;

	return list_entry(context, &copy, PMS_ACCESS_USER);
}

static int list_tracepoint(void *context, const char *system, const char *event, uint64_t id)
{
	const struct walk *walk = context;
	char name[2 * NAME_MAX + 2], text[64];
	struct pmustat_entry entry = { .name = name,
				       .kind = "Tracepoint event",
				       .pmu = "tracepoint",
				       .type = PMUSTAT_ENTRY_TRACEPOINT };

	memcpy(stpcpy(stpcpy(name, system), ":"), event, strlen(event) + 1);
	if (walk->options.details) {
		snprintf(text, sizeof(text), "tracepoint/config=%#" PRIx64 "/", id);
		entry.definition = text;
	}
	return list_entry(walk, &entry, PMS_ACCESS_KERNEL);
}

static int list_tracepoints(struct walk *walk)
{
	struct pmustat_entry entry = { .name = "SYSTEM:NAME",
				       .kind = "Tracepoint event",
				       .pmu = "tracepoint",
				       .type = PMUSTAT_ENTRY_TRACEPOINT };
	int fd = pms_tracefs(walk->host);

	if (fd >= 0)
		return pms_all_tracepoints(walk->host, walk->options.details, list_tracepoint,
					   walk);
	if (pms_transient(fd))
		return fd;
	entry.status = pms_tracefs_refusal(walk->host, fd, &entry.reason);
	return entry.status == PMUSTAT_DENIED ? list_entry(walk, &entry, PMS_ACCESS_KERNEL) : 0;
}

/* With walk->core, only its cache events; otherwise the rest, and those too unless each_core. */
static int list_some_generics(const struct walk *walk, bool each_core)
{
	struct pms_generic generic;
	int ret = 0;

	for (size_t i = 0; !ret && pms_generic_at(i, &generic); i++) {
		bool cache = generic.kind == PMS_EVENT_PERF && generic.type == PERF_TYPE_HW_CACHE;

		if (walk->core ? cache : !cache || !each_core)
			ret = list_generic(walk, &generic);
	}
	return ret;
}

static int list_generics(struct walk *walk)
{
	const struct pms_pmus *pmus = walk->pmus;
	bool each_core = walk->options.each_core && !walk->host->sysroot && pmus->core_count > 1;
	int ret = list_some_generics(walk, each_core);

	for (size_t i = 0; !ret && each_core && i < pmus->count; i++) {
		walk->core = &pmus->pmu[i];
		ret = walk->core->core ? list_some_generics(walk, true) : 0;
	}
	walk->core = NULL;
	return ret;
}

struct formats {
	struct pms_pmu *pmu;
	char text[4096];
};

static int add_format(void *context, const char *name, unsigned char type)
{
	struct formats *formats = context;
	size_t used = strlen(formats->text);
	const struct pms_format *format;
	int ret = pms_pmu_format(formats->pmu, name, &format), bits;

	(void)type;
	if (ret < 0)
		return pms_transient(ret);
	bits = __builtin_popcountll(format->mask);
	snprintf(formats->text + used, sizeof(formats->text) - used,
		 bits > 8   ? "%s%s=0..%#" PRIx64
		 : bits > 1 ? "%s%s=0..%" PRIu64
			    : "%s%s",
		 used ? "," : "", name, UINT64_MAX >> (64 - bits));
	return 0;
}

/* The terms come in the driver's own order. */
static int list_formats(const struct walk *walk, struct pms_pmu *pmu)
{
	struct formats formats = { .pmu = pmu };
	char name[NAME_MAX + 1], path[NAME_MAX + sizeof("/format")];
	struct pmustat_entry entry = { .name = name,
				       .kind = "Raw event descriptor",
				       .type = PMUSTAT_ENTRY_FORMAT,
				       .definition = formats.text };
	int ret;

	if (!walk->options.each_instance && pmu > walk->pmus->pmu && same_unit(pmu, pmu - 1))
		return 0;
	ret = pms_pmu_load(pmu);
	if (ret < 0)
		return pms_transient(ret);
	snprintf(name, sizeof(name), "%.*s", (int)unit_length(pmu) ?: NAME_MAX, pmu->name);
	snprintf(path, sizeof(path), "%s/format", pmu->name);
	entry.core_pmu = pmu->core ? pmu->name : NULL;
	ret = pms_transient(pms_walk_dir(walk->pmus->dir_fd, path, add_format, &formats));
	return ret ?: list_entry(walk, &entry, access_for(pmu));
}

static int list_events(struct walk *walk, pmustat_error *error)
{
	unsigned int types = walk->options.types;
	int ret = pms_core_pmus(walk->host, &walk->pmus, error);

	if (ret < 0)
		return ret;
	pms_access_find(walk->host, &walk->access);
	if (types & (PMUSTAT_ENTRY_PMU - 1))
		ret = list_generics(walk);
	for (size_t i = 0; !ret && (types & PMUSTAT_ENTRY_PMU) && i < walk->pmus->count; i++)
		ret = list_pmu(walk, &walk->pmus->pmu[i]);
	if (!ret && (types & PMUSTAT_ENTRY_GAUGE))
		ret = pms_list_gauges(walk->host, walk->options.pattern, walk->visit,
				      walk->context);
	walk->vendor_type = PMUSTAT_ENTRY_PMU;
	if (!ret && (types & walk->vendor_type) &&
	    (ret = pms_vendor_aliases(walk->host, list_vendor, walk, error)))
		return ret;
	walk->vendor_type = PMUSTAT_ENTRY_LIBPFM;
	if (!ret && (types & walk->vendor_type) &&
	    (ret = pms_libpfm_aliases(walk->host, list_vendor, walk, error)))
		return ret;
	if (!ret && (types & PMUSTAT_ENTRY_LIBPFM_OWN) &&
	    (ret = pms_libpfm_entries(walk->host, walk->options.details, list_libpfm_entry, walk,
				      error)))
		return ret;
	for (size_t i = 0; !ret && (types & PMUSTAT_ENTRY_FORMAT) && i < walk->pmus->count; i++)
		ret = list_formats(walk, &walk->pmus->pmu[i]);
	if (!ret && (types & PMUSTAT_ENTRY_TRACEPOINT))
		ret = list_tracepoints(walk);
	return ret < 0 ? pms_fail_system(error, ret, "cannot list the events") : ret;
}

static int pass_metric(void *context, const struct pmustat_entry *entry)
{
	const struct walk *walk = context;

	return walk->options.types & entry->type ? walk->visit(walk->context, entry) : 0;
}

int pmustat_host_list(pmustat_host *host, const struct pmustat_list_options *options,
		      pmustat_entry_visitor *visit, void *context, pmustat_error *error)
{
	struct walk walk = { .host = host, .visit = visit, .context = context };
	int ret = pms_options_copy(&walk.options, sizeof(walk.options), options, error);

	if (!ret && (walk.options.types & PMUSTAT_ENTRY_TRACEPOINT) &&
	    pms_asks_for_probes(walk.options.pattern)) {
		ret = pms_list_probes(host, walk.options.pattern, visit, context, error);
		if (pms_is_probe_name(walk.options.pattern))
			return ret;
	}
	if (!ret && (walk.options.types & (PMUSTAT_ENTRY_EVENTS | PMUSTAT_ENTRY_LIBPFM |
					   PMUSTAT_ENTRY_LIBPFM_OWN | PMUSTAT_ENTRY_FORMAT)))
		ret = list_events(&walk, error);
	if (!ret && (walk.options.types & (PMUSTAT_ENTRY_METRIC | PMUSTAT_ENTRY_GROUP)))
		ret = pmustat_host_metrics(host, walk.options.pattern, pass_metric, &walk, error);
	return ret;
}

int pmustat_host_events(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
			void *context, pmustat_error *error)
{
	const struct pmustat_list_options options = { .size = sizeof(options),
						      .pattern = pattern,
						      .types = PMUSTAT_ENTRY_EVENTS };

	return pmustat_host_list(host, &options, visit, context, error);
}
