/* SPDX-License-Identifier: MIT */
/*
 * How the metrics that need no tables are written. In them @name@ is an event of the kind of core
 * in hand, and a name between @s counts only if sysfs lists it: Arm cores take any event number,
 * and count 0 for those that they lack. A CPU that cannot be identified matches no
 * strcmp_cpuid_str().
 */
#ifndef LIB_METRICS_BUILTIN_H
#define LIB_METRICS_BUILTIN_H

#include "metrics/catalog.h"

/* clang-format off */
#define METRIC(name_, groups_, unit, description_, formula, ...) \
	{ .text = { .name = (name_), .groups = (groups_), .scale_unit = (unit), \
		    .description = (description_), .expression = (formula) }, __VA_ARGS__ }
#define PART(name, formula) METRIC(name, NULL, NULL, NULL, formula, .hidden = true)
/* Stands for the reason why none of a metric's forms applies. */
#define LACK(name, reason) METRIC(name, NULL, NULL, reason, NULL, .hidden = true)
/* A number that the vendor does not vouch for. What uses it is an estimate, for that reason. */
#define ASSUMED(name, number, reason) \
	METRIC(name, NULL, NULL, "an estimate: " reason, #number, .hidden = true, .assumed = true)

#define IF_LISTED(event, formula) formula " if has_event(" event ") else "
#define IN_UNIT(event) "(" event " * event_scale(" event "))"
#define INTEL(models) "strcmp_cpuid_str(GenuineIntel-6-(" models "))"
/* clang-format on */

/* Each ends with an entry that has no name. */
extern const struct pms_definition pms_topdown_metrics[], pms_memory_metrics[];

#endif
