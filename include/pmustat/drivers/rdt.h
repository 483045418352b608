/* SPDX-License-Identifier: MIT */
/* The x86 registers that monitor the L3: Intel RDT, and AMD's PQoS, which has the same ones. */
#ifndef PMUSTAT_DRIVERS_RDT_H
#define PMUSTAT_DRIVERS_RDT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pmustat_rdt_event {
	PMUSTAT_RDT_OCCUPANCY = 1,
	PMUSTAT_RDT_TOTAL_BYTES = 2,
	PMUSTAT_RDT_LOCAL_BYTES = 3,
};

enum pmustat_rdt_result {
	PMUSTAT_RDT_OK,
	PMUSTAT_RDT_ERROR,	 /* no such event or id */
	PMUSTAT_RDT_UNAVAILABLE, /* the hardware has no data for it now */
};

struct pmustat_rdt_cpuid {
	uint32_t eax, ebx, ecx, edx;
};

/* Access to the CPU that the caller is running on. */
struct pmustat_rdt_regs {
	void *context;
	struct pmustat_rdt_cpuid (*cpuid)(void *context, uint32_t leaf, uint32_t subleaf);
	uint64_t (*read_msr)(void *context, uint32_t msr);
	void (*write_msr)(void *context, uint32_t msr, uint64_t value);
};

struct pmustat_rdt {
	struct pmustat_rdt_regs regs;
	uint32_t id_count;   /* id 0 included */
	uint32_t unit_bytes; /* what one count stands for */
	uint32_t width_bits; /* of the bandwidth counters */
	uint32_t events;     /* bit n is set if event n is counted */
	uint32_t first_id;   /* the hardware's number for id 0 in this sub-NUMA node */

	/* Bandwidth counts of ids from this one on are multiplied by so many millionths. */
	uint32_t corrected_from_id, correction_ppm;
};

#if defined(__x86_64__) || defined(__i386__)
/* The CPUID, RDMSR and WRMSR instructions. The last two need ring 0. */
struct pmustat_rdt_regs pmustat_rdt_native(void);
#endif

/* Fill in @rdt from CPUID. Return false, leaving it alone, if this CPU cannot monitor its L3. */
bool pmustat_rdt_probe(struct pmustat_rdt *rdt, const struct pmustat_rdt_regs *regs);

/*
 * With sub-NUMA clustering, which CPUID does not show, call this once after the probe. @rdt then
 * stands for @node of the @nodes in this CPU's L3: each node has its own ids, from 0, and a smaller
 * unit. Switches the L3 to sharing ids out in that way. Return false, changing nothing, if the CPU
 * is not an Intel server from Ice Lake on, or there is no such node.
 */
bool pmustat_rdt_use_node(struct pmustat_rdt *rdt, uint32_t node, uint32_t nodes);

/* Run this CPU under @id, in its present allocation class. Return false if there is no such id. */
bool pmustat_rdt_set_id(const struct pmustat_rdt *rdt, uint32_t id);

/*
 * Read the bytes that @id occupies in this CPU's L3. The id is selected through one register and
 * read through another, so nothing else may use them on this CPU meanwhile. A failure leaves
 * @bytes alone.
 */
enum pmustat_rdt_result pmustat_rdt_occupancy(const struct pmustat_rdt *rdt, uint32_t id,
					      uint64_t *bytes);

/*
 * Read any counter likewise, in counts. Bandwidth counters wrap: pass their readings to
 * pmustat_count_widen() with @width_bits, at least once a second, then to pmustat_rdt_traffic().
 */
enum pmustat_rdt_result pmustat_rdt_read(const struct pmustat_rdt *rdt, uint32_t id,
					 enum pmustat_rdt_event event, uint64_t *count);

/* The bytes for @count of @id's bandwidth, corrected for Intel's errata BDF102 and SKX99. */
uint64_t pmustat_rdt_traffic(const struct pmustat_rdt *rdt, uint32_t id, uint64_t count);

#ifdef __cplusplus
}
#endif

#endif
