/* SPDX-License-Identifier: MIT */
/* Vendors' event names and metrics: from the tables, then from libpfm4. */
#ifndef LIB_TABLES_TABLES_H
#define LIB_TABLES_TABLES_H

#include "base/text.h"
#include "host/alias.h"
#include "host/check.h"

/*
 * Visit the event @name, in any letter case, on each PMU instance that has it. The name may hold
 * libpfm4's colons. Visiting nothing is no error.
 */
int pms_vendor_alias(pmustat_host *host, const char *name, pms_alias_visitor *visit, void *context,
		     pmustat_error *error);

/* Visit every event for `list`: once for each kind of PMU, and terms may be NULL. */
int pms_vendor_aliases(pmustat_host *host, pms_alias_visitor *visit, void *context,
		       pmustat_error *error);

/* What to tell someone whose name was not found, such as how to get the tables; or NULL. */
const char *pms_vendor_advice(pmustat_host *host);

/* The children of the top-down metric NAME are in the group NAME_group. */
#define PMS_CHILDREN_SUFFIX "_group"
/* An event's mean retirement latency is kept as a metric named EVENT:R. */
#define PMS_LATENCY_SUFFIX ":R"

/* A metric as the tables spell it. Absent fields are NULL; the host owns the text. */
struct pms_vendor_metric {
	const char *name, *expression, *groups, *description, *scale_unit, *threshold, *constraint;
	const char *long_description;
	const char *
		ungrouped_in; /* asked for by one of these groups, perf does not group its events */
	const char *default_group;
	const char *file;     /* that it was read from */
	struct pms_pmu *core; /* the kind of core that it is for, on a hybrid machine */
};
typedef int pms_vendor_metric_visitor(void *context, const struct pms_vendor_metric *metric);

/* Visit every metric that the tables have for this machine. */
int pms_vendor_metrics(pmustat_host *host, pms_vendor_metric_visitor *visit, void *context,
		       pmustat_error *error);

void pms_vendor_checks(struct pms_checker *checker);

#endif
