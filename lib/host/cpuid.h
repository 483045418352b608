/* SPDX-License-Identifier: MIT */
/* The identity of a CPU, as the vendor tables' mapfiles spell it. */
#ifndef LIB_HOST_CPUID_H
#define LIB_HOST_CPUID_H

#include "base/cpuset.h"
#include "host/host.h"

/*
 * Such as "GenuineIntel-6-8F-4", or a MIDR as "0x00000000410fd490". @cpus, which may be NULL, picks
 * the kind of core. The host's option overrides it. *@id is NULL if unknown; the host owns the
 * text. Returns 0 or a transient failure.
 */
int pms_read_cpuid(pmustat_host *host, const struct pms_cpuset *cpus, const char **id);

/*
 * The rule of mapfiles and of strcmp_cpuid_str(), in any letter case. A MIDR matches the same part
 * at that revision or a later one. Any other @pattern is a regular expression for all of @id, or
 * for all but an x86 stepping. @id may be NULL. Returns 1, 0 or -ENOMEM.
 */
int pms_cpuid_matches(const char *pattern, const char *id);

/* The same for an extended regular expression that must match all of @text. */
int pms_identifier_matches(const char *pattern, const char *text);

/* False for a pattern that could take exponential time, which matches nothing. */
bool pms_is_safe_pattern(const char *pattern);
#define PMS_UNSAFE_PATTERN \
	"passes the limits on patterns: 255 characters, no repeated group, and no {m,n}"

#endif
