/* SPDX-License-Identifier: MIT */
/* A loop of exactly two instructions on arm64 and x86-64. */
#ifndef TESTS_WORKLOADS_LOOP_H
#define TESTS_WORKLOADS_LOOP_H

/* @iterations is at least 1. */
static inline void loop(unsigned long iterations)
{
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(iterations) : : "cc");
#elif defined(__x86_64__)
#ifdef LONG_STRIDES
	/* As many instructions with a sixteenth of the branches, which QEMU runs far sooner. */
	unsigned long strides = (iterations - 1) / 16;

	iterations -= 16 * strides;
	if (strides)
		__asm__ volatile("1: .rept 30; nop; .endr; dec %0; jnz 1b"
				 : "+r"(strides)
				 :
				 : "cc");
#endif
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
#else
	while (--iterations)
		__asm__ volatile("");
#endif
}

#endif
