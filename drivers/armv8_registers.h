/* SPDX-License-Identifier: MIT */
/* The Armv8 driver's only way to the hardware. */
#ifndef PMUSTAT_DRIVERS_ARMV8_REGISTERS_H
#define PMUSTAT_DRIVERS_ARMV8_REGISTERS_H

#include "hw_driver.h"

enum armv8_register {
	ID_AA64DFR0_EL1,
	PMCEID0_EL0,
	PMCEID1_EL0,
	PMMIR_EL1,
	PMCR_EL0,
	PMCNTENSET_EL0,
	PMCNTENCLR_EL0,
	PMINTENSET_EL1,
	PMINTENCLR_EL1,
	PMOVSCLR_EL0,
	PMSELR_EL0,
	PMXEVCNTR_EL0,
	PMCCFILTR_EL0,
	PMCCNTR_EL0,
};

#ifdef PMUSTAT_EXTERNAL_REGISTERS

uint64_t pms_armv8_read(enum armv8_register reg);
void pms_armv8_write(enum armv8_register reg, uint64_t value);
void pms_armv8_write_type(unsigned int counter, uint64_t value);
void pms_armv8_isb(void);
uint32_t pms_armv8_mask_interrupts(void);
void pms_armv8_restore_interrupts(uint32_t saved);

#elif defined(__aarch64__)

#define MRS(name) __asm__ volatile("mrs %0, " #name : "=r"(value))
#define MSR(name) __asm__ volatile("msr " #name ", %x0" : : "rZ"(value))
#define CASE(access, name)    \
	case name:            \
		access(name); \
		break

PMS_ACCESSOR uint64_t pms_armv8_read(enum armv8_register reg)
{
	uint64_t value = 0;

	switch (reg) {
		CASE(MRS, ID_AA64DFR0_EL1);
		CASE(MRS, PMCEID0_EL0);
		CASE(MRS, PMCEID1_EL0);
		CASE(MRS, PMCR_EL0);
		CASE(MRS, PMINTENSET_EL1);
		CASE(MRS, PMOVSCLR_EL0);
		CASE(MRS, PMXEVCNTR_EL0);
		CASE(MRS, PMCCNTR_EL0);
	case PMMIR_EL1:
		/* Assemblers know the name only from -march=armv8.4-a. */
		MRS(S3_0_C9_C14_6);
		break;
	default:
		__builtin_trap();
	}
	return value;
}

PMS_ACCESSOR void pms_armv8_write(enum armv8_register reg, uint64_t value)
{
	switch (reg) {
		CASE(MSR, PMCR_EL0);
		CASE(MSR, PMCNTENSET_EL0);
		CASE(MSR, PMCNTENCLR_EL0);
		CASE(MSR, PMINTENSET_EL1);
		CASE(MSR, PMINTENCLR_EL1);
		CASE(MSR, PMOVSCLR_EL0);
		CASE(MSR, PMSELR_EL0);
		CASE(MSR, PMXEVCNTR_EL0);
		CASE(MSR, PMCCFILTR_EL0);
		CASE(MSR, PMCCNTR_EL0);
	default:
		__builtin_trap();
	}
}

#define TYPE(n)                          \
	case n:                          \
		MSR(PMEVTYPER##n##_EL0); \
		break
#define TEN_TYPES(tens) \
	TYPE(tens##0);  \
	TYPE(tens##1);  \
	TYPE(tens##2);  \
	TYPE(tens##3);  \
	TYPE(tens##4);  \
	TYPE(tens##5);  \
	TYPE(tens##6);  \
	TYPE(tens##7);  \
	TYPE(tens##8);  \
	TYPE(tens##9)

/* The counter's number is part of the instruction, so there is one for each. */
static inline void pms_armv8_write_type(unsigned int counter, uint64_t value)
{
	switch (counter) {
		TEN_TYPES();
		TEN_TYPES(1);
		TEN_TYPES(2);
		TYPE(30);
	}
}

#undef TEN_TYPES
#undef TYPE
#undef MRS
#undef MSR
#undef CASE

PMS_ACCESSOR void pms_armv8_isb(void)
{
	__asm__ volatile("isb" : : : "memory");
}

/* IRQ and FIQ both: secure firmware takes its interrupts as FIQs. */
PMS_ACCESSOR uint32_t pms_armv8_mask_interrupts(void)
{
	uint64_t saved;

	__asm__ volatile("mrs %0, daif\n\tmsr daifset, #3" : "=r"(saved) : : "memory");
	return saved;
}

PMS_ACCESSOR void pms_armv8_restore_interrupts(uint32_t saved)
{
	__asm__ volatile("msr daif, %0" : : "r"((uint64_t)saved) : "memory");
}

#endif
#endif
