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
};

#if defined(__x86_64__) || defined(__i386__)
/* The CPUID, RDMSR and WRMSR instructions. The last two need ring 0. */
struct pmustat_rdt_regs pmustat_rdt_native(void);
#endif

/* Fill in @rdt from CPUID. Return false, leaving it alone, if this CPU cannot monitor its L3. */
bool pmustat_rdt_probe(struct pmustat_rdt *rdt, const struct pmustat_rdt_regs *regs);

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
 * pmustat_count_widen() with @width_bits, at least once a second, then multiply by @unit_bytes.
 */
enum pmustat_rdt_result pmustat_rdt_read(const struct pmustat_rdt *rdt, uint32_t id,
					 enum pmustat_rdt_event event, uint64_t *count);

#ifdef __cplusplus
}
#endif

#endif
