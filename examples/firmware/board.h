/* SPDX-License-Identifier: MIT */
/* The little that the example needs of QEMU's virt board. main()'s result is QEMU's status. */
#ifndef BOARD_H
#define BOARD_H

#include <pmustat/hw.h>

void board_put(char c);

/* Knows %s, and %u and %x for uint64_t. */
void board_print(const char *format, ...);

/* Have the PMU's interrupt call pmustat_hw_overflow(@pmu), and unmask interrupts. */
void board_route_interrupt(struct pmustat_hw *pmu);

/* Execute exactly this many instructions at EL0; at least 3. */
void board_run_user(uint64_t instructions);

/* In start.S, and called from it. */
void board_run_slice(uint64_t instructions);
void board_interrupt(void);
void board_fault(uint64_t syndrome, uint64_t address);

#endif
