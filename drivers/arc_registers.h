/* SPDX-License-Identifier: MIT */
/* The ARC driver's only way to the hardware. */
#ifndef PMUSTAT_DRIVERS_ARC_REGISTERS_H
#define PMUSTAT_DRIVERS_ARC_REGISTERS_H

#include "hw_driver.h"

/* Auxiliary registers. */
enum arc_register {
	ARC_STATUS32 = 0x0a,
	ARC_PCT_BUILD = 0xf5,
	ARC_CC_BUILD = 0xf6,
	ARC_CC_INDEX = 0x240,
	ARC_CC_NAME0 = 0x241,
	ARC_CC_NAME1 = 0x242,
	ARC_PCT_COUNTL = 0x250,
	ARC_PCT_COUNTH = 0x251,
	ARC_PCT_SNAPL = 0x252,
	ARC_PCT_SNAPH = 0x253,
	ARC_PCT_CONFIG = 0x254,
	ARC_PCT_CONTROL = 0x255,
	ARC_PCT_INDEX = 0x256,
	ARC_PCT_INT_CNTL = 0x25c,
	ARC_PCT_INT_CNTH = 0x25d,
	ARC_PCT_INT_CTRL = 0x25e,
	ARC_PCT_INT_ACT = 0x25f,
};

#ifdef PMUSTAT_EXTERNAL_REGISTERS

uint32_t pms_arc_read(uint32_t reg);
void pms_arc_write(uint32_t reg, uint32_t value);
bool pms_arc_is_v2(void);
uint32_t pms_arc_mask_interrupts(void);
void pms_arc_restore_interrupts(uint32_t saved);

#elif defined(__arc__)

PMS_ACCESSOR uint32_t pms_arc_read(uint32_t reg)
{
	return __builtin_arc_lr(reg);
}

PMS_ACCESSOR void pms_arc_write(uint32_t reg, uint32_t value)
{
	__builtin_arc_sr(value, reg);
}

#if defined(__ARCHS__) || defined(__ARCEM__)

PMS_ACCESSOR bool pms_arc_is_v2(void)
{
	return true;
}

PMS_ACCESSOR uint32_t pms_arc_mask_interrupts(void)
{
	uint32_t saved;

	__asm__ volatile("clri %0" : "=r"(saved) : : "memory");
	return saved;
}

PMS_ACCESSOR void pms_arc_restore_interrupts(uint32_t saved)
{
	__asm__ volatile("seti %0" : : "r"(saved) : "memory");
}

#else

#define STATUS32_BOTH_INTERRUPT_LEVELS 0x6u

PMS_ACCESSOR bool pms_arc_is_v2(void)
{
	return false;
}

PMS_ACCESSOR void pms_arc_restore_interrupts(uint32_t saved)
{
	__asm__ volatile("flag %0" : : "r"(saved) : "cc", "memory");
}

PMS_ACCESSOR uint32_t pms_arc_mask_interrupts(void)
{
	uint32_t saved = pms_arc_read(ARC_STATUS32);

	pms_arc_restore_interrupts(saved & ~STATUS32_BOTH_INTERRUPT_LEVELS);
	return saved;
}

#endif
#endif
#endif
