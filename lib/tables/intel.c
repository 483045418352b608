// SPDX-License-Identifier: MIT
/* Where Intel's own files differ from perf's: free-running counters, and metrics' formulas. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tables/entry.h"
#include "tables/formula.h"
#include "tables/tables.h"

/* Real formulas have up to 90 aliases. */
#define ALIAS_LIMIT 1024

/* Linux's umask has the kind of counter in its upper four bits, and its number in the lower. */
static bool free_running_io(struct pms_entry *entry, const char *name, uint64_t *umask)
{
	const char *part = strstr(name, ".PART");
	unsigned int port = part ? part[strlen(".PART")] - '0' : 8;
	uint64_t counter = pms_entry_number(entry, "Counter");

	if (strstr(name, "CLOCKTICKS"))
		*umask = 0x10;
	else if (port < 8 && strstr(name, "BANDWIDTH_IN") && counter == 1 + port)
		*umask = 0x20 + port;
	else if (port < 8 && strstr(name, "BANDWIDTH_OUT") && counter == 9 + port)
		*umask = 0x30 + port;
	else
		return false;
	return true;
}

bool pms_intel_free_running(struct pms_entry *entry, char pmu[PMS_UNIT_SIZE], uint64_t *umask)
{
	const char *name = pms_entry_text(entry, "EventName");
	const char *controller = pms_starts_with(name, "UNC_MC") ? name + strlen("UNC_MC") : "";

	if (!strcmp(pmu, "iio")) {
		snprintf(pmu, PMS_UNIT_SIZE, "iio_free_running");
		return free_running_io(entry, name, umask);
	}
	if (strcmp(pmu, "imc") != 0)
		return false;
	if (!isdigit((unsigned char)*controller)) {
		snprintf(pmu, PMS_UNIT_SIZE, "imc_free_running");
		*umask = 0x10;
		return strstr(name, "CLOCKTICKS");
	}
	snprintf(pmu, PMS_UNIT_SIZE, "imc_free_running_%c", *controller);
	if (strstr(name, "TOTAL_REQCOUNT"))
		*umask = 0x10;
	else if (strstr(name, "RDCAS"))
		*umask = 0x20;
	else if (strstr(name, "WRCAS"))
		*umask = 0x30;
	return *umask;
}

int pms_intel_metrics_index(struct pms_intel_metrics *metrics, const struct pms_json *json,
			    pms_json_value *list)
{
	size_t count = pms_json_count(json, list);

	metrics->name = calloc(count + 1, sizeof(*metrics->name));
	if (!metrics->name)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		pms_json_value *item = pms_json_item(json, list, i);
		struct pms_intel_name name = { pms_json_text(json, item, "LegacyName"),
					       pms_json_text(json, item, "MetricName") };

		if (name.legacy_name && name.name)
			metrics->name[metrics->count++] = name;
	}
	qsort(metrics->name, metrics->count, sizeof(*metrics->name), pms_compare_strings);
	return 0;
}

/* A formula calls its inputs a, b and so on, and lists what each stands for. */
struct formula {
	struct pms_entry *entry;
	const struct pms_intel_metrics *metrics;
	pms_json_value *object; /* holds "Formula" and the lists */
	struct pms_buffer *text;
};

static const char *translate(const char *const table[][2], size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(name, table[i][0]))
			return table[i][1];
	return NULL;
}

static const char *known_constant(const struct formula *formula, const char *name)
{
	static const char *const constants[][2] = {
		{ "HYPERTHREADING_ON", "#smt_on" },
		{ "THREADS_PER_CORE", "(1 + #smt_on)" },
		{ "SOCKET_COUNT", "#num_packages" },
		{ "CORES_PER_SOCKET", "(#num_cores / #num_packages)" },
		{ "CHAS_PER_SOCKET", "source_count(UNC_CHA_CLOCKTICKS)" },
		{ "DURATIONTIMEINSECONDS", "duration_time" },
		{ "DURATIONTIMEINMILLISECONDS", "(duration_time * 1000)" },
		{ "SYSTEM_TSC_FREQ", "#system_tsc_freq" },
		{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online" },
	};
	const char *category = pms_entry_text(formula->entry, "Category");

	/* The top-down formulas divide this by the duration: to them it is a number of ticks. */
	if (!strcmp(name, "SYSTEM_TSC_FREQ") && category && !strcmp(category, "TMA"))
		return "(#system_tsc_freq * duration_time)";
	return translate(constants, PMS_COUNT(constants), name);
}

/* One that is not known becomes a literal, for the metric to be refused by. */
static void write_constant(struct formula *formula, const char *name)
{
	const char *known = known_constant(formula, name);
	double number;

	if (known || !pms_parse_double(name, NULL, &number))
		pms_buffer_printf(formula->text, "%s", known ? known : name);
	else
		pms_buffer_printf(formula->text, "#%.*s", (int)strspn(name, PMS_WORD), name);
}

/* Write the term for a qualifier such as "c1", if that is what it is. */
static bool write_term(struct pms_buffer *text, const char *qualifier, bool uncore, bool first)
{
	/* Linux has a box's two filter registers in the halves of config1. */
	const struct {
		const char *prefix, *term;
		unsigned int shift;
	} terms[] = {
		{ "c", uncore ? "thresh" : "cmask", 0 },
		{ "e", "edge", 0 },
		{ "i", "inv", 0 },
		{ "eq", "eq", 0 },
		{ "u", "umask", 0 },
		{ "ocr_msr_val=", "offcore_rsp", 0 },
		{ "opc=", "filter_opc", 0 },
		{ "tid=", "filter_tid", 0 },
		{ "filter1=", "config1", 32 },
	};
	uint64_t value;

	for (size_t i = 0; i < PMS_COUNT(terms); i++) {
		if (!pms_starts_with(qualifier, terms[i].prefix) ||
		    pms_parse_u64(qualifier + strlen(terms[i].prefix), &value) < 0 ||
		    value > UINT64_MAX >> terms[i].shift)
			continue;
		pms_buffer_printf(
			text, value > 9 || terms[i].shift ? "%s%s\\=%#" PRIx64 : "%s%s\\=%" PRIu64,
			first ? "@" : "\\,", terms[i].term, value << terms[i].shift);
		return true;
	}
	return false;
}

/* "NAME:c1:SUP" becomes NAME@cmask\=1@k. What is not known becomes a literal, to be refused. */
static void write_qualified(struct pms_buffer *text, const char *name, char *qualifiers,
			    bool one_unit)
{
	static const char *const modes[][2] = { { "SUP", "k" },
						{ "USER", "u" },
						{ "retire_latency", "R" } };
	const char *modifier = NULL, *unknown = NULL;
	bool has_terms = false, per_core = qualifiers && strstr(qualifiers, "percore");

	pms_buffer_printf(text, "(%s%s", per_core ? "core_count(" : "", name);
	for (const char *qualifier; (qualifier = strsep(&qualifiers, ":"));) {
		const char *mode = translate(modes, PMS_COUNT(modes), qualifier);

		if (mode)
			modifier = mode;
		else if (!strcmp(qualifier, "one_unit"))
			one_unit = true;
		else if (write_term(text, qualifier, pms_starts_with(name, "UNC_"), !has_terms))
			has_terms = true;
		else if (strcmp(qualifier, "percore") != 0)
			unknown = qualifier;
	}
	if (has_terms || modifier)
		pms_buffer_printf(text, "%s%s", has_terms ? "@" : ":", modifier ? modifier : "");
	if (per_core)
		pms_buffer_printf(text, ")");
	if (unknown)
		pms_buffer_printf(text, " * #%.*s", (int)strspn(unknown, PMS_WORD), unknown);
	if (one_unit)
		pms_buffer_printf(text, " / source_count(%s)", name);
	pms_buffer_printf(text, ")");
}

#define ENERGY(domain, joules) \
	"(power@energy-" domain "@ * event_scale(power@energy-" domain "@) / " joules ")"

static void write_event(struct formula *formula, const char *name, bool one_unit)
{
	/* Linux publishes the fields of PERF_METRICS as events, and energy in a unit of its own. */
	static const char *const published[][2] = {
		{ "TOPDOWN.SLOTS:perf_metrics", "slots" },
		{ "PERF_METRICS.RETIRING", "topdown\\-retiring" },
		{ "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
		{ "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
		{ "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
		{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
		{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
		{ "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
		{ "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
		{ "UNC_PKG_ENERGY_STATUS", ENERGY("pkg", "61e-6") },
		{ "FREERUN_PKG_ENERGY_STATUS", ENERGY("pkg", "61e-6") },
		{ "FREERUN_DRAM_ENERGY_STATUS", ENERGY("ram", "15.6e-6") },
	};
	const char *known = translate(published, PMS_COUNT(published), name);
	char copy[256], *qualifiers = copy;

	if (known || (!one_unit && !strchr(name, ':'))) {
		pms_buffer_printf(formula->text, "%s", known ? known : name);
	} else if (snprintf(copy, sizeof(copy), "%s", name) < (int)sizeof(copy)) {
		name = strsep(&qualifiers, ":");
		write_qualified(formula->text, name, qualifiers, one_unit);
	} else {
		pms_entry_fail(formula->entry, "the name of the event '%.64s' is too long", name);
	}
}

static void write_metric(struct formula *formula, const char *legacy_name)
{
	const struct pms_intel_name wanted = { .legacy_name = legacy_name };
	const struct pms_intel_name *found =
		bsearch(&wanted, formula->metrics->name, formula->metrics->count, sizeof(wanted),
			pms_compare_strings);
	const char *name = found ? found->name : legacy_name;

	pms_buffer_printf(formula->text, "%.*s", (int)strspn(name, PMS_WORD), name);
}

/* The field @key of the item in the list @list_key whose Alias is @word; or NULL. */
static const char *meaning(struct formula *formula, const char *list_key, const char *key,
			   const char *word)
{
	const struct pms_json *json = formula->entry->own.json;
	pms_json_value *list = pms_json_member(json, formula->object, list_key);
	size_t count = pms_json_count(json, list);

	if (count > ALIAS_LIMIT) {
		pms_entry_fail(formula->entry, "more than the limit of %d %s", ALIAS_LIMIT,
			       list_key);
		return NULL;
	}
	for (size_t i = 0; i < count; i++) {
		pms_json_value *item = pms_json_item(json, list, i);
		const char *alias = pms_json_text(json, item, "Alias");

		if (alias && !strcmp(alias, word))
			return pms_json_text(json, item, key);
	}
	return NULL;
}

static size_t write_word(void *context, const char *word, const char *rest)
{
	struct formula *formula = context;
	const char *event = meaning(formula, "Events", "Name", word);
	const char *constant = event ? NULL : meaning(formula, "Constants", "Name", word);
	const char *metric = meaning(formula, "ThresholdMetrics", "Value", word);
	/* a[0] is the first unit's count, as with :one_unit. Intel uses both only for clocks. */
	bool one_unit = event && pms_starts_with(rest, "[0]");

	if (event)
		write_event(formula, event, one_unit);
	else if (metric)
		write_metric(formula, metric);
	else if (constant || known_constant(formula, word))
		write_constant(formula, constant ? constant : word);
	else
		pms_buffer_printf(formula->text, "%s", word);
	return one_unit ? strlen("[0]") : 0;
}

static pms_string write_formula(struct formula *formula)
{
	return pms_rewrite_formula(
		formula->text, pms_json_text(formula->entry->own.json, formula->object, "Formula"),
		write_word, formula);
}

static pms_string write_groups(const struct pms_entry *entry, struct pms_buffer *strings)
{
	const char *groups = pms_entry_text(entry, "MetricGroup");
	const char *parent = pms_entry_text(entry, "ParentCategory");
	pms_string start = strings->size;

	if (!parent)
		return pms_buffer_string(strings, groups);
	pms_buffer_printf(strings, "%s;%s" PMS_CHILDREN_SUFFIX, groups ? groups : "", parent);
	pms_buffer_add(strings, "", 1);
	return start;
}

void pms_intel_metric(struct pms_entry *entry, const struct pms_intel_metrics *metrics,
		      struct pms_buffer *strings, struct pms_table_metric *metric)
{
	struct formula formula = { entry, metrics, entry->own.value, strings };
	const char *unit = pms_entry_text(entry, "UnitOfMeasure");
	char scale_unit[64];

	metric->groups = write_groups(entry, strings);
	metric->expression = write_formula(&formula);
	formula.object = pms_json_member(entry->own.json, entry->own.value, "Threshold");
	metric->threshold = write_formula(&formula);
	if (!unit)
		return;
	snprintf(scale_unit, sizeof(scale_unit), "1%s", strcmp(unit, "percent") ? unit : "%");
	metric->scale_unit = pms_buffer_string(strings, scale_unit);
}
