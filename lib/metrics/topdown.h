/* SPDX-License-Identifier: MIT */
/* The vendor's top-down metrics for a kind of core. */
#ifndef LIB_METRICS_TOPDOWN_H
#define LIB_METRICS_TOPDOWN_H

#include "metrics/catalog.h"

#define PMS_TOPDOWN_SHARES 4

/*
 * The vendor's definition of the built-in share @share on @core, which may be NULL. The result is
 * NULL unless this machine can count all four of the vendor's. Returns 0 or -ENOMEM.
 */
int pms_vendor_share(struct pms_catalog *catalog, struct pms_pmu *core,
		     const struct pms_definition *share, struct pms_definition **result);

#endif
