/* SPDX-License-Identifier: MIT */
/* The CPU around a modelled PMU: its privilege level, its interrupts, and the passing of time. */
#ifndef TESTS_MODELS_MACHINE_H
#define TESTS_MODELS_MACHINE_H

#include <pmustat/hw.h>

struct machine {
	/* Set by a model's reset. */
	void (*count)(uint32_t event, unsigned int level, uint64_t amount);
	bool (*is_counting)(unsigned int counter);
	uint64_t (*value)(unsigned int counter);
	bool (*wants_interrupt)(void);

	/* Set by a test. */
	struct pmustat_hw *routed; /* whose handler the interrupt calls, if any */
	void (*between)(void);	   /* called between any two accesses */

	bool masked, in_handler;
	bool selector_lost; /* other code has had the chance to select something else */
	unsigned int interrupts;
	const char *violation; /* the first rule that was broken */
};

extern struct machine machine;

/* Let time pass, and take the interrupt if it is due. Models call this before every access. */
void machine_step(void);

/* Have @amount of @event happen at @level, a pmustat_hw_levels bit, with interrupts on time. */
void machine_work(uint32_t event, unsigned int level, uint64_t amount);

uint32_t machine_mask_interrupts(void);
void machine_restore_interrupts(uint32_t saved);

/* Note that @rule was broken unless @holds, which is returned. */
bool machine_require(bool holds, const char *rule);

#endif
