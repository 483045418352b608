// SPDX-License-Identifier: MIT
/* One set of rules for capabilities, whether they come from PMMIR_EL1 or from Linux's caps/. */
#include <pmustat/core/caps.h>

#include <stdbool.h>
#include <stddef.h>

const char *pmustat_cap_name(enum pmustat_cap cap)
{
	static const char names[PMUSTAT_CAP_COUNT][14] = {
		[PMUSTAT_CAP_SLOTS] = "slots",
		[PMUSTAT_CAP_BUS_SLOTS] = "bus_slots",
		[PMUSTAT_CAP_BUS_WIDTH] = "bus_width",
		[PMUSTAT_CAP_THRESHOLD_MAX] = "threshold_max",
	};

	return (unsigned int)cap < PMUSTAT_CAP_COUNT ? names[cap] : NULL;
}

static bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

uint32_t pmustat_cap_check(enum pmustat_cap cap, uint64_t value)
{
	switch (cap) {
	case PMUSTAT_CAP_SLOTS:
	case PMUSTAT_CAP_BUS_SLOTS:
		return value <= 0xff ? value : 0;
	case PMUSTAT_CAP_BUS_WIDTH:
		return value >= 4 && value <= 2048 && is_power_of_two(value) ? value : 0;
	case PMUSTAT_CAP_THRESHOLD_MAX:
		/* PMEVTYPER has 12 bits for the threshold. */
		return value <= 0xfff && is_power_of_two(value + 1) ? value : 0;
	default:
		return 0;
	}
}

uint32_t pmustat_cap_from_pmmir(enum pmustat_cap cap, uint64_t pmmir)
{
	switch (cap) {
	case PMUSTAT_CAP_SLOTS:
		return pmmir & 0xff;
	case PMUSTAT_CAP_BUS_SLOTS:
		return pmmir >> 8 & 0xff;
	case PMUSTAT_CAP_BUS_WIDTH:
		/* The field is log2(bytes) + 1. */
		return pmustat_cap_check(cap, 1u << (pmmir >> 16 & 0xf) >> 1);
	case PMUSTAT_CAP_THRESHOLD_MAX:
		return pmustat_cap_check(cap, (1u << (pmmir >> 20 & 0xf)) - 1);
	default:
		return 0;
	}
}
