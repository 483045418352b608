// SPDX-License-Identifier: MIT
/*
 * The metrics that need no tables. Here @name@ is an event of the kind of core in hand, and an
 * event between @s counts only if sysfs lists it: Arm cores take any event number, and count 0 for
 * those that they lack.
 */
#include "metrics/catalog.h"

/* clang-format off */
#define METRIC(name_, groups_, unit, description_, formula, ...) \
	{ .text = { .name = (name_), .groups = (groups_), .scale_unit = (unit), \
		    .description = (description_), .expression = (formula) }, __VA_ARGS__ }
#define PART(name, formula) METRIC(name, NULL, NULL, NULL, formula, .hidden = true)
/* Stands for the reason why none of a metric's forms applies. */
#define LACK(name, reason) METRIC(name, NULL, NULL, reason, NULL, .hidden = true)

#define TOPDOWN(name, description) \
	METRIC(name, "topdown", "100%", description, \
	       "arm_" name " if has_event(@stall_slot@) else " \
	       "intel_" name " if has_event(@topdown-retiring@) else " \
	       "zen_" name " if zen4 | zen5 else no_topdown")

/* Intel's memory controllers give their counts a scale that makes them MiB. */
#define IN_UNIT(event) "(" event " * event_scale(" event "))"
#define IF_LISTED(event) IN_UNIT(event) " if has_event(" event ") else "
#define MEMORY_MIB(way) \
	IF_LISTED("uncore_imc@cas_count_" way "@") \
	IN_UNIT("uncore_imc@cas_count_" way "_sch0@") " + " \
	IF_LISTED("uncore_imc@cas_count_" way "_sch1@") \
	IF_LISTED("uncore_imc_free_running@data_" way "@") \
	IF_LISTED("uncore_imc@data_" way "s@") "no_memory"
#define POWER(name, domain, description) \
	METRIC(name, "power", "1W", description, IN_UNIT("power@energy-" domain "@") " / duration_time")

static const struct {
	struct pms_vendor_metric text;
	bool hidden, upper_bound;
} metrics[] = {
	METRIC("ipc", NULL, NULL, "Instructions per cycle", "instructions / cycles"),
	METRIC("cpi", NULL, NULL, "Cycles per instruction", "cycles / instructions"),
	/* task-clock does not say on which kind of core the time was spent. */
	METRIC("frequency", NULL, "1GHz", "Cycles per second of CPU time",
	       "event_rate(cycles) / 1e9 if #num_core_kinds > 1 else cycles / task\\-clock"),
	METRIC("branch_miss_rate", NULL, "100%", "Share of branches that were mispredicted",
	       "branch\\-misses / branches"),

	METRIC("cache_miss_rate", "cache", "100%",
	       "Share of references that missed the cache that the kernel picks as its generic one",
	       "cache\\-misses / cache\\-references"),
	METRIC("l1d_miss_rate", "cache", "100%", "Share of loads that missed the level 1 data cache",
	       "L1\\-dcache\\-load\\-misses / L1\\-dcache\\-loads"),
	METRIC("l1i_miss_rate", "cache", "100%",
	       "Share of fetches that missed the level 1 instruction cache",
	       "L1\\-icache\\-load\\-misses / L1\\-icache\\-loads"),
	METRIC("llc_miss_rate", "cache", "100%", "Share of last-level cache loads that missed",
	       "LLC\\-load\\-misses / LLC\\-loads"),
	METRIC("dtlb_miss_rate", "tlb", "100%", "Share of data TLB loads that missed",
	       "dTLB\\-load\\-misses / dTLB\\-loads"),
	METRIC("itlb_miss_rate", "tlb", "100%", "Share of instruction TLB loads that missed",
	       "iTLB\\-load\\-misses / iTLB\\-loads"),

	TOPDOWN("frontend_bound", "Share of pipeline slots that had no operation to issue"),
	TOPDOWN("bad_speculation", "Share of pipeline slots spent on work that was thrown away"),
	TOPDOWN("retiring", "Share of pipeline slots spent on work that was kept"),
	TOPDOWN("backend_bound", "Share of pipeline slots that waited for memory or an execution unit"),
	LACK("no_topdown", "top-down needs Arm's stall_slot events, Intel's topdown events or an AMD "
			   "Zen 4 or 5, and this CPU shows none of them"),

	/* Neoverse N2 and V2 book the slots lost to a mispredicted branch as stalls. */
	PART("arm_recovery", "@br_mis_pred@ / @cpu_cycles@ "
			     "if strcmp_cpuid_str(0x410fd490) | strcmp_cpuid_str(0x410fd4f0) else 0"),
	/* Before r0p3, N2 counts one stalled front-end slot too many in every cycle. */
	PART("arm_excess", "@cpu_cycles@ "
			   "if strcmp_cpuid_str(0x410fd490) ^ strcmp_cpuid_str(0x410fd493) else 0"),
	PART("arm_slots", "#slots * @cpu_cycles@"),
	PART("arm_issued", "1 - (@stall_slot@ - arm_excess) / arm_slots"),
	PART("arm_kept", "@op_retired@ / @op_spec@"),
	PART("arm_frontend_bound", "(@stall_slot_frontend@ - arm_excess) / arm_slots - arm_recovery"),
	PART("arm_bad_speculation", "(1 - arm_kept) * arm_issued + 4 * arm_recovery"),
	PART("arm_retiring", "arm_kept * arm_issued"),
	PART("arm_backend_bound", "@stall_slot_backend@ / arm_slots - 3 * arm_recovery"),

	/* Where there is a slots event, the four can be read only in a group that it leads. */
	PART("intel_leader", "0 * @slots@ if has_event(@slots@) else 0"),
	PART("intel_slots", "@topdown-retiring@ + @topdown-bad-spec@ + @topdown-fe-bound@ + "
			    "@topdown-be-bound@"),
	PART("intel_frontend_bound", "intel_leader + @topdown-fe-bound@ / intel_slots"),
	PART("intel_bad_speculation", "intel_leader + @topdown-bad-spec@ / intel_slots"),
	PART("intel_retiring", "intel_leader + @topdown-retiring@ / intel_slots"),
	PART("intel_backend_bound", "intel_leader + @topdown-be-bound@ / intel_slots"),

	PART("zen4", "strcmp_cpuid_str(AuthenticAMD-25-[16789A][0-9A-F])"),
	PART("zen5", "strcmp_cpuid_str(AuthenticAMD-26-[0-467]?[0-9A-F])"),
	/* Events 0x76, 0xaa, 0xc1 and 0x1a0: cycles, ops dispatched, ops retired, empty slots. */
	PART("zen_slots", "(8 if zen5 else 6) * @event=0x76@"),
	PART("zen_frontend_bound", "@event=0x1a0,umask=0x1@ / zen_slots"),
	PART("zen_bad_speculation", "(@event=0xaa,umask=0x7@ - @event=0xc1@) / zen_slots"),
	PART("zen_retiring", "@event=0xc1@ / zen_slots"),
	PART("zen_backend_bound", "@event=0x1a0,umask=0x1e@ / zen_slots"),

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

	METRIC("memory_bandwidth", "memory", "1e-6MB/s",
	       "Bytes per second to and from memory, for the whole machine",
	       "memory_read_bandwidth + memory_write_bandwidth"),
	METRIC("memory_read_bandwidth", "memory", "1e-6MB/s",
	       "Bytes per second read from memory, for the whole machine",
	       "(" MEMORY_MIB("read") ") * 1048576 / duration_time"),
	METRIC("memory_write_bandwidth", "memory", "1e-6MB/s",
	       "Bytes per second written to memory, for the whole machine",
	       "(" MEMORY_MIB("write") ") * 1048576 / duration_time"),
	LACK("no_memory", "sysfs lists no read and write events for a memory controller (uncore_imc)"),

	POWER("package_power", "pkg", "Power that the CPU packages drew"),
	POWER("core_power", "cores", "Power that the cores drew"),
	POWER("dram_power", "ram", "Power that the memory drew"),
};
/* clang-format on */

int pms_load_built_in(struct pms_catalog *catalog)
{
	for (size_t i = 0; i < PMS_COUNT(metrics); i++)
		if (!pms_catalog_add(catalog, &(struct pms_definition){
						      .text = metrics[i].text,
						      .origin = PMS_BUILT_IN,
						      .offset = -1,
						      .hidden = metrics[i].hidden,
						      .upper_bound = metrics[i].upper_bound,
					      }))
			return -ENOMEM;
	return 0;
}
