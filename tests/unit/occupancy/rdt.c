// SPDX-License-Identifier: MIT
// The x86 monitoring driver, on a model of its registers.
#include "../core/check.h"
#include "rdt_model.h"

#include <pmustat/core/count.h>

static struct model_l3 l3;
static struct model_cpu cpu;
static struct pmustat_rdt rdt;

static int fresh_cpu(UNUSED_STATE)
{
	model_l3_init(&l3);
	cpu = (struct model_cpu){ .l3 = &l3 };
	return !model_probe(&rdt, &cpu);
}

static void probe_decodes_cpuid(UNUSED_STATE)
{
	l3.monitoring =
		(struct pmustat_rdt_cpuid){ .eax = 0x108, .ebx = 57344, .ecx = 223, .edx = 3 };
	assert_true(model_probe(&rdt, &cpu));
	assert_int_equal(rdt.id_count, 224);
	assert_int_equal(rdt.unit_bytes, 57344);
	assert_int_equal(rdt.width_bits, 32);
	assert_int_equal(rdt.events, 1 << PMUSTAT_RDT_OCCUPANCY | 1 << PMUSTAT_RDT_TOTAL_BYTES);
}

static void width_depends_on_the_vendor_only_without_an_offset(UNUSED_STATE)
{
	static const uint32_t cases[][3] = { { MODEL_INTEL, 0, 24 },
					     { MODEL_AMD, 0, 44 },
					     { MODEL_AMD, 8, 32 },
					     { 0x6f677948, 0, 32 },
					     { MODEL_INTEL, 255, 62 } };

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		l3.basic.ebx = cases[i][0];
		l3.monitoring.eax = cases[i][1];
		assert_true(model_probe(&rdt, &cpu));
		assert_int_equal(rdt.width_bits, cases[i][2]);
	}
}

static void probe_needs_every_step_of_the_enumeration(UNUSED_STATE)
{
	uint32_t *fields[] = { &l3.basic.eax, &l3.features.ebx, &l3.resources.edx,
			       &l3.monitoring.edx, &l3.monitoring.ebx };

	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++) {
		model_l3_init(&l3);
		*fields[i] = 0;
		assert_false(model_probe(&rdt, &cpu));
		assert_int_equal(rdt.id_count, MODEL_IDS);
	}
}

static void setting_the_id_keeps_the_allocation_class(UNUSED_STATE)
{
	cpu.association = UINT64_C(0x500000002);
	assert_true(pmustat_rdt_set_id(&rdt, 7));
	assert_int_equal(cpu.association, UINT64_C(0x500000007));
	assert_true(pmustat_rdt_set_id(&rdt, 7));
	assert_false(pmustat_rdt_set_id(&rdt, MODEL_IDS));
	assert_int_equal(cpu.writes, 1);
}

static void occupancy_is_in_bytes(UNUSED_STATE)
{
	uint64_t bytes;

	l3.counters[3][1] = 24005;
	assert_int_equal(pmustat_rdt_occupancy(&rdt, 3, &bytes), PMUSTAT_RDT_OK);
	assert_int_equal(bytes, 1536320);
}

static void error_outranks_unavailable_and_neither_is_a_number(UNUSED_STATE)
{
	uint64_t bytes = 17;

	l3.counters[1][1] = UINT64_C(0x4000000000000005);
	l3.counters[2][1] = UINT64_C(0x8000000000000005);
	l3.counters[3][1] = UINT64_C(0xc000000000000005);
	assert_int_equal(pmustat_rdt_occupancy(&rdt, 1, &bytes), PMUSTAT_RDT_UNAVAILABLE);
	assert_int_equal(pmustat_rdt_occupancy(&rdt, 2, &bytes), PMUSTAT_RDT_ERROR);
	assert_int_equal(pmustat_rdt_occupancy(&rdt, 3, &bytes), PMUSTAT_RDT_ERROR);
	assert_int_equal(bytes, 17);
}

static void unknown_ids_and_events_never_reach_the_registers(UNUSED_STATE)
{
	uint64_t count;

	l3.monitoring.edx = 1;
	assert_true(model_probe(&rdt, &cpu));
	assert_int_equal(pmustat_rdt_occupancy(&rdt, MODEL_IDS, &count), PMUSTAT_RDT_ERROR);
	for (unsigned int event = 0; event < 40; event += 2)
		assert_int_equal(pmustat_rdt_read(&rdt, 0, event, &count), PMUSTAT_RDT_ERROR);
	assert_int_equal(cpu.writes, 0);
}

static void bandwidth_widens_across_a_wrap(UNUSED_STATE)
{
	uint64_t before, after;

	l3.counters[2][3] = 0xfffff0;
	assert_int_equal(pmustat_rdt_read(&rdt, 2, PMUSTAT_RDT_LOCAL_BYTES, &before), 0);
	l3.counters[2][3] = 0x7000010;
	assert_int_equal(pmustat_rdt_read(&rdt, 2, PMUSTAT_RDT_LOCAL_BYTES, &after), 0);
	assert_int_equal(after, 0x10);
	assert_int_equal(pmustat_count_widen(before, after, rdt.width_bits) - before, 0x20);
}

/* Signatures are CPUID.1:EAX. The factors are those of Linux's resctrl.rst. */
static void traffic_is_corrected_above_the_errata_threshold(UNUSED_STATE)
{
	static const struct {
		uint32_t vendor, signature, ids, id;
		uint64_t units;
	} cases[] = {
		{ MODEL_INTEL, 0x50657, 224, 191, 1000000 },
		{ MODEL_INTEL, 0x50657, 224, 192, 1143118 },
		{ MODEL_INTEL, 0x406f1, 176, 175, 1454334 },
		{ MODEL_INTEL, 0x406f1, 24, 16, 969650 },
		{ MODEL_INTEL, 0x50657, 128, 127, 1000000 },
		{ MODEL_INTEL, 0x606a6, 224, 223, 1000000 },
		{ MODEL_AMD, 0x50657, 224, 223, 1000000 },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		l3.basic.ebx = cases[i].vendor;
		l3.version.eax = cases[i].signature;
		l3.monitoring.ecx = cases[i].ids - 1;
		assert_true(model_probe(&rdt, &cpu));
		assert_int_equal(pmustat_rdt_traffic(&rdt, cases[i].id, 1000000),
				 cases[i].units * MODEL_UNIT_BYTES);
	}
}

static void a_node_has_its_own_ids_and_a_smaller_unit(UNUSED_STATE)
{
	uint64_t bytes;

	l3.version.eax = 0x50657;
	assert_false(pmustat_rdt_use_node(&rdt, 1, 2));
	l3.version.eax = 0x806f8;
	assert_false(pmustat_rdt_use_node(&rdt, 2, 2));
	assert_true(pmustat_rdt_use_node(&rdt, 0, 1));
	assert_int_equal(cpu.writes, 0);

	assert_true(pmustat_rdt_use_node(&rdt, 1, 2));
	assert_int_equal(l3.snc_config, 0x10);
	assert_true(pmustat_rdt_set_id(&rdt, 3));
	assert_int_equal(cpu.association, 3);
	assert_false(pmustat_rdt_set_id(&rdt, 4));
	l3.counters[7][1] = 100;
	assert_int_equal(pmustat_rdt_occupancy(&rdt, 3, &bytes), PMUSTAT_RDT_OK);
	assert_int_equal(bytes, 3200);
	assert_int_equal(pmustat_rdt_traffic(&rdt, 3, 100), 3200);
}

#ifdef __x86_64__
#include <cpuid.h>

static void native_cpuid_agrees_with_the_compilers(UNUSED_STATE)
{
	struct pmustat_rdt_cpuid ours = pmustat_rdt_native().cpuid(NULL, 0, 0), theirs;

	__cpuid_count(0, 0, theirs.eax, theirs.ebx, theirs.ecx, theirs.edx);
	assert_memory_equal(&ours, &theirs, sizeof(ours));
}
#endif

#define TEST(name) cmocka_unit_test_setup(name, fresh_cpu)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(probe_decodes_cpuid),
		TEST(width_depends_on_the_vendor_only_without_an_offset),
		TEST(probe_needs_every_step_of_the_enumeration),
		TEST(setting_the_id_keeps_the_allocation_class),
		TEST(occupancy_is_in_bytes),
		TEST(error_outranks_unavailable_and_neither_is_a_number),
		TEST(unknown_ids_and_events_never_reach_the_registers),
		TEST(bandwidth_widens_across_a_wrap),
		TEST(traffic_is_corrected_above_the_errata_threshold),
		TEST(a_node_has_its_own_ids_and_a_smaller_unit),
#ifdef __x86_64__
		TEST(native_cpuid_agrees_with_the_compilers),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
