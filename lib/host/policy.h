/* SPDX-License-Identifier: MIT */
/* What this machine allows, and whether it has a PMU at all. */
#ifndef LIB_HOST_POLICY_H
#define LIB_HOST_POLICY_H

#include "host/host.h"

#define PMS_PARANOID_UNKNOWN (-100)

/* kernel.perf_event_paranoid, or PMS_PARANOID_UNKNOWN. Returns 0 or a transient failure. */
int pms_paranoid(pmustat_host *host, int *level);

/* Whether this process has CAP_PERFMON or CAP_SYS_ADMIN. */
bool pms_is_privileged(void);

/* Whether a seccomp filter refuses perf_event_open(). */
bool pms_seccomp_blocks(void);

/* Returns 1, 0 or a transient failure. */
int pms_nmi_watchdog_is_on(pmustat_host *host);

/* Set host->mediated if KVM hands the core PMU to its guests. Returns 0 or a transient failure. */
int pms_read_mediation(pmustat_host *host);

/* Why there is no core PMU, and what to do about it. */
void pms_why_no_pmu(pmustat_host *host, const char **cause, const char **remedy);

#endif
