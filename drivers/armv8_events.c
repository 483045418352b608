// SPDX-License-Identifier: MIT
/* The architecture's names for the events that PMCEID0 and PMCEID1 describe. */
#include "armv8_events.h"

#if defined(__aarch64__) || defined(PMUSTAT_EXTERNAL_REGISTERS)

/* The registers have 128 bits: 64 for the events from 0, then 64 for those from 0x4000. */
#define BITS 128
#define SECOND_RANGE 0x4000

/* One string for each bit, for as long as there are names. */
static const char names[] =
	"sw_incr\0l1i_cache_refill\0l1i_tlb_refill\0l1d_cache_refill\0"
	"l1d_cache\0l1d_tlb_refill\0ld_retired\0st_retired\0"
	"inst_retired\0exc_taken\0exc_return\0cid_write_retired\0"
	"pc_write_retired\0br_immed_retired\0br_return_retired\0unaligned_ldst_retired\0"
	"br_mis_pred\0cpu_cycles\0br_pred\0mem_access\0" /* 0x10 */
	"l1i_cache\0l1d_cache_wb\0l2d_cache\0l2d_cache_refill\0"
	"l2d_cache_wb\0bus_access\0memory_error\0inst_spec\0"
	"ttbr_write_retired\0bus_cycles\0chain\0l1d_cache_allocate\0"
	"l2d_cache_allocate\0br_retired\0br_mis_pred_retired\0stall_frontend\0" /* 0x20 */
	"stall_backend\0l1d_tlb\0l1i_tlb\0l2i_cache\0"
	"l2i_cache_refill\0l3d_cache_allocate\0l3d_cache_refill\0l3d_cache\0"
	"l3d_cache_wb\0l2d_tlb_refill\0l2i_tlb_refill\0l2d_tlb\0"
	"l2i_tlb\0remote_access\0ll_cache\0ll_cache_miss\0" /* 0x30 */
	"dtlb_walk\0itlb_walk\0ll_cache_rd\0ll_cache_miss_rd\0"
	"remote_access_rd\0l1d_cache_lmiss_rd\0op_retired\0op_spec\0"
	"stall\0stall_slot_backend\0stall_slot_frontend\0stall_slot\0"
	"sample_pop\0sample_feed\0sample_filtrate\0sample_collision\0" /* 0x4000 */
	"cnt_cycles\0stall_backend_mem\0l1i_cache_lmiss\0\0"
	"\0l2d_cache_lmiss_rd\0l2i_cache_lmiss\0l3d_cache_lmiss_rd\0"
	"trb_wrap\0pmu_ovfs\0trb_trig\0pmu_hovfs\0"
	"trcextout0\0trcextout1\0trcextout2\0trcextout3\0" /* 0x4010 */
	"\0\0\0\0"
	"cti_trigout4\0cti_trigout5\0cti_trigout6\0cti_trigout7\0"
	"\0\0\0\0"
	"ldst_align_lat\0ld_align_lat\0st_align_lat\0\0" /* 0x4020 */
	"mem_access_checked\0mem_access_checked_rd\0mem_access_checked_wr\0";

/*
 * Linux's generic names, each after a byte with its event number. One may come again, with a second
 * choice. cpu-cycles and bus-cycles need no entry, as '-' matches '_'.
 */
#define GENERIC(number, name) number name "\0"
/* clang-format off */
static const char generic_names[] =
	GENERIC("\x11", "cycles")
	GENERIC("\x08", "instructions")
	GENERIC("\x04", "cache-references")
	GENERIC("\x03", "cache-misses")
	GENERIC("\x21", "branches")
	GENERIC("\x0c", "branches")
	GENERIC("\x21", "branch-instructions")
	GENERIC("\x0c", "branch-instructions")
	GENERIC("\x10", "branch-misses")
	GENERIC("\x23", "stalled-cycles-frontend")
	GENERIC("\x24", "stalled-cycles-backend")
	GENERIC("\x04", "L1-dcache-loads")
	GENERIC("\x03", "L1-dcache-load-misses")
	GENERIC("\x14", "L1-icache-loads")
	GENERIC("\x01", "L1-icache-load-misses")
	GENERIC("\x25", "dTLB-loads")
	GENERIC("\x05", "dTLB-load-misses")
	GENERIC("\x26", "iTLB-loads")
	GENERIC("\x02", "iTLB-load-misses")
	GENERIC("\x36", "LLC-loads")
	GENERIC("\x37", "LLC-load-misses")
	GENERIC("\x12", "branch-loads")
	GENERIC("\x10", "branch-load-misses");
/* clang-format on */

static uint32_t number_of(unsigned int bit)
{
	return bit < 64 ? bit : SECOND_RANGE + bit - 64;
}

static const char *next_name(const char *name)
{
	return name == names + sizeof(names) - 1 ? name : pms_hw_next_string(name);
}

bool pms_armv8_lacks(const struct pmustat_hw *pmu, uint32_t number)
{
	return (number & ~SECOND_RANGE) < 64 &&
	       !(pmu->implemented[number >= SECOND_RANGE] >> number % 64 & 1);
}

/* The cycle counter is always there, whatever the others can count. CHAIN is the driver's own. */
static bool is_offered(const struct pmustat_hw *pmu, uint32_t number)
{
	return number == ARMV8_CPU_CYCLES ||
	       (pmu->counters && number != ARMV8_CHAIN && !pms_armv8_lacks(pmu, number));
}

/* The name of the first event on offer from @from on that is called @typed, if that is given. */
static const char *search(const struct pmustat_hw *pmu, uint32_t from, const char *typed,
			  uint32_t *number)
{
	const char *name = names;

	for (unsigned int bit = 0; bit < BITS; bit++, name = next_name(name)) {
		if (number_of(bit) >= from && is_offered(pmu, number_of(bit)) &&
		    (!typed || pms_hw_is_name(typed, name))) {
			*number = number_of(bit);
			return name;
		}
	}
	return NULL;
}

static int list(const struct pmustat_hw *pmu, uint32_t from, struct pmustat_hw_name *found)
{
	const char *name = search(pmu, from, NULL, &found->number);

	if (!name)
		return PMUSTAT_HW_NO_EVENT;
	pms_hw_copy_string(found->text, name);
	return 0;
}

static int find(const struct pmustat_hw *pmu, const char *typed, uint32_t *number)
{
	if (search(pmu, 0, typed, number))
		return 0;
	for (const char *entry = generic_names; *entry; entry = pms_hw_next_string(entry)) {
		if (pms_hw_is_name(typed, entry + 1) && is_offered(pmu, (uint8_t)*entry)) {
			*number = (uint8_t)*entry;
			return 0;
		}
	}
	return PMUSTAT_HW_NO_EVENT;
}

void pms_armv8_use_names(struct pmustat_hw *pmu)
{
	pmu->driver.list = list;
	pmu->driver.find = find;
	pmu->driver.generic_names = "";
}

#endif
