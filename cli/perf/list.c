// SPDX-License-Identifier: MIT
/* `perf list`: what is listed, under perf's names and in its order. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "perf/list.h"
#include "perf/perf.h"

struct listing {
	struct perf_printer printer;
	char glob[4096]; /* empty for all */
	/* A section's entries wait to be sorted. Each has its text in one block, at its name. */
	struct pmustat_entry *entry;
	size_t count, capacity;
	bool has_vendors; /* metrics, which the built-in ones only stand in for */
};

static bool matches(const struct listing *listing, const char *text)
{
	return !*listing->glob || (text && !fnmatch(listing->glob, text, FNM_CASEFOLD));
}

static bool is_built_in(const struct pmustat_entry *metric)
{
	return !strcmp(metric->kind, "Built-in metric");
}

static int keep(struct listing *listing, const struct pmustat_entry *entry)
{
	struct pmustat_entry copy = *entry;
	const char **texts[] = { &copy.name,	   &copy.alias,	      &copy.pmu,
				 &copy.topic,	   &copy.description, &copy.long_description,
				 &copy.definition, &copy.scale_unit,  &copy.threshold,
				 &copy.groups };
	size_t size = 0;
	char *at;

	if (listing->count == listing->capacity) {
		size_t capacity = 2 * listing->capacity + 64;
		void *grown = reallocarray(listing->entry, capacity, sizeof(copy));

		if (!grown)
			return -ENOMEM;
		listing->entry = grown;
		listing->capacity = capacity;
	}
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
	at = malloc(size + 1);
	if (!at)
		return -ENOMEM;
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		const char *text = *texts[i];

		if (text || !i) {
			*texts[i] = at;
			at = stpcpy(at, text ?: "") + 1;
			/* perf's descriptions end without a full stop. */
			if ((texts[i] == &copy.description || texts[i] == &copy.long_description) &&
			    text && *text && at[-2] == '.')
				at[-2] = '\0';
		}
	}
	listing->entry[listing->count++] = copy;
	return 0;
}

/* perf has a metric once in each of its groups, or else in a group of its own. */
static int keep_metric(struct listing *listing, struct pmustat_entry metric)
{
	const char *at = metric.groups && *metric.groups ? metric.groups : metric.name;
	int ret = 0;

	for (at += strspn(at, "; "); *at && !ret; at += strspn(at, "; ")) {
		int length = (int)strcspn(at, ";");
		char group[256];

		snprintf(group, sizeof(group), "%.*s", length, at);
		at += length;
		metric.groups = group;
		if ((listing->printer.metrics && matches(listing, metric.name)) ||
		    (listing->printer.groups && matches(listing, group)))
			ret = keep(listing, &metric);
	}
	return ret;
}

/* @text is room for a name that has to be made. */
static void rename_event(struct pmustat_entry *event, char *text, size_t size)
{
	const char *name = event->name, *slash = strchr(name, '/');

	if (!strcmp(name, "cycles") || !strcmp(name, "branches")) {
		event->name = event->alias ?: name;
		event->alias = event->alias ? name : NULL;
	} else if (event->type == PMUSTAT_ENTRY_TOOL) {
		event->topic = "tool";
	} else if (event->type == PMUSTAT_ENTRY_CACHE && event->core_pmu) {
		snprintf(text, size, "%s/%s/", event->core_pmu, name);
		event->topic = "cache";
		event->alias = text;
		event->pmu = event->core_pmu;
	} else if (event->type == PMUSTAT_ENTRY_PMU && event->core_pmu && slash) {
		snprintf(text, size, "%.*s", (int)strcspn(slash + 1, "/"), slash + 1);
		event->alias = name;
		event->name = text;
	} else if (event->type == PMUSTAT_ENTRY_TRACEPOINT) {
		event->pmu = NULL;
	}
	if (event->type == PMUSTAT_ENTRY_PMU && event->pmu)
		event->kind = "Kernel PMU event";
	/* perf reads a scale from sysfs only when it counts. */
	if (!event->topic)
		event->scale_unit = NULL;
	if (event->type == PMUSTAT_ENTRY_PMU && !event->long_description)
		event->long_description = event->description;
}

/* Besides its own, a core PMU takes these. Those that concern only samples change no count. */
static const char common_terms[] =
	",config=0..0xffffffffffffffff,config1=0..0xffffffffffffffff,config2=0..0xffffffffffffffff"
	",config3=0..0xffffffffffffffff,name=string,period=number,freq=number"
	",branch_type=(u|k|hv|any|...),time,call-graph=(fp|dwarf|lbr),stack-size=number"
	",max-stack=number,nr=number,inherit,no-inherit,overwrite,no-overwrite,percore,aux-output"
	",aux-sample-size=number";

/* PMU/TERMS/modifier, with at most three terms in the name and all of them in the encoding. */
static int take_format(struct listing *listing, const struct pmustat_entry *format)
{
	const char *terms = format->definition, *cut = strchr(terms, ',');
	char name[8192], whole[8192];
	struct pmustat_entry entry = {
		.name = name, .kind = format->kind, .type = format->type, .definition = whole
	};

	for (int i = 1; i < 3 && cut; i++)
		cut = strchr(cut + 1, ',');
	snprintf(name, sizeof(name), "%s/%.*s%s/modifier", format->name,
		 (int)(cut ? (size_t)(cut - terms) : strlen(terms)), terms, cut ? ",..." : "");
	snprintf(whole, sizeof(whole), "%s/%s%s/modifier", format->name, terms,
		 format->core_pmu ? common_terms + !*terms : "");
	if (format->core_pmu)
		entry.description = "(the vendor's manual gives each event's values)";
	return keep(listing, &entry);
}

static int take_entry(void *context, const struct pmustat_entry *entry)
{
	struct listing *listing = context;
	const struct list_options *options = listing->printer.options;
	struct pmustat_entry event = *entry;
	char text[1024], encoding[8192];

	/* SYSTEM:NAME stands for hidden tracepoints, and perf has no place for our own kinds. */
	if (entry->status == PMUSTAT_UNSUPPORTED || !strcmp(entry->name, "SYSTEM:NAME") ||
	    (entry->type == PMUSTAT_ENTRY_TOOL && strcmp(entry->kind, "Tool event") != 0))
		return 0;
	if (entry->type == PMUSTAT_ENTRY_METRIC && !is_built_in(entry))
		listing->has_vendors = true;
	if (entry->type == PMUSTAT_ENTRY_FORMAT)
		return take_format(listing, entry);
	if (entry->type == PMUSTAT_ENTRY_METRIC)
		return list_has_unit(options, entry) ? keep_metric(listing, *entry) : 0;
	rename_event(&event, text, sizeof(text));
	if (event.type == PMUSTAT_ENTRY_PMU && event.definition)
		event.definition = perf_encoding(&event, encoding, sizeof(encoding));
	if ((event.deprecated && !options->deprecated && !options->json) ||
	    !list_has_unit(options, &event) ||
	    !(matches(listing, event.name) || matches(listing, event.alias) ||
	      matches(listing, event.topic)))
		return 0;
	if (event.type & (PMUSTAT_ENTRY_HARDWARE | PMUSTAT_ENTRY_SOFTWARE | PMUSTAT_ENTRY_PMU))
		return keep(listing, &event);
	perf_print_event(&listing->printer, &event);
	return 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct pmustat_entry *a = left, *b = right;

	if (a->type == PMUSTAT_ENTRY_METRIC) {
		int order = strcmp(a->groups, b->groups) ?: strcmp(a->name, b->name);

		return order ?: strcmp(b->pmu ?: "", a->pmu ?: "");
	}
	/* Of the formats, only a core's has a description. */
	if (a->type == PMUSTAT_ENTRY_FORMAT)
		return !a->description - !b->description ?: strcmp(a->name, b->name);
	if (a->type != PMUSTAT_ENTRY_PMU)
		return strcmp(a->name, b->name);
	return !!a->description - !!b->description	   ?: strcmp(a->topic ?: "", b->topic ?: "")
		       ?: !a->core_pmu - !b->core_pmu	   ?: strcmp(a->pmu ?: "", b->pmu ?: "")
		       ?: strcmp(a->name, b->name);
}

/* Of the metrics of one name that several kinds of core have, perf lists one. */
static bool is_shown(const struct listing *listing, const struct pmustat_entry *metric)
{
	if (listing->has_vendors && is_built_in(metric))
		return false;
	return metric == listing->entry || is_built_in(metric - 1) ||
	       strcmp(metric->name, metric[-1].name) != 0 ||
	       strcmp(metric->groups, metric[-1].groups) != 0;
}

static int list_section(struct listing *listing, enum pmustat_entry_type type)
{
	/* It carries samples and never counts, so plain `list` leaves it out. */
	static const struct pmustat_entry bpf_output = { .name = "bpf-output",
							 .kind = "Software event",
							 .type = PMUSTAT_ENTRY_SOFTWARE };
	const struct list_options *options = listing->printer.options;
	const struct pmustat_list_options wanted = { .size = sizeof(wanted),
						     .types = type,
						     .details = options->details || options->json,
						     .each_core = true,
						     .each_instance =
							     options->long_desc || options->json };
	pmustat_error error = { .offset = -1, .message = "out of memory" };
	int ret = pmustat_host_list(options->request.host, &wanted, take_entry, listing, &error);

	if (!ret && type == PMUSTAT_ENTRY_SOFTWARE)
		ret = take_entry(listing, &bpf_output);
	if (listing->count)
		qsort(listing->entry, listing->count, sizeof(*listing->entry), compare_entries);
	for (size_t i = 0; !ret && i < listing->count; i++)
		if (type != PMUSTAT_ENTRY_METRIC)
			perf_print_event(&listing->printer, &listing->entry[i]);
		else if (is_shown(listing, &listing->entry[i]))
			perf_print_metric(&listing->printer, &listing->entry[i]);
	perf_end_section(&listing->printer);
	while (listing->count)
		free((char *)listing->entry[--listing->count].name);
	return ret < 0 ? fail_with(&error, NULL) : 0;
}

/* With @syntax, the ways of writing events that have no name are listed too. */
static int list_types(struct listing *listing, unsigned int types, bool syntax)
{
	static const struct pmustat_entry unnamed[] = {
		{ .name = "rNNN", .kind = "Raw event descriptor" },
		{ .name = "mem:<addr>[/len][:access]", .kind = "Hardware breakpoint" },
	};
	int status = 0;

	listing->printer.metrics = types & PMUSTAT_ENTRY_METRIC;
	listing->printer.groups = types & PMUSTAT_ENTRY_GROUP;
	if (listing->printer.groups)
		types |= PMUSTAT_ENTRY_METRIC;
	for (unsigned int type = 1; !status && type < PMUSTAT_ENTRY_GROUP; type <<= 1) {
		if (syntax && type == PMUSTAT_ENTRY_TRACEPOINT) {
			perf_print_event(&listing->printer, &unnamed[0]);
			status = list_section(listing, PMUSTAT_ENTRY_FORMAT);
			perf_print_event(&listing->printer, &unnamed[1]);
		}
		if (!status && (types & type & ~PMUSTAT_ENTRY_LIBPFM))
			status = list_section(listing, type);
	}
	if (!status && (syntax || (types & PMUSTAT_ENTRY_LIBPFM)))
		status = list_section(listing, PMUSTAT_ENTRY_LIBPFM_OWN);
	return status;
}

static int list_words(struct listing *listing, char **word)
{
	const unsigned int all = PMUSTAT_ENTRY_EVENTS | PMUSTAT_ENTRY_METRIC | PMUSTAT_ENTRY_GROUP;
	int status = *word ? 0 : list_types(listing, all, true);

	for (; *word && !status; word++) {
		unsigned int types = all;
		bool tracepoint = strchr(*word, ':');

		*listing->glob = '\0';
		/* In JSON perf takes no notice of a pattern. */
		if (!list_kind(*word, &types) && !listing->printer.options->json)
			snprintf(listing->glob, sizeof(listing->glob), tracepoint ? "%s" : "*%s*",
				 *word);
		status = list_types(listing, tracepoint ? PMUSTAT_ENTRY_TRACEPOINT : types, false);
	}
	return status;
}

int perf_list(int argc, char **argv)
{
	static struct out out;
	struct list_options options = { 0 };
	struct listing listing = { .printer = { .options = &options, .out = &out } };
	int status;

	if (list_options_parse(&options, argc, argv))
		return PERF_EXIT_USAGE;
	if (options.help && !strcmp(argv[1], "--help"))
		return print_text(list_usage);
	if (options.help) {
		fputs(list_usage, stderr);
		return PERF_EXIT_USAGE;
	}
	status = list_open(&options, &out);
	if (!status) {
		perf_begin_list(&listing.printer);
		status = list_words(&listing, options.words);
		perf_end_list(&listing.printer);
	}
	free(listing.entry);
	return list_close(&options, &out, status) ? PERF_EXIT_FAILURE : 0;
}
