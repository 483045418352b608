/* SPDX-License-Identifier: MIT */
/* A model of PMUv3 that takes every liberty that the architecture allows, and grants none. */
#ifndef TESTS_MODELS_ARMV8_MODEL_H
#define TESTS_MODELS_ARMV8_MODEL_H

#include "machine.h"

struct armv8_chip {
	unsigned int version, counters;
	uint64_t pmceid0, pmceid1, pmmir;
};

struct armv8_model {
	struct armv8_chip chip;
	uint64_t pmcr, enabled, interrupts, flags;
	uint64_t value[32], type[32];
	unsigned int selected;

	/* What has yet to take effect, for want of a barrier. */
	bool selecting, writing;
	uint64_t stopping, programming;
	uint32_t carry[32];

	unsigned int barriers, typed_at[32]; /* barriers so far, and when each type was written */
};

extern struct armv8_model armv8;

/* Reset the machine, with this PMU in it. Whatever the architecture leaves unknown is unhelpful. */
void armv8_model_reset(struct armv8_chip chip);

#endif
