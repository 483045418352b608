// SPDX-License-Identifier: MIT
/* The PMUs and their capabilities, for `info`. */
#include <pmustat/core.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "host/cpuid.h"
#include "host/topology.h"
#include "plan/trial.h"

static int read_cap(struct pms_pmu *pmu, const char *name, struct pmustat_cap_info *cap)
{
	char text[256];
	int ret = pms_pmu_read(pmu, "caps", name, text, sizeof(text));

	*cap = (struct pmustat_cap_info){ .name = name };
	if (ret <= 0)
		return pms_transient(ret);
	cap->is_number = !pms_parse_u64(text, &cap->number);
	for (enum pmustat_cap arm = 0; arm < PMUSTAT_CAP_COUNT; arm++) {
		if (!strcmp(name, pmustat_cap_name(arm)) && !pmustat_cap_check(arm, cap->number)) {
			*cap = (struct pmustat_cap_info){ .name = name };
			return 0;
		}
	}
	cap->text = pms_arena_strdup(&pmu->host->arena, text);
	return cap->text ? 0 : -ENOMEM;
}

/* An Arm PMU always has the first three, though old kernels have no files for them. */
static int read_caps(struct pms_pmu *pmu, struct pmustat_pmu_info *info)
{
	size_t always = pmu->core && pmu->arm ? PMUSTAT_CAP_BUS_WIDTH + 1 : 0;
	struct pmustat_cap_info *caps;
	struct pms_names names;
	int ret = pms_pmu_list(pmu, "caps", &names);

	if (ret < 0)
		return ret;
	info->caps = caps = pms_arena_alloc(&pmu->host->arena, names.count + always, sizeof(*caps));
	if (!caps)
		return -ENOMEM;
	for (size_t i = 0; !ret && i < always; i++)
		ret = read_cap(pmu, pmustat_cap_name(i), &caps[info->cap_count++]);
	for (size_t i = 0; !ret && i < names.count; i++) {
		size_t seen = 0;

		while (seen < always && strcmp(caps[seen].name, names.name[i]) != 0)
			seen++;
		if (seen == always)
			ret = read_cap(pmu, names.name[i], &caps[info->cap_count++]);
	}
	return ret;
}

static int describe(struct pms_pmu *pmu, struct pmustat_pmu_info *info)
{
	int ret = pms_pmu_load(pmu);

	*info = (struct pmustat_pmu_info){ .name = pmu->name, .problem = pmu->problem };
	if (ret < 0)
		return pms_transient(ret);
	info->type = pmu->type;
	info->core = pmu->core;
	if (pmu->cpus && !(info->cpus = pms_cpuset_format(&pmu->host->arena, pmu->cpus)))
		return -ENOMEM;
	if (pmu->core && !pmu->host->sysroot)
		info->counters = pms_trial_counters(pmu, true).free;
	return read_caps(pmu, info);
}

int pmustat_host_pmus(pmustat_host *host, pmustat_pmu_visitor *visit, void *context,
		      pmustat_error *error)
{
	struct pmustat_pmu_info info;
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(host, &pmus, error);

	for (size_t i = 0; !ret && i < pmus->count; i++) {
		ret = describe(&pmus->pmu[i], &info);
		ret = ret < 0 ? pms_pmu_fail(&pmus->pmu[i], ret, error) : visit(context, &info);
	}
	return ret;
}

const char *pmustat_host_identity(pmustat_host *host)
{
	const char *cpuid;
	const struct pms_cpuset *online;
	struct utsname system = { 0 };

	pms_read_cpuid(host, NULL, &cpuid);
	uname(&system);
	return pms_reason(host, "%s %s, %u CPUs, Linux %s", system.machine,
			  cpuid ? cpuid : "unknown",
			  pms_online_cpus(host, &online, NULL) < 0 ? 0 : pms_cpuset_count(online),
			  system.release);
}
