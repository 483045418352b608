// SPDX-License-Identifier: MIT
/* Portable event names. */
#include "events/generic.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "events/arm.h"
#include "events/open.h"

#define HARDWARE(config) PMS_EVENT_PERF, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PMS_EVENT_PERF, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct pms_generic named[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", "", HARDWARE(INSTRUCTIONS) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES) },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES) },
	{ "bus-cycles", "", HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "task-clock", "", SOFTWARE(TASK_CLOCK) },
	{ "cpu-clock", "", SOFTWARE(CPU_CLOCK) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cgroup-switches", "", SOFTWARE(CGROUP_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", "", SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", "", SOFTWARE(DUMMY) },
	{ "duration_time", "", PMS_EVENT_DURATION, 0, 0 },
	{ "user_time", "", PMS_EVENT_USER_TIME, 0, 0 },
	{ "system_time", "", PMS_EVENT_SYSTEM_TIME, 0, 0 },
	{ "llc_occupancy", "", PMS_EVENT_OCCUPANCY, 0, 0 },
	{ "mbm_total_bytes", "", PMS_EVENT_TOTAL_BYTES, 0, 0 },
	{ "mbm_local_bytes", "", PMS_EVENT_LOCAL_BYTES, 0, 0 },
	{ "core_energy", "", PMS_EVENT_ENERGY, 0, 0 },
	{ "cpu_wait", "", PMS_EVENT_CPU_WAIT, 0, 0 },
	{ "cpu_throttled", "", PMS_EVENT_CPU_THROTTLED, 0, 0 },
	{ "memory_stall", "", PMS_EVENT_MEMORY_STALL, 0, 0 },
	{ "io_stall", "", PMS_EVENT_IO_STALL, 0, 0 },
	{ "preemptions", "", PMS_EVENT_PREEMPTIONS, 0, 0 },
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each word has several spellings, the usual first. */
#define SPELLINGS 6
typedef char spellings[SPELLINGS][20];

static const spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const spellings results[] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Nothing stores to an instruction cache; the iTLB and the branch predictor only load. */
static bool cache_has(unsigned int cache, unsigned int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static void make_cache_event(unsigned int cache, unsigned int operation, unsigned int result,
			     struct pms_generic *generic)
{
	*generic = (struct pms_generic){ .type = PERF_TYPE_HW_CACHE,
					 .config = cache | operation << 8 | result << 16 };
	snprintf(generic->name, sizeof(generic->name), "%s-%s%s", caches[cache][0],
		 operations[operation][!result], result ? "-misses" : "");
}

/* Step over one of @words and its hyphen. Returns which, or -1. */
static int take_word(const char **text, const spellings *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < SPELLINGS && words[i][j][0]; j++) {
			size_t length = strlen(words[i][j]);
			const char *end = *text + length;

			if (strncasecmp(*text, words[i][j], length) != 0 ||
			    (*end && (*end != '-' || !end[1])))
				continue;
			*text = end + (*end == '-');
			return (int)i;
		}
	}
	return -1;
}

static bool find_cache_event(const char *name, struct pms_generic *generic)
{
	const char *rest = name;
	int cache = take_word(&rest, caches, PMS_COUNT(caches));
	int operation = take_word(&rest, operations, PMS_COUNT(operations));
	int result = take_word(&rest, results, PMS_COUNT(results));

	if (operation < 0)
		operation = take_word(&rest, operations, PMS_COUNT(operations));
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	if (cache < 0 || *rest || !cache_has(cache, operation))
		return false;
	make_cache_event(cache, operation, result > 0, generic);
	if (strcasecmp(name, generic->name) != 0 && strlen(name) < sizeof(generic->name))
		snprintf(generic->name, sizeof(generic->name), "%s", name);
	return true;
}

/* libpfm4 calls these events by their constants in linux/perf_event.h, with or without perf::. */
static bool find_constant(const char *name, struct pms_generic *generic)
{
	static const char constants[][12][24] = {
		[PERF_TYPE_HARDWARE] = { "CPU_CYCLES", "INSTRUCTIONS", "CACHE_REFERENCES",
					 "CACHE_MISSES", "BRANCH_INSTRUCTIONS", "BRANCH_MISSES",
					 "BUS_CYCLES", "STALLED_CYCLES_FRONTEND",
					 "STALLED_CYCLES_BACKEND", "REF_CPU_CYCLES" },
		[PERF_TYPE_SOFTWARE] = { "CPU_CLOCK", "TASK_CLOCK", "PAGE_FAULTS",
					 "CONTEXT_SWITCHES", "CPU_MIGRATIONS", "PAGE_FAULTS_MIN",
					 "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS", "EMULATION_FAULTS",
					 "DUMMY", "BPF_OUTPUT", "CGROUP_SWITCHES" },
	};
	bool hardware;

	name += pms_starts_with_any_case(name, "perf::") ? strlen("perf::") : 0;
	hardware = pms_starts_with_any_case(name, "PERF_COUNT_HW_");
	if (!hardware && !pms_starts_with_any_case(name, "PERF_COUNT_SW_"))
		return false;
	for (const struct pms_generic *each = named; each->kind == PMS_EVENT_PERF; each++) {
		if (pms_generic_is_hardware(each) == hardware &&
		    pms_same_any_case(name + strlen("PERF_COUNT_HW_"),
				      constants[each->type][each->config])) {
			*generic = *each;
			return true;
		}
	}
	return false;
}

bool pms_generic_find(const char *name, struct pms_generic *generic)
{
	for (size_t i = 0; i < PMS_COUNT(named); i++) {
		bool by_alias = named[i].alias[0] && pms_same_any_case(name, named[i].alias);

		if (!by_alias && !pms_same_any_case(name, named[i].name))
			continue;
		*generic = named[i];
		if (by_alias)
			memcpy(generic->name, named[i].alias, sizeof(named[i].alias));
		return true;
	}
	return find_cache_event(name, generic) || find_constant(name, generic);
}

bool pms_generic_at(size_t index, struct pms_generic *generic)
{
	if (index < PMS_COUNT(named)) {
		*generic = named[index];
		return true;
	}
	index -= PMS_COUNT(named);
	for (unsigned int cache = 0; cache < PMS_COUNT(caches); cache++) {
		for (unsigned int operation = 0; operation < PMS_COUNT(operations); operation++) {
			if (!cache_has(cache, operation))
				continue;
			if (index < PMS_COUNT(results)) {
				make_cache_event(cache, operation, index, generic);
				return true;
			}
			index -= PMS_COUNT(results);
		}
	}
	return false;
}

bool pms_generic_is_hardware(const struct pms_generic *generic)
{
	return generic->kind == PMS_EVENT_PERF && generic->type != PERF_TYPE_SOFTWARE;
}

/* A hybrid machine must be told which PMU is meant. */
static uint64_t config_on(const struct pms_pmu *pmu, uint64_t config)
{
	return pmu->host->pmus->core_count > 1 ? config | (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT
					       : config;
}

/* Before Linux 6.6, Arm's driver knows no generic event that names its PMU. */
static int probe_extended_type(struct pms_pmu *pmu)
{
	struct pms_encoding cycles = pms_user_dummy;
	int ret;

	cycles.type = PERF_TYPE_HARDWARE;
	cycles.config[0] = config_on(pmu, PERF_COUNT_HW_CPU_CYCLES);
	ret = pms_try_encoding(&cycles, &pms_own_thread);
	pmu->host->extended_known = !pms_transient(ret);
	pmu->host->extended_type = ret != -ENOENT;
	return pms_transient(ret);
}

int pms_generic_encoding(struct pms_pmu *pmu, uint32_t type, uint64_t config,
			 struct pms_encoding *encoding)
{
	pmustat_host *host = pmu->host;
	int ret;

	*encoding = (struct pms_encoding){ .type = type,
					   .config = { config_on(pmu, config) },
					   .flags = host->mediated ? PMS_EXCLUDE_GUEST : 0 };
	if (!pmu->arm || host->pmus->core_count == 1 || host->sysroot)
		return 0;
	ret = host->extended_known ? 0 : probe_extended_type(pmu);
	return ret < 0 || host->extended_type ? ret : pms_arm_map_generic(pmu, encoding);
}

const char *pms_generic_name(struct pms_arena *arena, const struct pms_generic *generic)
{
	struct pms_generic usual;

	for (size_t i = 0; i < PMS_COUNT(named); i++)
		if (named[i].kind == generic->kind && named[i].type == generic->type &&
		    named[i].config == generic->config)
			return named[i].name;
	make_cache_event(generic->config & 0xff, generic->config >> 8 & 0xff, generic->config >> 16,
			 &usual);
	return pms_arena_strdup(arena, usual.name);
}
