// SPDX-License-Identifier: MIT
/* Finding what a name means: a generic event, a sysfs one, a raw one or a vendor one. */
#include <ctype.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "events/spec.h"
#include "host/alias.h"
#include "tables/tables.h"

struct lookup {
	struct pms_spec *spec;
	struct pms_pmu *only; /* or NULL for any */
	int offset;	      /* of the name, if its letter case is to be corrected; else -1 */
	bool found;
};

static bool is_excluded(const struct pms_spec *spec, const struct pms_pmu *pmu)
{
	return spec->core && pmu && pmu->core && pmu != spec->core;
}

/* Instances of one unit have names that differ only in their numbers. */
static bool same_family(const struct pms_pmu *a, const struct pms_pmu *b)
{
	const char *x = a->name, *y = b->name, *last = strrchr(x, '_');

	if (a->core || b->core)
		return a->core && b->core;
	if (last && !strncmp(x, y, last - x + 1) && !last[1 + strspn(last + 1, "0123456789abcdef")])
		return !y[last - x + 1 + strspn(y + (last - x + 1), "0123456789abcdef")];
	for (;; x++, y++) {
		x += strspn(x, "0123456789");
		y += strspn(y, "0123456789");
		if (*x != *y || !*x)
			return *x == *y;
	}
}

/* The first event among those whose units are named alike but for their numbers. */
struct family {
	const struct pms_pmu *pmu;
	size_t column;
};

/* Orders names with their hex digits left out, so PMUs of one family compare equal. */
static int compare_families(const void *left, const void *right)
{
	const struct family *a = left, *b = right;
	const char *x = a->pmu->core ? "" : a->pmu->name, *y = b->pmu->core ? "" : b->pmu->name;

	for (;; x++, y++) {
		while (isxdigit((unsigned char)*x))
			x++;
		while (isxdigit((unsigned char)*y))
			y++;
		if (*x != *y || !*x)
			return *x - *y;
	}
}

/* Counts are added up only across instances of one unit; other units get an event each. */
static struct pms_event *event_for(struct pms_spec *spec, const struct pms_pmu *pmu)
{
	struct family *family = malloc(sizeof(*family)), **first;

	if (!family)
		return NULL;
	*family = (struct family){ pmu, spec->events->count };
	first = tsearch(family, &spec->families, compare_families);
	if (!first || *first != family)
		free(family);
	if (!first)
		return NULL;
	for (size_t i = (*first)->column; i < spec->events->count; i++)
		if (same_family(spec->events->event[i]->parts->pmu, pmu))
			return spec->events->event[i];
	return pms_spec_event(spec);
}

static int add_alias(void *context, const struct pms_alias *alias)
{
	struct lookup *lookup = context;
	struct pms_spec *spec = lookup->spec;
	struct pms_encoding encoding = { .type = alias->pmu->type };
	struct pms_part *part;
	struct pms_pmus *pmus;
	int ret;

	if ((lookup->only && alias->pmu != lookup->only) || is_excluded(spec, alias->pmu))
		return 0;
	lookup->found = true;
	if (lookup->offset >= 0)
		pms_spec_fix_case(spec, lookup->offset, alias->name);
	/* Whether the machine is hybrid matters to everything that handles a core event. */
	if (alias->pmu->core && (ret = pms_core_pmus(spec->host, &pmus, spec->error)) < 0)
		return ret;
	ret = pms_terms_encode(alias->pmu, alias->terms, &spec->terms, &encoding, spec->error);
	if (ret < 0)
		return ret == -ENOENT && alias->name ? -EINVAL : ret;
	part = pms_spec_part(spec, event_for(spec, alias->pmu), alias->pmu, &encoding);
	if (!part)
		return pms_spec_failure(spec);
	part->counter_mask = alias->counter_mask;
	part->fixed_mask = alias->fixed_mask;
	part->fixed_only = alias->fixed_only;
	part->event->on_any_core = !lookup->only && !spec->core;
	part->event->per_package = alias->per_package;
	part->event->info.level = alias->level;
	part->event->info.scale = alias->scale ? alias->scale : 1;
	part->event->info.unit = pms_arena_strdup(spec->arena, alias->unit ? alias->unit : "");
	return part->event->info.unit ? 0 : pms_no_memory(spec->error);
}

static int add_core_part(struct pms_spec *spec, struct pms_event *event, struct pms_pmu *pmu,
			 struct pms_encoding encoding)
{
	int ret = 0;

	if (pmu && encoding.type != PERF_TYPE_RAW)
		ret = pms_generic_encoding(pmu, encoding.type, encoding.config[0], &encoding);
	else if (pmu && (spec->host->pmus->core_count > 1 || !strcmp(pmu->name, "cpum_cf")))
		encoding.type = pmu->type;
	if (ret < 0)
		return pms_pmu_fail(pmu, ret, spec->error);
	ret = pms_terms_encode(pmu, NULL, &spec->terms, &encoding, spec->error);
	if (ret < 0)
		return ret == -ENOENT ? -EINVAL : ret;
	return pms_spec_part(spec, event, pmu, &encoding) ? 0 : pms_spec_failure(spec);
}

/* One part for each kind of core, or for @only. If sysfs shows none, the kernel will decide. */
static int add_on_cores(struct pms_spec *spec, struct pms_event *event, struct pms_pmu *only,
			struct pms_encoding encoding)
{
	struct pms_pmus *pmus;
	int ret = event ? pms_core_pmus(spec->host, &pmus, spec->error) : pms_spec_failure(spec);

	if (!event || ret < 0)
		return ret;
	if (!pmus->core_count)
		return add_core_part(spec, event, NULL, encoding);
	for (size_t i = 0; !ret && i < pmus->core_count; i++)
		if ((!only || pmus->core[i] == only) && !is_excluded(spec, pmus->core[i]))
			ret = add_core_part(spec, event, pmus->core[i], encoding);
	return ret;
}

static void describe_generic(struct pmustat_event_info *info, const struct pms_generic *generic)
{
	if (generic->kind == PMS_EVENT_PERF) {
		info->clock = generic->type == PERF_TYPE_SOFTWARE &&
			      (generic->config == PERF_COUNT_SW_TASK_CLOCK ||
			       generic->config == PERF_COUNT_SW_CPU_CLOCK);
		if (info->clock) {
			info->unit = "msec";
			info->scale = 1e-6;
		}
	} else if (generic->kind == PMS_EVENT_ENERGY) {
		info->unit = "Joules";
		info->scale = 1e-6;
	} else if (pms_is_cgroup_kind(generic->kind)) {
		info->unit = pms_is_wait_kind(generic->kind) ? "ns" : "";
	} else if (generic->kind >= PMS_EVENT_DURATION) {
		info->clock = true;
		info->unit = "ns";
	} else {
		info->level = generic->kind == PMS_EVENT_OCCUPANCY;
		info->unit = "Bytes";
	}
}

static int add_generic(struct pms_spec *spec, const struct pms_generic *generic,
		       struct pms_pmu *only)
{
	struct pms_encoding encoding = { .type = generic->type, .config = { generic->config } };
	struct pms_event *event = only ? event_for(spec, only) : pms_spec_event(spec);

	if (!event)
		return pms_spec_failure(spec);
	event->kind = generic->kind;
	event->info.generic = pms_generic_name(spec->arena, generic);
	if (!event->info.generic)
		return pms_no_memory(spec->error);
	describe_generic(&event->info, generic);
	if (pms_generic_is_hardware(generic))
		return add_on_cores(spec, event, only, encoding);
	if (generic->kind == PMS_EVENT_PERF)
		return add_core_part(spec, event, NULL, encoding);
	return pms_terms_encode(NULL, NULL, &spec->terms, &encoding, spec->error) ? -EINVAL : 0;
}

/* *@name is the event that @term names, as "inst_retired" or "event=inst_retired" do; or NULL. */
static int named_by(struct pms_pmu *pmu, const struct pms_term *term, const char **name)
{
	const struct pms_format *format;
	int ret = term->used || term->value ? 0 : pms_pmu_format(pmu, term->name, &format);

	*name = ret == -ENOENT ? term->name : NULL;
	if (!term->used && term->value && !strcasecmp(term->name, "event") &&
	    isalpha((unsigned char)*term->value))
		*name = term->value;
	return pms_transient(ret);
}

static int try_term_as_name(struct lookup *lookup, struct pms_term *term, const char *name)
{
	struct pms_spec *spec = lookup->spec;
	struct pms_generic generic;
	uint64_t raw;
	int ret;

	term->used = true;
	lookup->offset = term->offset + (int)(name - term->name);
	ret = pms_sysfs_alias(lookup->only, name, add_alias, lookup, spec->error);
	if (!ret && !lookup->found && lookup->only->core && pms_generic_find(name, &generic) &&
	    pms_generic_is_hardware(&generic)) {
		lookup->found = true;
		pms_spec_fix_case(spec, lookup->offset, generic.name);
		ret = add_generic(spec, &generic, lookup->only);
	}
	lookup->offset = -1;
	if (!ret && !lookup->found && !pms_parse_raw(name, &raw))
		ret = pms_vendor_alias(spec->host, name, add_alias, lookup, spec->error);
	term->used = false;
	return ret;
}

/* How perf's own tables spell a generic event. Returns 1 if @term is not of this kind. */
static int resolve_legacy_term(struct pms_spec *spec, struct pms_pmu *pmu, struct pms_term *term)
{
	bool cache = !strcasecmp(term->name, "legacy-cache-config");
	struct pms_encoding encoding = { .type = cache ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE };
	int ret;

	if (!pmu->core || (!cache && strcasecmp(term->name, "legacy-hardware-config") != 0))
		return 1;
	if (!term->value || pms_parse_u64(term->value, &encoding.config[0]) < 0 ||
	    encoding.config[0] > UINT32_MAX)
		return pms_fail(spec->error, -EINVAL, "the term '%s' needs a 32-bit number",
				term->name);
	term->used = true;
	ret = add_on_cores(spec, event_for(spec, pmu), pmu, encoding);
	term->used = false;
	return ret;
}

static int resolve_on_pmu(struct pms_spec *spec, struct pms_pmu *pmu)
{
	struct lookup lookup = { .spec = spec, .only = pmu, .offset = -1 };
	int ret = 0;

	for (size_t i = 0; !ret && !lookup.found && i < spec->terms.count; i++) {
		const char *name;

		ret = resolve_legacy_term(spec, pmu, &spec->terms.term[i]);
		if (ret <= 0)
			return ret;
		ret = named_by(pmu, &spec->terms.term[i], &name);
		if (ret < 0)
			return pms_pmu_fail(pmu, ret, spec->error);
		if (name)
			ret = try_term_as_name(&lookup, &spec->terms.term[i], name);
	}
	return ret || lookup.found ? ret : add_alias(&lookup, &(struct pms_alias){ .pmu = pmu });
}

/* Whether @name is a second name of @pmu. Returns 1, 0 or a transient failure. */
static int is_second_name(struct pms_pmu *pmu, const char *name)
{
	char alias[NAME_MAX + 1];
	int ret;

	if (!strcasecmp(name, "default_core")) {
		ret = pms_pmu_load(pmu);
		return ret < 0 ? pms_transient(ret) : pmu->core;
	}
	/* ARC's PMU has had two names, and a command written for either works on both. */
	if (pms_starts_with(pmu->name, "arc_"))
		return !strcasecmp(name, "arc_pct") || !strcasecmp(name, "arc_pmu");
	/* Intel's units keep the uncore_type_N_M that they had before Linux knew the CPU. */
	if (strncasecmp(name, "uncore_", strlen("uncore_")) != 0)
		return 0;
	ret = pms_pmu_read(pmu, ".", "alias", alias, sizeof(alias));
	return ret > 0 ? !strcasecmp(alias, name) : pms_transient(ret);
}

/* PMU/TERMS/. Returns 1 if no PMU has that name. */
static int resolve_on_pmus(struct pms_spec *spec, const struct pms_pmus *pmus, bool by_second_name)
{
	const char *head = spec->head;
	struct pms_pmu *exact = NULL;
	int failure = 1;

	for (size_t i = 0; i < pmus->count; i++)
		if (!strcasecmp(pmus->pmu[i].name, head))
			exact = &pmus->pmu[i];
	if (exact)
		pms_spec_fix_case(spec, spec->offset, exact->name);
	for (size_t i = 0; i < pmus->count; i++) {
		struct pms_pmu *pmu = &pmus->pmu[i];
		int ret = by_second_name ? is_second_name(pmu, head)
			  : exact	 ? pmu == exact
					 : pms_pmu_matches(pmu, head);

		if (!ret)
			continue;
		if (ret > 0)
			ret = pms_pmu_load(pmu);
		if (ret < 0)
			return pms_pmu_fail(pmu, ret, spec->error);
		if (is_excluded(spec, pmu))
			continue;
		/* A glob may take in units that lack the event. */
		failure = resolve_on_pmu(spec, pmu);
		if (failure < 0 && failure != -ENOENT)
			return failure;
	}
	return spec->events->count > spec->first ? 0 : failure;
}

static int resolve_bare_name(struct pms_spec *spec, const struct pms_pmus *pmus)
{
	struct lookup lookup = { .spec = spec, .offset = spec->offset };
	struct pms_encoding raw = { .type = PERF_TYPE_RAW };
	int ret = 0;

	for (size_t i = 0; !ret && i < pmus->count; i++)
		ret = pms_sysfs_alias(&pmus->pmu[i], spec->head, add_alias, &lookup, spec->error);
	if (ret || lookup.found)
		return ret;
	if (pms_parse_raw(spec->head, &raw.config[0]))
		return add_on_cores(spec, pms_spec_event(spec), NULL, raw);
	return 1;
}

/* If one name gave events on several kinds of unit, add the unit to each label. */
static int name_families(struct pms_spec *spec)
{
	for (size_t i = spec->first; i < spec->events->count; i++) {
		struct pms_event *event = spec->events->event[i];

		event->info.name =
			pms_arena_printf(spec->arena, "%s [%s%s]", spec->label,
					 event->parts->pmu->name, event->parts->next ? "..." : "");
		if (!event->info.name)
			return pms_no_memory(spec->error);
	}
	return 0;
}

static int resolve_with_pmus(struct pms_spec *spec)
{
	struct lookup vendor = { .spec = spec, .offset = -1 };
	struct pms_pmus *pmus;
	int ret = pms_pmus(spec->host, &pmus, spec->error);

	if (ret < 0)
		return ret;
	ret = spec->has_terms ? resolve_on_pmus(spec, pmus, false) : 1;
	if (ret > 0 && spec->has_terms)
		ret = resolve_on_pmus(spec, pmus, true);
	if (ret > 0)
		ret = resolve_bare_name(spec, pmus);
	if (ret > 0 && (ret = pms_resolve_gauge(spec)) <= 0)
		return ret;
	if (ret > 0) {
		ret = pms_vendor_alias(spec->host, spec->head, add_alias, &vendor, spec->error);
		if (!ret && !vendor.found)
			return 1;
	}
	return !ret && spec->events->count > spec->first + 1 ? name_families(spec) : ret;
}

static int add_bpf_output(struct pms_spec *spec)
{
	struct pms_event *event = pms_spec_event(spec);

	if (!event)
		return pms_spec_failure(spec);
	event->info.pmu = "software";
	event->status = PMUSTAT_UNSUPPORTED;
	event->reason = "it carries a BPF program's samples, and never counts";
	return 0;
}

int pms_resolve(struct pms_spec *spec)
{
	struct pms_generic generic;
	int ret = pms_strip_pseudo_pmu(spec, &generic);

	if (ret)
		return ret < 0 ? ret : add_generic(spec, &generic, NULL);
	if (pms_generic_find(spec->head, &generic)) {
		pms_spec_fix_case(spec, spec->offset, generic.name);
		return add_generic(spec, &generic, NULL);
	}
	if (!strcasecmp(spec->head, "bpf-output"))
		return add_bpf_output(spec);
	ret = strchr(spec->head, ':') ? pms_resolve_tracepoint(spec) : 1;
	if (ret > 0)
		ret = resolve_with_pmus(spec);
	tdestroy(spec->families, free);
	spec->families = NULL;
	if (ret > 0 && strchr(spec->head, ':'))
		ret = pms_unreadable_tracepoint(spec);
	return ret > 0 ? pms_unknown_event(spec) : ret;
}
