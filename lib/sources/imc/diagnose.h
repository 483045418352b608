/* SPDX-License-Identifier: MIT */
/* Why the nest counters' files cannot be used. Calls that take an error return -errno. */
#ifndef LIB_SOURCES_IMC_DIAGNOSE_H
#define LIB_SOURCES_IMC_DIAGNOSE_H

#include "host/pmu.h"

bool pms_imc_is_nest(const struct pms_pmu *pmu);

/* Looking for the debugfs files failed with @code. */
int pms_imc_diagnose(pmustat_host *host, int code, pmustat_error *error);

/* The @action, such as "read", failed with @code on @path, which is relative to the root. */
int pms_imc_file_error(const pmustat_host *host, int code, const char *action, const char *path,
		       pmustat_error *error);

/* What to put before "/" and a relative path, to name it as the user would. */
static inline const char *pms_imc_root(const pmustat_host *host)
{
	return host->sysroot ? host->sysroot : "";
}

#endif
