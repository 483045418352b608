/* SPDX-License-Identifier: MIT */
/* Reading the calling thread's counters, and the clock that times them, in user space. */
#ifndef LIB_SOURCES_PERF_REGISTERS_H
#define LIB_SOURCES_PERF_REGISTERS_H

#include <stdint.h>

#if defined(__x86_64__)
#define PMS_HAVE_REGISTERS 1

static inline uint64_t pms_read_register(uint32_t number)
{
	uint64_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return high << 32 | low;
}

static inline uint64_t pms_read_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)
#define PMS_HAVE_REGISTERS 1

/* The register is part of the instruction, so jump into a table of them. 31 is the cycle counter.
 */
static inline uint64_t pms_read_register(uint32_t number)
{
	uint64_t value;

	__asm__ volatile(
		"	adr %0, 1f\n"
		"	add %0, %0, %1, lsl #4\n"
		"	br %0\n"
		"1:	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		"	hint #36\n" /* bti j */
		"	mrs %0, pmevcntr\\n\\()_el0\n"
		"	b 2f\n"
		"	nop\n"
		"	.endr\n"
		"	hint #36\n"
		"	mrs %0, pmccntr_el0\n"
		"2:"
		: "=&r"(value)
		: "r"((uint64_t)number)
		: "memory");
	return value;
}

static inline uint64_t pms_read_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

#else
#define PMS_HAVE_REGISTERS 0

static inline uint64_t pms_read_register(uint32_t number)
{
	(void)number;
	__builtin_trap();
}

static inline uint64_t pms_read_ticks(void)
{
	__builtin_trap();
}

#endif

/* Whether pms_read_register() reaches what a perf mmap page calls @index. */
static inline int pms_has_register(uint32_t index)
{
#if defined(__aarch64__)
	return index && index <= 32;
#else
	/* Bit 29 selects Intel's top-down fields, which are fractions and not counts. */
	return PMS_HAVE_REGISTERS && index && !((index - 1) >> 29 & 1);
#endif
}

#endif
