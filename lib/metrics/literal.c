// SPDX-License-Identifier: MIT
/* Reading the facts behind literals. Each reader returns -errno if it cannot tell. */
#include "metrics/literal.h"

#include <pmustat/core/caps.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/topology.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#define CPU_DIR "sys/devices/system/cpu/"
#define CPUINFO_LIMIT (32 << 20)

enum level {
	PACKAGE,
	DIE,
	CORE
};

static int by_place(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct pms_cpu_place));
}

/* How many packages, dies or cores @cpus lie in. */
static int count_places(pmustat_host *host, const struct pms_cpuset *cpus, enum level level)
{
	struct pms_cpu_place *places = calloc(pms_cpuset_count(cpus) + 1, sizeof(*places)), place;
	int count = 0, distinct = 0;

	if (!places)
		return -ENOMEM;
	pms_for_each_cpu(cpu, cpus) {
		int ret = pms_cpu_place(host, cpu, &place);

		if (ret < 0) {
			free(places);
			return ret;
		}
		places[count++] = (struct pms_cpu_place){ .socket = place.socket,
							  .die = level >= DIE ? place.die : 0,
							  .core = level == CORE ? place.core : 0 };
	}
	qsort(places, count, sizeof(*places), by_place);
	for (int i = 0; i < count; i++)
		distinct += !i || by_place(&places[i - 1], &places[i]);
	free(places);
	return distinct;
}

static int count_online(pmustat_host *host, enum level level)
{
	const struct pms_cpuset *online;
	int ret = pms_online_cpus(host, &online, NULL);

	return ret < 0 ? ret : count_places(host, online, level);
}

static double num_packages(const struct pms_catalog *catalog)
{
	return count_online(catalog->host, PACKAGE);
}

static double num_dies(const struct pms_catalog *catalog)
{
	return count_online(catalog->host, DIE);
}

static double num_cores(const struct pms_catalog *catalog)
{
	return count_online(catalog->host, CORE);
}

static double num_cpus_online(const struct pms_catalog *catalog)
{
	const struct pms_cpuset *online;
	int ret = pms_online_cpus(catalog->host, &online, NULL);

	return ret < 0 ? ret : (int)pms_cpuset_count(online);
}

static double num_cpus(const struct pms_catalog *catalog)
{
	struct pms_cpuset present;
	int ret = pms_cpuset_read(catalog->host->root_fd, CPU_DIR "present", &present);

	return ret < 0 ? ret : (int)pms_cpuset_count(&present);
}

static double num_core_kinds(const struct pms_catalog *catalog)
{
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(catalog->host, &pmus, NULL);

	return ret < 0 ? ret : (double)pmus->core_count;
}

int pms_smt_on(pmustat_host *host)
{
	struct pms_cpuset siblings;
	uint64_t active;
	int ret = pms_read_u64(host->root_fd, CPU_DIR "smt/active", &active);

	if (!ret || pms_transient(ret))
		return ret ? ret : active != 0;
	ret = pms_cpuset_read(host->root_fd, CPU_DIR "cpu0/topology/thread_siblings_list",
			      &siblings);
	return ret < 0 ? pms_transient(ret) : pms_cpuset_count(&siblings) > 1;
}

static double smt_on(const struct pms_catalog *catalog)
{
	return pms_smt_on(catalog->host);
}

int pms_covers_whole_cores(pmustat_host *host, const char *cpus)
{
	struct pms_cpuset chosen, rest = { 0 };
	const struct pms_cpuset *online;
	int ret = cpus ? pms_smt_on(host) : 0, inside, outside, all;

	if (ret <= 0)
		return ret ? ret : 1;
	ret = pms_online_cpus(host, &online, NULL);
	if (ret < 0 || pms_cpuset_parse(cpus, &chosen) < 0)
		return pms_transient(ret);
	pms_for_each_cpu(cpu, online)
		if (!pms_cpuset_has(&chosen, cpu))
			pms_cpuset_add(&rest, cpu);
	inside = count_places(host, &chosen, CORE);
	outside = inside < 0 ? inside : count_places(host, &rest, CORE);
	all = outside < 0 ? outside : count_places(host, online, CORE);
	/* A core that is split between the two sets is counted in both. */
	return all < 0 ? all : inside + outside == all;
}

static double core_wide(const struct pms_catalog *catalog)
{
	return catalog->whole_cores;
}

static double target_cpu(const struct pms_catalog *catalog)
{
	return catalog->on_cpus;
}

static double has_pmem(const struct pms_catalog *catalog)
{
	return pms_exists(catalog->host->root_fd, "sys/firmware/acpi/tables/NFIT");
}

/* Older Intel CPUs tick at the rate in their name: "... CPU E5-2690 v4 @ 2.60GHz". */
static double frequency_in_name(pmustat_host *host)
{
	const char *at, *end;
	double ghz = -1;
	size_t length;
	char *text;
	int ret = pms_read_file(host->root_fd, "proc/cpuinfo", CPUINFO_LIMIT, &text, &length);

	if (ret < 0)
		return ret;
	at = strstr(text, " @ ");
	if (!at || pms_parse_double(at + 3, &end, &ghz) < 0 || !pms_starts_with(end, "GHz"))
		ghz = -1;
	free(text);
	return ghz > 0 ? ghz * 1e9 : -ENODATA;
}

static double system_tsc_freq(const struct pms_catalog *catalog)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int denominator, numerator, crystal_hz, unused;

	if (!catalog->host->sysroot &&
	    __get_cpuid_count(0x15, 0, &denominator, &numerator, &crystal_hz, &unused) &&
	    denominator && numerator && crystal_hz)
		return (double)crystal_hz * numerator / denominator;
#endif
	return frequency_in_name(catalog->host);
}

static const struct {
	const char *name;
	double (*read)(const struct pms_catalog *catalog);
} literals[] = {
	{ "smt_on", smt_on },
	{ "core_wide", core_wide },
	{ "target_cpu", target_cpu },
	{ "has_pmem", has_pmem },
	{ "num_cpus", num_cpus },
	{ "num_cpus_online", num_cpus_online },
	{ "num_cores", num_cores },
	{ "num_core_kinds", num_core_kinds },
	{ "num_dies", num_dies },
	{ "num_packages", num_packages },
	{ "system_tsc_freq", system_tsc_freq },
};

static int capability(pmustat_host *host, const struct pms_pmu *core, enum pmustat_cap cap,
		      struct pms_node *result)
{
	const char *name = pmustat_cap_name(cap);
	struct pms_node node = { .op = PMS_OP_MISSING };
	uint64_t value = 0;
	int ret = core ? pms_pmu_cap(core, name, &value) : 0;

	if (pms_transient(ret))
		return ret;
	if (!core)
		node.reason = pms_reason(host, "this machine has no core PMU to report %s", name);
	else if (ret < 0)
		node.reason = pms_reason(host, "%s does not report %s (caps/%s is absent or 0)",
					 core->name, name, name);
	else if (!pmustat_cap_check(cap, value))
		node.reason = pms_reason(host, "%s reports %s as %llu, which no PMU can have",
					 core->name, name, (unsigned long long)value);
	else
		node = (struct pms_node){ .op = PMS_OP_NUMBER, .number = (double)value };
	*result = node;
	return 1;
}

int pms_literal(const struct pms_catalog *catalog, const struct pms_pmu *core, const char *name,
		struct pms_node *node)
{
	for (enum pmustat_cap cap = 0; cap < PMUSTAT_CAP_COUNT; cap++)
		if (!strcasecmp(name, pmustat_cap_name(cap)))
			return capability(catalog->host, core, cap, node);
	for (size_t i = 0; i < PMS_COUNT(literals); i++) {
		if (strcasecmp(name, literals[i].name) != 0)
			continue;
		*node = (struct pms_node){ .number = literals[i].read(catalog) };
		node->op = node->number < 0 ? PMS_OP_MISSING : PMS_OP_NUMBER;
		if (node->number < 0)
			node->reason = pms_reason(catalog->host, "this machine does not report #%s",
						  literals[i].name);
		return node->number < 0 ? pms_transient((int)node->number) : 0;
	}
	return -ENOENT;
}
