/* SPDX-License-Identifier: MIT */
/* A definition, worked out for this machine into a formula over counts. */
#ifndef LIB_METRICS_COMPILE_H
#define LIB_METRICS_COMPILE_H

#include "metrics/catalog.h"
#include "metrics/expr.h"

/* Fill in the first paragraph, and zero the rest. */
struct pms_compiled {
	struct pms_definition *definition;
	struct pms_pmu *core;		     /* NULL if the machine has none */
	unsigned int number;		     /* of the chip or core that ? stands for */
	const char *modifiers;		     /* for all its events, as in ipc:u; or NULL */
	struct pms_definition *threshold_of; /* whose threshold it takes, if not its own */
	bool topdown;			     /* it is part of top-down */
	bool optional; /* a faulty formula makes it unsupported, and is no error */

	struct pms_expr formula, threshold; /* the threshold may be empty */
	bool per_core;			    /* another kind of core could give another result */
	unsigned int numbers;		    /* how many ? can stand for; 0 if it has none */
	bool incomplete;		    /* the formula uses something that is missing */
	enum pmustat_status status;	    /* PMUSTAT_EXACT, or why it can have no value */
	const char *reason;
	const char *assumption; /* why its value is an estimate; or NULL */
	uint64_t digest;	/* of the formulas that it uses, in the order of first mention */
};

/* The result lasts as long as the catalog. */
int pms_compile(struct pms_catalog *catalog, struct pms_compiled *compiled, pmustat_error *error);

/*
 * Read @formula as a part of @compiled, but take every name for an event. Returns its node in
 * @expr, or -errno. Either way the caller frees the nodes.
 */
int pms_compile_shallow(struct pms_catalog *catalog, const struct pms_compiled *compiled,
			const char *formula, struct pms_expr *expr, pmustat_error *error);

/* The last step of pms_compile(): look up the events that are left in the formulas. 0 or -errno. */
int pms_resolve_inputs(struct pms_catalog *catalog, struct pms_compiled *compiled, bool hybrid);

#endif
