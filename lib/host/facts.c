// SPDX-License-Identifier: MIT
/* Reading the facts. Each reader returns -errno if it cannot tell. */
#include "host/facts.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "host/pmu.h"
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

static double num_packages(pmustat_host *host)
{
	return count_online(host, PACKAGE);
}

static double num_dies(pmustat_host *host)
{
	return count_online(host, DIE);
}

static double num_cores(pmustat_host *host)
{
	return count_online(host, CORE);
}

static double num_cpus_online(pmustat_host *host)
{
	const struct pms_cpuset *online;
	int ret = pms_online_cpus(host, &online, NULL);

	return ret < 0 ? ret : (int)pms_cpuset_count(online);
}

static double num_cpus(pmustat_host *host)
{
	struct pms_cpuset present;
	int ret = pms_cpuset_read(host->root_fd, CPU_DIR "present", &present);

	return ret < 0 ? ret : (int)pms_cpuset_count(&present);
}

static double num_core_kinds(pmustat_host *host)
{
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(host, &pmus, NULL);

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

static double smt_on(pmustat_host *host)
{
	return pms_smt_on(host);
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

static double has_pmem(pmustat_host *host)
{
	return pms_exists(host->root_fd, "sys/firmware/acpi/tables/NFIT");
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

static double system_tsc_freq(pmustat_host *host)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int denominator, numerator, crystal_hz, unused;

	if (!host->sysroot &&
	    __get_cpuid_count(0x15, 0, &denominator, &numerator, &crystal_hz, &unused) &&
	    denominator && numerator && crystal_hz)
		return (double)crystal_hz * numerator / denominator;
#endif
	return frequency_in_name(host);
}

const struct pms_fact pms_facts[] = {
	{ "has_pmem", "1 if the machine has persistent memory", has_pmem },
	{ "num_cores", "Cores that are online", num_cores },
	{ "num_core_kinds", "Kinds of core", num_core_kinds },
	{ "num_cpus", "CPUs that are present", num_cpus },
	{ "num_cpus_online", "CPUs that are online", num_cpus_online },
	{ "num_dies", "Dies that are online", num_dies },
	{ "num_packages", "Packages that are online", num_packages },
	{ "smt_on", "1 if cores run more than one thread", smt_on },
	{ "system_tsc_freq", "Ticks of the time-stamp counter per second", system_tsc_freq },
	{ 0 },
};

const struct pms_fact *pms_fact_find(const char *name)
{
	for (const struct pms_fact *fact = pms_facts; fact->name; fact++)
		if (!strcasecmp(name, fact->name))
			return fact;
	return NULL;
}
