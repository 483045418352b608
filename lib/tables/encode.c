// SPDX-License-Identifier: MIT
/* From an event's fields to the PMU and the terms that sysfs knows it by. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "tables/entry.h"

/* Intel's architectural events that fixed counters 0 and 1 count too. */
#define INSTRUCTIONS 0xc0
#define CYCLES 0x3c
/* Linux's code for an uncore unit's fixed and free-running counters. */
#define UNCORE_FIXED 0xff
/* Some tables number the fixed counters from here. */
#define FIRST_FIXED 32

struct code {
	uint64_t event, umask, ch_mask, fc_mask;
};

static const char *object_text(const struct pms_object *object, const char *key)
{
	const char *text = object->json ? pms_json_text(object->json, object->value, key) : NULL;

	if (text)
		text += strspn(text, " \t");
	return text && *text ? text : NULL;
}

const char *pms_entry_text(const struct pms_entry *entry, const char *key)
{
	const char *text = object_text(&entry->own, key);

	return text ? text : object_text(&entry->standard, key);
}

void pms_entry_fail(struct pms_entry *entry, const char *format, ...)
{
	va_list arguments;

	if (entry->problem[0])
		return;
	va_start(arguments, format);
	vsnprintf(entry->problem, sizeof(entry->problem), format, arguments);
	va_end(arguments);
}

/* The number that @list starts with. */
static bool first_number(const char *list, uint64_t *value)
{
	size_t length = strcspn(list, ",");
	char first[64];

	snprintf(first, sizeof(first), "%.*s", (int)length, list);
	return length < sizeof(first) && !pms_parse_u64(pms_trim(first), value);
}

uint64_t pms_entry_number(struct pms_entry *entry, const char *key)
{
	const struct pms_json *json = entry->own.json;
	const char *text = pms_entry_text(entry, key);
	uint64_t value = 0;

	if (!text &&
	    pms_json_kind(json, pms_json_member(json, entry->own.value, key)) >= PMS_JSON_ARRAY)
		pms_entry_fail(entry, "%s must be a number, not an array or an object", key);
	if (!text || !strcasecmp(text, "null") || !strcasecmp(text, "na") ||
	    !strcasecmp(text, "false"))
		return 0;
	if (!strcasecmp(text, "true"))
		return 1;
	if (!first_number(text, &value))
		pms_entry_fail(entry, "%s is '%.64s', which is not a 64-bit number", key, text);
	return value;
}

void pms_entry_pmu(const struct pms_entry *entry, char pmu[PMS_UNIT_SIZE])
{
	/* The rest are the kernel's name in another case, less any "uncore_". */
	static const char *const renamed[][2] = {
		{ "CBO", "cbox" },
		{ "SBO", "sbox" },
		{ "HAC_CBO", "hac_cbox" },
		{ "QPI LL", "qpi" },
		{ "UPI LL", "upi" },
		{ "iMPH-U", "arb" },
		{ "NCU", "clock" },
		{ "L3PMC", "amd_l3" },
		{ "DFPMC", "amd_df" },
		{ "UMCPMC", "amd_umc" },
		{ "CPU-M-CF", "cpum_cf" },
		{ "CPU-M-SF", "cpum_sf" },
		{ "PAI-EXT", "pai_ext" },
		{ "PAI-CRYPTO", "pai_crypto" },
		{ "core", "" },
		{ "default_core", "" },
	};
	const char *unit = pms_entry_text(entry, "Unit"), *comma;

	if (!unit)
		unit = entry->unit ? entry->unit : "";
	for (size_t i = 0; i < PMS_COUNT(renamed); i++)
		if (!strcasecmp(unit, renamed[i][0]))
			unit = renamed[i][1];
	/* "hisi_sccl,ddrc" stands for PMUs such as hisi_sccl3_ddrc0. */
	comma = strchr(unit, ',');
	if (comma)
		snprintf(pmu, PMS_UNIT_SIZE, "%.*s[0-9]*_%s[0-9]*", (int)(comma - unit), unit,
			 comma + 1);
	else
		snprintf(pmu, PMS_UNIT_SIZE, "%s", unit);
	for (; *pmu; pmu++)
		*pmu = pms_lower(*pmu);
}

static bool is_core(const char *pmu)
{
	return !*pmu || pms_starts_with(pmu, "cpu_");
}

/*
 * Intel's files give these the codes of their fixed counters, or none. Under the architectural
 * codes the kernel can put them on a general counter too.
 */
static bool use_architectural_code(const char *name, struct code *code)
{
	static const struct {
		const char *name;
		struct code code;
	} events[] = {
		{ "inst_retired.any", { .event = INSTRUCTIONS } },
		{ "inst_retired.any_p", { .event = INSTRUCTIONS } },
		{ "cpu_clk_unhalted.thread", { .event = CYCLES } },
		{ "cpu_clk_unhalted.thread_any", { .event = CYCLES } },
		{ "cpu_clk_unhalted.core", { .event = CYCLES } },
		{ "cpu_clk_unhalted.ref", { .umask = 3 } },
	};

	for (size_t i = 0; i < PMS_COUNT(events); i++) {
		if (!strcasecmp(name, events[i].name)) {
			*code = events[i].code;
			return true;
		}
	}
	return false;
}

static bool has_code(const struct pms_entry *entry)
{
	static const char *const keys[] = { "EventCode", "ConfigCode", "EventidCode",
					    "LegacyConfigCode", "LegacyCacheCode" };

	for (size_t i = 0; i < PMS_COUNT(keys); i++)
		if (pms_entry_text(entry, keys[i]))
			return true;
	return false;
}

/* Whether @typed is @key with one letter changed, added or left out, or with two swapped. */
static bool is_slip_for(const char *typed, const char *key)
{
	while (*key && pms_lower(*typed) == pms_lower(*key))
		typed++, key++;
	if (!*typed || !*key)
		return strlen(typed) + strlen(key) == 1;
	return !strcasecmp(typed + 1, key + 1) || !strcasecmp(typed + 1, key) ||
	       !strcasecmp(typed, key + 1) ||
	       (pms_lower(typed[0]) == pms_lower(key[1]) &&
		pms_lower(typed[1]) == pms_lower(key[0]) && !strcasecmp(typed + 2, key + 2));
}

/* The key for a field that perf's terms or the vendors' manuals call @typed; or NULL. */
static const char *key_for(const char *typed)
{
	static const char *const names[][2] = {
		{ "UnitMask", "UMask" },  { "Mask", "UMask" },	  { "Inv", "Invert" },
		{ "Edge", "EdgeDetect" }, { "Any", "AnyThread" }, { "CMask", "CounterMask" },
	};

	for (size_t i = 0; i < PMS_COUNT(names); i++)
		if (pms_same_key(typed, names[i][0]))
			return names[i][1];
	return NULL;
}

/*
 * An entry whose code is 0 may leave it out. Its other numbers are then masks, registers, and
 * decimal notes on counters and sampling.
 */
static bool may_be_the_code(const struct pms_entry *entry, const char *typed)
{
	static const char *const others[] = { "mask",	"msr",	    "filter",  "extsel",
					      "compid", "nodetype", "sliceid", "enall" };
	const char *text = pms_entry_text(entry, typed);
	uint64_t number;

	if (!text || !first_number(text, &number) || !number)
		return false;
	for (size_t i = 0; i < PMS_COUNT(others); i++)
		if (strcasestr(typed, others[i]))
			return false;
	return pms_starts_with_any_case(text, "0x") || strcasestr(typed, "event") ||
	       strcasestr(typed, "code") || strcasestr(typed, "config");
}

/* Vendors add keys, so an unknown one is ignored, unless that would silently give another event. */
static void check_keys(struct pms_entry *entry)
{
	static const char *const keys[] = { "EventCode", "UMask",	"UMaskExt", "ExtSel",
					    "Unit",	 "CounterMask", "Invert",   "EdgeDetect",
					    "AnyThread", "Equal",	"MSRIndex", "MSRValue",
					    "PortMask",	 "FCMask",	"Filter",   "Counter",
					    "ScaleUnit", "PerPkg" };
	bool coded = has_code(entry);

	for (struct pms_json_cursor member = { 0 };
	     pms_json_next(entry->own.json, entry->own.value, &member);) {
		const char *meant = key_for(member.key);

		for (size_t i = 0; !meant && i < PMS_COUNT(keys); i++)
			if (is_slip_for(member.key, keys[i]) && !pms_same_key(member.key, keys[i]))
				meant = keys[i];
		if (meant && !pms_entry_text(entry, meant))
			pms_entry_fail(entry, "it has the unknown key %s; did you mean %s?",
				       member.key, meant);
		if (!coded && may_be_the_code(entry, member.key))
			pms_entry_fail(entry,
				       "it has no EventCode; if %s is the code, call it that",
				       member.key);
	}
}

/*
 * The I/O unit's umask has 8 bits. What some tables put above them is the register's upper half,
 * which holds the port and traffic-class masks.
 */
static void split_io_umask(struct code *code)
{
	uint64_t upper = code->umask >> 8;

	code->umask &= 0xff;
	if (!code->ch_mask)
		code->ch_mask = upper >> 4 & 0xfff;
	if (!code->fc_mask)
		code->fc_mask = upper >> 16 & 7;
}

static bool read_code(struct pms_entry *entry, char *pmu, struct code *code)
{
	const char *type = pms_entry_text(entry, "CounterType");
	const char *counter = pms_entry_text(entry, "Counter");

	/* Newer tables spell out perf's generic, software and tool events, which are built in. */
	if (pms_entry_text(entry, "LegacyConfigCode") || pms_entry_text(entry, "LegacyCacheCode") ||
	    !strcmp(pmu, "software") || !strcmp(pmu, "tool"))
		return false;
	if (type && !strcasecmp(type, "FREERUN")) {
		*code = (struct code){ .event = UNCORE_FIXED };
		return pms_intel_free_running(entry, pmu, &code->umask);
	}
	if (entry->from_intel && !is_core(pmu) && counter && !strcasecmp(counter, "FIXED")) {
		*code = (struct code){ .event = UNCORE_FIXED };
		return true;
	}
	code->event = pms_entry_number(entry, "EventCode") | pms_entry_number(entry, "ExtSel") << 8;
	code->umask = pms_entry_number(entry, "UMask") | pms_entry_number(entry, "UMaskExt") << 8;
	code->ch_mask = pms_entry_number(entry, "PortMask");
	code->fc_mask = pms_entry_number(entry, "FCMask");
	if (!strcmp(pmu, "iio"))
		split_io_umask(code);
	/* Tables leave out a code of 0, which is a fixed counter's or an uncore unit's clock. */
	if (!use_architectural_code(pms_entry_text(entry, "EventName"), code) && !has_code(entry) &&
	    !pms_entry_text(entry, "UMask") && !pms_entry_text(entry, "Unit"))
		pms_entry_fail(entry, "it has no EventCode");
	return true;
}

static void add_term(struct pms_buffer *terms, const char *name, uint64_t value)
{
	if (value || !terms->size)
		pms_buffer_printf(terms, "%s%s=%#" PRIx64, terms->size ? "," : "", name, value);
}

/* Linux takes the value of every extra register from config1, under one name or another. */
static const char *term_of_register(uint64_t address)
{
	switch (address) {
	case 0x1a6:
	case 0x1a7:
		return "offcore_rsp";
	case 0x3f6:
		return "ldlat";
	case 0x3f7:
		return "frontend";
	default:
		return "config1";
	}
}

static void add_qualifiers(struct pms_entry *entry, struct pms_buffer *terms)
{
	static const char *const fields[][2] = {
		{ "CounterMask", "cmask" },
		{ "Invert", "inv" },
		{ "EdgeDetect", "edge" },
		{ "AnyThread", "any" },
		{ "Equal", "eq" },
		{ "CompId", "compid" },
		{ "NodeType", "type" },
		{ "RdWrMask", "rdwrmask" },
		{ "SliceId", "sliceid" },
		{ "EnAllCores", "enallcores" },
		{ "EnAllSlices", "enallslices" },
		{ "ThreadMask", "threadmask" },
	};
	const char *filter = pms_entry_text(entry, "Filter");
	uint64_t address = pms_entry_number(entry, "MSRIndex");

	for (size_t i = 0; i < PMS_COUNT(fields); i++)
		add_term(terms, fields[i][1], pms_entry_number(entry, fields[i][0]));
	if (address)
		add_term(terms, term_of_register(address), pms_entry_number(entry, "MSRValue"));
	/* Intel's Filter only names a register; the second is config1's upper half. */
	if (filter && !entry->from_intel)
		pms_buffer_printf(terms, ",%s", filter);
	else if (filter && !strcasecmp(filter, "Filter1"))
		add_term(terms, "config1", pms_entry_number(entry, "FILTER_VALUE") << 32);
}

/* The general counters in a list such as "0,1,2,3". */
static uint32_t general_counters(struct pms_entry *entry, const char *list)
{
	uint32_t mask = 0;
	uint64_t counter;

	if (!strncasecmp(list, "fixed", strlen("fixed")))
		return 0;
	for (const char *item = list; *item; item += *item == ',') {
		if (!first_number(item, &counter))
			pms_entry_fail(entry, "Counter is '%.64s', which is not a list of numbers",
				       list);
		else if (counter < FIRST_FIXED)
			mask |= UINT32_C(1) << counter;
		item = strchrnul(item, ',');
	}
	return mask;
}

/*
 * Older tables number the fixed counters from 1 and newer ones from 0, so the code decides, as it
 * does in the kernel: event 0 with umask N means fixed counter N - 1.
 */
static void place(struct pms_entry *entry, const char *pmu, const struct code *code,
		  struct pms_table_event *event)
{
	const char *list = pms_entry_text(entry, "Counter");

	if (!list)
		return;
	event->counter_mask = general_counters(entry, list);
	if (!is_core(pmu)) {
		if (code->event != UNCORE_FIXED)
			return;
		event->fixed_mask = event->counter_mask ? event->counter_mask : 1;
		event->counter_mask = 0;
		event->flags |= PMS_TABLE_FIXED_ONLY;
	} else if (!code->event && code->umask && code->umask <= 32 && !event->counter_mask) {
		event->fixed_mask = UINT32_C(1) << (code->umask - 1);
		event->flags |= PMS_TABLE_FIXED_ONLY;
	}
}

/* Nothing that is counted depends on it, so a faulty one is no error. */
static uint32_t period_of(const struct pms_entry *entry)
{
	const char *text = pms_entry_text(entry, "SampleAfterValue");
	uint64_t period;

	return text && first_number(text, &period) && period <= UINT32_MAX ? period : 0;
}

bool pms_entry_encode(struct pms_entry *entry, char pmu[PMS_UNIT_SIZE], struct pms_buffer *terms,
		      struct pms_table_event *event)
{
	struct code code;

	check_keys(entry);
	if (!read_code(entry, pmu, &code))
		return false;
	if (pms_entry_text(entry, "ConfigCode"))
		add_term(terms, "config", pms_entry_number(entry, "ConfigCode"));
	else if (pms_entry_text(entry, "EventidCode"))
		add_term(terms, "eventid", pms_entry_number(entry, "EventidCode"));
	else
		add_term(terms, "event", code.event);
	add_term(terms, "umask", code.umask);
	add_term(terms, "ch_mask", code.ch_mask);
	add_term(terms, "fc_mask", code.fc_mask);
	add_qualifiers(entry, terms);
	place(entry, pmu, &code, event);
	event->period = period_of(entry);
	if (pms_entry_number(entry, "PerPkg") || (entry->from_intel && !is_core(pmu)))
		event->flags |= PMS_TABLE_PER_PACKAGE;
	if (pms_entry_number(entry, "Deprecated"))
		event->flags |= PMS_TABLE_DEPRECATED;
	return true;
}
