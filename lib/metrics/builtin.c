// SPDX-License-Identifier: MIT
/* The metrics that need no tables. */
#include "metrics/builtin.h"

#include <string.h>

/* clang-format off */
#define PER_CPU_SECOND(name, unit, what, event) \
	METRIC(name, NULL, unit, what " per second of CPU time", event " * 1e9 / task\\-clock")
/*
 * One generic event over another, which is also shown beside the first. The formula is @special,
 * which is empty or ends in "else ", and then the plain ratio.
 */
#define RATIO(name, groups, unit, description, special, ...) \
	METRIC(name, groups, unit, description, special, \
	       .ratio = &(const struct pmustat_ratio){ __VA_ARGS__ })
#define MISS_RATE(name, groups, description, special, misses, accesses, what) \
	RATIO(name, groups, "100%", description, special, misses, accesses, "% of all " what)
#define WATTS(event) IN_UNIT(event) " / duration_time"
#define IF_SENSOR(domain) IF_LISTED("hwmon@" domain "@", WATTS("hwmon@" domain "@"))

static const struct pms_definition general[] = {
	RATIO("ipc", NULL, NULL, "Instructions per cycle", "", "instructions", "cycles", "insn per cycle"),
	METRIC("cpi", NULL, NULL, "Cycles per instruction", "cycles / instructions"),
	/* task-clock does not say on which kind of core the time was spent. */
	METRIC("frequency", NULL, "1GHz", "Cycles per second of CPU time",
	       "event_rate(cycles) / 1e9 if #num_core_kinds > 1 else cycles / task\\-clock"),
	/* Arm's branch-misses includes branches that never retire, and its branches does not. */
	MISS_RATE("branch_miss_rate", NULL, "Share of branches that were mispredicted",
		  "@br_mis_pred_retired@ / @br_retired@ "
		  "if has_event(@br_mis_pred_retired@) & has_event(@br_retired@) else ",
		  "branch-misses", "branches", "branches"),

	MISS_RATE("cache_miss_rate", "cache",
		  "Share of references that missed the cache that the kernel picks as its generic one",
		  "", "cache-misses", "cache-references", "cache refs"),
	MISS_RATE("l1d_miss_rate", "cache", "Share of loads that missed the level 1 data cache",
		  "", "L1-dcache-load-misses", "L1-dcache-loads", "L1-dcache loads"),
	MISS_RATE("l1i_miss_rate", "cache", "Share of fetches that missed the level 1 instruction cache",
		  "", "L1-icache-load-misses", "L1-icache-loads", "L1-icache loads"),
	MISS_RATE("llc_miss_rate", "cache", "Share of last-level cache loads that missed",
		  "", "LLC-load-misses", "LLC-loads", "LLC loads"),
	MISS_RATE("dtlb_miss_rate", "tlb", "Share of data TLB loads that missed",
		  "", "dTLB-load-misses", "dTLB-loads", "dTLB loads"),
	MISS_RATE("itlb_miss_rate", "tlb", "Share of instruction TLB loads that missed",
		  "iTLB\\-load\\-misses / (iTLB\\-loads + iTLB\\-load\\-misses) "
		  "if itlb_loads_are_hits else ",
		  "iTLB-load-misses", "iTLB-loads", "iTLB loads"),
	/* There Linux's iTLB-loads counts hits in the second level, so misses can outnumber it. */
	PART("itlb_loads_are_hits", "strcmp_cpuid_str(AuthenticAMD-2[3-9]-[0-9A-F]+) | "
				    "strcmp_cpuid_str(HygonGenuine-24-[0-9A-F]+) | "
				    INTEL("2[AD]|3[ACDEF]|4[567EF]|5[56E]|6[AC]|7[DE]|8[CDE]|9E|A[567]")),

	/* The names that perf gives to its default figures after Linux 6.12. */
	METRIC("CPUs_utilized", NULL, "1CPUs", "CPU time per second",
	       "task\\-clock / 1e9 / duration_time"),
	PER_CPU_SECOND("cs_per_second", "1cs/sec", "Context switches", "context\\-switches"),
	PER_CPU_SECOND("migrations_per_second", "1migrations/sec", "Migrations", "cpu\\-migrations"),
	PER_CPU_SECOND("page_faults_per_second", "1faults/sec", "Page faults", "page\\-faults"),
	PER_CPU_SECOND("branch_frequency", "1e-6M/sec", "Branches", "branches"),
	PER_CPU_SECOND("cycles_frequency", "1e-9GHz", "Cycles of all kinds of core", "cycles"),
	METRIC("insn_per_cycle", NULL, "1instructions", "The same as ipc", "ipc"),
	RATIO("frontend_cycles_idle", NULL, NULL, "Fraction of cycles stalled in the front end",
	      "", "stalled-cycles-frontend", "cycles", "% frontend cycles idle"),
	RATIO("backend_cycles_idle", NULL, NULL, "Fraction of cycles stalled in the back end",
	      "", "stalled-cycles-backend", "cycles", "% backend cycles idle"),
	METRIC("stalled_cycles_per_instruction", NULL, NULL,
	       "Cycles that the worse end stalled, for each instruction",
	       "max(stalled\\-cycles\\-frontend, stalled\\-cycles\\-backend) / instructions"),
	METRIC("l1_prefetch_miss_rate", NULL, "100%", "Share of prefetches that missed level 1",
	       "L1\\-dcache\\-prefetch\\-misses / L1\\-dcache\\-prefetches"),

	METRIC("bus_utilisation", "bus", "100%", "Share of an Arm core's bus slots that carried an access",
	       "@bus_access@ / (#bus_slots * @bus_cycles@)"),
	METRIC("bus_peak_per_cycle", "bus", "1bytes/bus cycle",
	       "The most that an Arm core's bus port can move in one bus cycle",
	       "#bus_slots * #bus_width"),
	METRIC("bus_peak_bandwidth", "bus", "1e-6MB/s",
	       "The most that the bus port could have moved, at the bus clock that was seen",
	       "bus_peak_per_cycle * @bus_cycles@ / duration_time"),
	METRIC("bus_traffic_bound", "bus", "1bytes",
	       "Upper bound on the bytes through the bus port: an access may be narrower than the bus",
	       "@bus_access@ * #bus_width", .upper_bound = true),
	METRIC("bus_bandwidth_bound", "bus", "1e-6MB/s",
	       "Upper bound on the bytes per second through the bus port",
	       "bus_traffic_bound / duration_time", .upper_bound = true),

	METRIC("package_power", "power", "1W", "Power that the CPU packages drew",
	       IF_SENSOR("energy-pkg") WATTS("power@energy-pkg@")),
	METRIC("core_power", "power", "1W", "Power that the cores drew",
	       IF_LISTED("power_core@energy-core@", WATTS("power_core@energy-core@"))
	       IF_SENSOR("energy-cores") WATTS("power@energy-cores@")),
	METRIC("dram_power", "power", "1W", "Power that the memory drew", WATTS("power@energy-ram@")),
	{ .text.name = NULL },
};
/* clang-format on */

const struct pmustat_ratio *pmustat_ratio_of(const char *generic)
{
	for (const struct pms_definition *each = general; each->text.name; each++)
		if (each->ratio && !strcmp(each->ratio->event, generic))
			return each->ratio;
	return NULL;
}

/* In a formula, a bare dash subtracts. */
static char *append_event(char *to, const char *name)
{
	for (; *name; *to++ = *name++)
		if (*name == '-')
			*to++ = '\\';
	*to = '\0';
	return to;
}

static const char *ratio_formula(struct pms_arena *arena, const struct pms_definition *definition)
{
	char plain[128];

	append_event(stpcpy(append_event(plain, definition->ratio->event), " / "),
		     definition->ratio->divisor);
	return pms_arena_printf(arena, "%s%s", definition->text.expression, plain);
}

int pms_load_built_in(struct pms_catalog *catalog)
{
	const struct pms_definition *const lists[] = { general, pms_topdown_metrics,
						       pms_memory_metrics };

	for (size_t i = 0; i < PMS_COUNT(lists); i++) {
		for (const struct pms_definition *each = lists[i]; each->text.name; each++) {
			struct pms_definition definition = *each;

			definition.origin = PMS_BUILT_IN;
			definition.offset = -1;
			if (each->ratio &&
			    !(definition.text.expression = ratio_formula(&catalog->arena, each)))
				return -ENOMEM;
			if (!pms_catalog_add(catalog, &definition))
				return -ENOMEM;
		}
	}
	return 0;
}
