/* SPDX-License-Identifier: MIT */
/* A driver on a model, for tests that must also break none of the model's rules. */
#ifndef TESTS_HW_FIXTURE_H
#define TESTS_HW_FIXTURE_H

#include "../../models/arc_model.h"
#include "../../models/armv8_model.h"
#include "../core/check.h"

#define USER PMUSTAT_HW_USER
#define KERNEL PMUSTAT_HW_KERNEL
#define HYPERVISOR PMUSTAT_HW_HYPERVISOR
#define ALL PMUSTAT_HW_ALL_LEVELS
#define WRAP (UINT64_C(1) << 32)

#define lawful_test(test) cmocka_unit_test_teardown(test, check_rules)

static inline int check_rules(UNUSED_STATE)
{
	if (machine.violation)
		fail_msg("broke the rule that %s", machine.violation);
	assert_false(machine.masked);
	return 0;
}

/* Every event up to 0x1f, and so CHAIN, unless @chain is false. */
static inline struct armv8_chip armv8_chip(unsigned int version, unsigned int counters, bool chain)
{
	return (struct armv8_chip){ version, counters, chain ? 0xffffffff : 0xbfffffff, 0,
				    0x60208 };
}

static inline int boot_armv8(struct pmustat_hw *pmu, struct armv8_chip chip, bool interrupt)
{
	int error;

	check_rules(NULL);
	armv8_model_reset(chip);
	error = pmustat_hw_probe_armv8(pmu, interrupt);
	machine.routed = pmu;
	return error;
}

static inline int boot_arc(struct pmustat_hw *pmu, struct arc_chip chip, bool interrupt)
{
	int error;

	check_rules(NULL);
	arc_model_reset(chip);
	error = pmustat_hw_probe_arc(pmu, interrupt);
	machine.routed = error ? NULL : pmu;
	return error;
}

/* The number that @name stands for, or the error. */
static inline int64_t number_of(const struct pmustat_hw *pmu, const char *name)
{
	uint32_t number;
	int error = pmustat_hw_find(pmu, name, &number);

	return error ? error : (int64_t)number;
}

/* cmocka compares as unsigned, which would tell a negative int from a negative int64_t. */
#define assert_result(call, expected) assert_int_equal((int64_t)(call), (int64_t)(expected))

#endif
