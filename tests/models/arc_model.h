/* SPDX-License-Identifier: MIT */
/* A model of ARC's counters. Where their behaviour is not known, it assumes the less helpful. */
#ifndef TESTS_MODELS_ARC_MODEL_H
#define TESTS_MODELS_ARC_MODEL_H

#include "machine.h"

struct arc_chip {
	bool v2;
	uint32_t pct_build, cc_build;
	const char (*names)[9]; /* conditions past these have no name */
	unsigned int named;
	bool zero_fills; /* self-clearing bits, and those past a counter's width, read as 0 */
};

struct arc_model {
	struct arc_chip chip;
	uint32_t control, interrupts, active;
	uint32_t index, condition;
	uint32_t config[32];
	uint64_t value[32], limit[32];
	uint64_t snapshot;
	bool snapped; /* since the counter was selected */
};

extern struct arc_model arc;

/* A made-up chip. Its list has every condition that a generic name needs, and some odd names. */
struct arc_chip arc_model_chip(bool v2, unsigned int counters, unsigned int width_bits,
			       bool interrupt);

/*
 * That chip as Linux's driver needs it: it zero-fills, and has only its first @conditions. The odd
 * names begin at 20, and Linux registers no PMU if one is repeated.
 */
struct arc_chip arc_model_linux_chip(bool v2, unsigned int counters, unsigned int width_bits,
				     bool interrupt, unsigned int conditions);

/* Reset the machine, with these counters in it, as a boot loader might leave them. */
void arc_model_reset(struct arc_chip chip);

#endif
