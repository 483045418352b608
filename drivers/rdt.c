// SPDX-License-Identifier: MIT
// The x86 cache-monitoring registers.
#include <pmustat/core/count.h>
#include <pmustat/drivers/rdt.h>

#define MSR_QM_EVTSEL 0xc8d
#define MSR_QM_CTR 0xc8e
#define MSR_PQR_ASSOC 0xc8f
#define MSR_RMID_SNC_CONFIG 0xca0
#define SNC_CONFIG_LEGACY UINT64_C(1)

#define CTR_ERROR (UINT64_C(1) << 63)
#define CTR_UNAVAILABLE (UINT64_C(1) << 62)
#define CTR_DATA_BITS 62

#define LEAF_VERSION 0x1
#define LEAF_FEATURES 0x7
#define LEAF_MONITORING 0xf
#define FEATURES_EBX_MONITORING (UINT32_C(1) << 12)
#define MONITORING_EDX_L3 (UINT32_C(1) << 1)

#define VENDOR_EBX_AMD 0x68747541   /* "Auth" */
#define VENDOR_EBX_HYGON 0x6f677948 /* "Hygo" */
#define VENDOR_EBX_INTEL 0x756e6547 /* "Genu" */

/* The family, times 256, plus the model. */
#define BROADWELL_SERVER 0x64f
#define SKYLAKE_SERVER 0x655
#define ICE_LAKE_SERVER 0x66a

#define MILLION 1000000

/* Intel's factors for those two errata, by the number of ids. Other chips need none. */
static const struct {
	uint8_t id_count, from_id;
	uint32_t ppm;
} corrections[] = {
	{ 24, 16, 969650 },    { 40, 32, 1066667 },   { 48, 32, 969650 },    { 56, 48, 1142857 },
	{ 72, 64, 1185115 },   { 80, 64, 1066553 },   { 88, 80, 1454545 },   { 104, 96, 1230769 },
	{ 112, 96, 1142857 },  { 120, 96, 1066667 },  { 136, 128, 1254863 }, { 144, 128, 1185255 },
	{ 160, 128, 1066667 }, { 176, 160, 1454334 }, { 192, 128, 969744 },  { 200, 192, 1280246 },
	{ 208, 192, 1230921 }, { 224, 192, 1143118 },
};

/* 0 for another vendor's CPU. */
static uint32_t intel_model(const struct pmustat_rdt_regs *regs)
{
	uint32_t version = regs->cpuid(regs->context, LEAF_VERSION, 0).eax;

	if (regs->cpuid(regs->context, 0, 0).ebx != VENDOR_EBX_INTEL)
		return 0;
	return ((version >> 8 & 0xf) + (version >> 20 & 0xff)) << 8 | (version >> 12 & 0xf0) |
	       (version >> 4 & 0xf);
}

static void choose_correction(struct pmustat_rdt *rdt)
{
	uint32_t model = intel_model(&rdt->regs);

	rdt->corrected_from_id = rdt->id_count;
	rdt->correction_ppm = MILLION;
	if (model != BROADWELL_SERVER && model != SKYLAKE_SERVER)
		return;
	for (unsigned int i = 0; i < sizeof(corrections) / sizeof(*corrections); i++) {
		if (corrections[i].id_count == rdt->id_count) {
			rdt->corrected_from_id = corrections[i].from_id;
			rdt->correction_ppm = corrections[i].ppm;
		}
	}
}

/* CPUID gives the width as an offset from 24 bits. Early AMD and Hygon parts leave that at 0. */
static uint32_t counter_width(uint32_t vendor, uint32_t offset)
{
	if (!offset && vendor == VENDOR_EBX_AMD)
		return 44;
	if (!offset && vendor == VENDOR_EBX_HYGON)
		return 32;
	return 24 + offset < CTR_DATA_BITS ? 24 + offset : CTR_DATA_BITS;
}

bool pmustat_rdt_probe(struct pmustat_rdt *rdt, const struct pmustat_rdt_regs *regs)
{
	struct pmustat_rdt_cpuid basic = regs->cpuid(regs->context, 0, 0), l3;

	/* Past its highest leaf, an Intel CPU answers with that leaf's data, not with zeros. */
	if (basic.eax < LEAF_MONITORING ||
	    !(regs->cpuid(regs->context, LEAF_FEATURES, 0).ebx & FEATURES_EBX_MONITORING) ||
	    !(regs->cpuid(regs->context, LEAF_MONITORING, 0).edx & MONITORING_EDX_L3))
		return false;
	l3 = regs->cpuid(regs->context, LEAF_MONITORING, 1);
	if (!(l3.edx & 7) || !l3.ebx || l3.ecx == UINT32_MAX)
		return false;

	/* Member by member: some compilers turn a copy of the whole into a call to memcpy(). */
	rdt->regs.context = regs->context;
	rdt->regs.cpuid = regs->cpuid;
	rdt->regs.read_msr = regs->read_msr;
	rdt->regs.write_msr = regs->write_msr;
	rdt->id_count = l3.ecx + 1;
	rdt->unit_bytes = l3.ebx;
	rdt->width_bits = counter_width(basic.ebx, l3.eax & 0xff);
	rdt->events = (l3.edx & 7) << PMUSTAT_RDT_OCCUPANCY;
	rdt->first_id = 0;
	choose_correction(rdt);
	return true;
}

bool pmustat_rdt_use_node(struct pmustat_rdt *rdt, uint32_t node, uint32_t nodes)
{
	const struct pmustat_rdt_regs *regs = &rdt->regs;

	if (nodes == 1 && !node)
		return true;
	if (node >= nodes || nodes > rdt->id_count || nodes > rdt->unit_bytes ||
	    intel_model(regs) < ICE_LAKE_SERVER)
		return false;
	regs->write_msr(regs->context, MSR_RMID_SNC_CONFIG,
			regs->read_msr(regs->context, MSR_RMID_SNC_CONFIG) & ~SNC_CONFIG_LEGACY);
	rdt->id_count /= nodes;
	rdt->unit_bytes /= nodes;
	rdt->first_id = node * rdt->id_count;
	return true;
}

bool pmustat_rdt_set_id(const struct pmustat_rdt *rdt, uint32_t id)
{
	const struct pmustat_rdt_regs *regs = &rdt->regs;
	uint64_t association;

	/* Writing an id that is too high raises #GP. */
	if (id >= rdt->id_count)
		return false;
	association = regs->read_msr(regs->context, MSR_PQR_ASSOC);
	if ((uint32_t)association != id)
		regs->write_msr(regs->context, MSR_PQR_ASSOC, association >> 32 << 32 | id);
	return true;
}

enum pmustat_rdt_result pmustat_rdt_read(const struct pmustat_rdt *rdt, uint32_t id,
					 enum pmustat_rdt_event event, uint64_t *count)
{
	const struct pmustat_rdt_regs *regs = &rdt->regs;
	uint64_t raw;

	if (id >= rdt->id_count || (uint32_t)event > PMUSTAT_RDT_LOCAL_BYTES ||
	    !(rdt->events >> event & 1))
		return PMUSTAT_RDT_ERROR;
	regs->write_msr(regs->context, MSR_QM_EVTSEL, (uint64_t)(rdt->first_id + id) << 32 | event);
	raw = regs->read_msr(regs->context, MSR_QM_CTR);

	/* With the error bit set, the unavailable bit means nothing. */
	if (raw & CTR_ERROR)
		return PMUSTAT_RDT_ERROR;
	if (raw & CTR_UNAVAILABLE)
		return PMUSTAT_RDT_UNAVAILABLE;
	*count = event == PMUSTAT_RDT_OCCUPANCY ? raw : raw & pmustat_count_mask(rdt->width_bits);
	return PMUSTAT_RDT_OK;
}

enum pmustat_rdt_result pmustat_rdt_occupancy(const struct pmustat_rdt *rdt, uint32_t id,
					      uint64_t *bytes)
{
	uint64_t count;
	enum pmustat_rdt_result result = pmustat_rdt_read(rdt, id, PMUSTAT_RDT_OCCUPANCY, &count);

	if (result == PMUSTAT_RDT_OK)
		*bytes = pmustat_count_muldiv(count, rdt->unit_bytes, 1);
	return result;
}

uint64_t pmustat_rdt_traffic(const struct pmustat_rdt *rdt, uint32_t id, uint64_t count)
{
	uint64_t ppm = id >= rdt->corrected_from_id ? rdt->correction_ppm : MILLION;

	return pmustat_count_muldiv(count, ppm * rdt->unit_bytes, MILLION);
}

#if defined(__x86_64__) || defined(__i386__)
static struct pmustat_rdt_cpuid native_cpuid(void *context, uint32_t leaf, uint32_t subleaf)
{
	struct pmustat_rdt_cpuid out;

	(void)context;
	__asm__ volatile("cpuid"
			 : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
			 : "a"(leaf), "c"(subleaf));
	return out;
}

static uint64_t native_read_msr(void *context, uint32_t msr)
{
	uint32_t low, high;

	(void)context;
	__asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr) : "memory");
	return (uint64_t)high << 32 | low;
}

static void native_write_msr(void *context, uint32_t msr, uint64_t value)
{
	(void)context;
	__asm__ volatile("wrmsr"
			 :
			 : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32))
			 : "memory");
}

struct pmustat_rdt_regs pmustat_rdt_native(void)
{
	return (struct pmustat_rdt_regs){ .cpuid = native_cpuid,
					  .read_msr = native_read_msr,
					  .write_msr = native_write_msr };
}
#endif
