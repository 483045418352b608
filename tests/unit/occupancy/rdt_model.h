/* SPDX-License-Identifier: MIT */
/* A model of the x86 monitoring registers: CPUs that share the counters of one L3. */
#ifndef TESTS_RDT_MODEL_H
#define TESTS_RDT_MODEL_H

#include <pmustat/drivers/rdt.h>
#include <stdlib.h>

#define MODEL_IDS 8
#define MODEL_UNIT_BYTES 64
#define MODEL_INTEL 0x756e6547
#define MODEL_AMD 0x68747541

struct model_l3 {
	struct pmustat_rdt_cpuid basic, version, features, resources, monitoring;
	uint64_t snc_config;
	_Atomic uint64_t counters[MODEL_IDS][4];
};

struct model_cpu {
	struct model_l3 *l3;
	uint64_t select, association;
	unsigned int writes;
};

static inline void model_l3_init(struct model_l3 *l3)
{
	*l3 = (struct model_l3){
		.basic = { .eax = 0x16, .ebx = MODEL_INTEL },
		.snc_config = 0x11,
		.features = { .ebx = 1 << 12 },
		.resources = { .ebx = MODEL_IDS - 1, .edx = 1 << 1 },
		.monitoring = { .ebx = MODEL_UNIT_BYTES, .ecx = MODEL_IDS - 1, .edx = 7 },
	};
}

static inline struct pmustat_rdt_cpuid model_cpuid(void *context, uint32_t leaf, uint32_t subleaf)
{
	const struct model_l3 *l3 = ((struct model_cpu *)context)->l3;

	if (leaf == 0)
		return l3->basic;
	if (leaf == 1)
		return l3->version;
	if (leaf == 7 && subleaf == 0)
		return l3->features;
	if (leaf != 0xf || subleaf > 1)
		abort();
	return subleaf ? l3->monitoring : l3->resources;
}

/* What the hardware answers with #GP ends the test. */
static inline uint64_t model_read_msr(void *context, uint32_t msr)
{
	struct model_cpu *cpu = context;

	if (msr == 0xc8f)
		return cpu->association;
	if (msr == 0xca0)
		return cpu->l3->snc_config;
	if (msr != 0xc8e)
		abort();
	return cpu->l3->counters[cpu->select >> 32][cpu->select & 0xff];
}

static inline void model_write_msr(void *context, uint32_t msr, uint64_t value)
{
	struct model_cpu *cpu = context;

	cpu->writes++;
	if (msr == 0xc8f && (uint32_t)value < MODEL_IDS)
		cpu->association = value;
	else if (msr == 0xc8d && value >> 32 < MODEL_IDS && (uint32_t)value < 4)
		cpu->select = value;
	else if (msr == 0xca0)
		cpu->l3->snc_config = value;
	else
		abort();
}

static inline bool model_probe(struct pmustat_rdt *rdt, struct model_cpu *cpu)
{
	struct pmustat_rdt_regs regs = { cpu, model_cpuid, model_read_msr, model_write_msr };

	return pmustat_rdt_probe(rdt, &regs);
}

#endif
