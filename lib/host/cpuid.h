/* SPDX-License-Identifier: MIT */
/* The identity of a CPU, as the vendor tables' mapfiles spell it. */
#ifndef LIB_HOST_CPUID_H
#define LIB_HOST_CPUID_H

#include "host/pmu.h"

/*
 * Such as "GenuineIntel-6-8F-4", or a MIDR as "0x00000000410fd490". @pmu, which may be NULL, picks
 * the kind of core. The host's option overrides it. NULL if unknown; the host owns the text.
 */
const char *pms_cpuid(pmustat_host *host, const struct pms_pmu *pmu);

/*
 * The rule of mapfiles and of strcmp_cpuid_str(), in any letter case. A MIDR matches the same part
 * at that revision or a later one. Any other @pattern is a regular expression for all of @id, or
 * for all but an x86 stepping. @id may be NULL.
 */
bool pms_cpuid_matches(const char *pattern, const char *id);

/* Whether the extended regular expression @pattern matches all of @text, in any letter case. */
bool pms_identifier_matches(const char *pattern, const char *text);

#endif
