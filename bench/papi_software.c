// SPDX-License-Identifier: MIT
/* Linked into the benchmarks that have PAPI count software events. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdbool.h>

/*
 * PAPI 7.0 counts nothing, not even software events, on a CPU that is newer than its libpfm4. There
 * this passes off the software events as the CPU's own. PAPI then has no presets to load, so it
 * starts sooner than it otherwise would.
 */
pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
	static pfm_err_t (*real)(pfm_pmu_t, pfm_pmu_info_t *);
	static bool cpu_is_known;
	pfm_err_t ret;

	if (!real)
		real = dlsym(RTLD_NEXT, __func__);
	ret = real(pmu, output);
	if (ret != PFM_SUCCESS || !output->is_present)
		return ret;
	if (output->type == PFM_PMU_TYPE_CORE)
		cpu_is_known = true;
	else if (pmu == PFM_PMU_PERF_EVENT && !cpu_is_known)
		output->type = PFM_PMU_TYPE_CORE;
	return ret;
}
