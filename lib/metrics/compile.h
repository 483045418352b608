/* SPDX-License-Identifier: MIT */
/* A definition, worked out for this machine into a formula over counts. */
#ifndef LIB_METRICS_COMPILE_H
#define LIB_METRICS_COMPILE_H

#include "metrics/catalog.h"
#include "metrics/expr.h"

/* Set the first three fields and zero the rest. */
struct pms_compiled {
	struct pms_definition *definition;
	struct pms_pmu *core; /* NULL if the machine has none */
	unsigned int number;  /* of the chip or core that ? stands for */

	struct pms_expr formula, threshold; /* the threshold may be empty */
	bool per_core;			    /* another kind of core could give another result */
	unsigned int numbers;		    /* how many ? can stand for; 0 if it has none */
	bool incomplete;		    /* the formula uses something that is missing */
	enum pmustat_status status;	    /* PMUSTAT_EXACT, or why it can have no value */
	const char *reason;
};

/* The result lasts as long as the catalog. */
int pms_compile(struct pms_catalog *catalog, struct pms_compiled *compiled, pmustat_error *error);

#endif
