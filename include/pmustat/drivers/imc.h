/* SPDX-License-Identifier: MIT */
/* The control blocks of POWER's nest microcode, reached directly in memory. */
#ifndef PMUSTAT_DRIVERS_IMC_H
#define PMUSTAT_DRIVERS_IMC_H

#include <pmustat/core/imc.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmustat_imc_memory {
	void *const *areas; /* each chip's nest area: its HOMER base plus 0x180000 */
	size_t chip_count;
	size_t area_size;
	size_t block_offset; /* 0 means PMUSTAT_IMC_BLOCK_OFFSET */
	uint32_t timeout_us; /* 0 means PMUSTAT_IMC_TIMEOUT_US */
	void (*delay)(void *context, uint32_t us);
	void *context;
};

/*
 * Make a port for pmustat_imc_note() and the rest; @memory must outlive it. PMUSTAT_IMC_INVALID
 * unless there is a delay, and every block is aligned to 8 bytes and lies within its area.
 */
enum pmustat_imc_result pmustat_imc_memory_port(struct pmustat_imc_memory *memory,
						struct pmustat_imc_port *port);

#ifdef __cplusplus
}
#endif

#endif
