/* SPDX-License-Identifier: MIT */
/* The definitions of metrics, from the user, from pmustat itself and from the vendors' tables. */
#ifndef LIB_METRICS_CATALOG_H
#define LIB_METRICS_CATALOG_H

#include "tables/tables.h"

/* In order of precedence. */
enum pms_origin {
	PMS_FROM_USER,
	PMS_BUILT_IN,
	PMS_FROM_VENDOR,
	PMS_ORIGINS,
};

struct pms_definition {
	struct pms_vendor_metric text;	   /* one that was typed has no file */
	const struct pmustat_ratio *ratio; /* if it is a built-in one of those */
	enum pms_origin origin;
	int offset;	  /* of a typed formula in the text that is being added, or -1 */
	bool hidden;	  /* a part of built-in metrics, with no use of its own */
	bool from_vendor; /* written by one, even if the user gave the file */
	bool upper_bound;
	bool assumed; /* a number that makes estimates of its users; the description says why */
	unsigned char
		topdown_share; /* 1 to 4 for the built-in shares, which yield to the vendor's */
	bool withdrawn;
	struct pms_definition *next;	  /* of the same origin, in order */
	struct pms_definition *same_name; /* an earlier one, in any letter case */

	/* The last compilation that used it, and its node there: -1 while it is being compiled. */
	unsigned int compilation;
	int node;
};

struct pms_catalog {
	pmustat_host *host;
	struct pms_arena arena;
	struct pms_definitions {
		struct pms_definition *first, *last;
		void *by_name; /* a tsearch() tree */
		void *groups;  /* another, of the names of their groups */
		bool loaded;
	} from[PMS_ORIGINS];
	void *probes; /* see probe.h */
	unsigned int compilations;
	bool open_events; /* ask the kernel too whether a core event can be counted */
	bool as_perf;
	bool simulated;				 /* the events are the simulated CPU's */
	struct pms_vendor_shares *vendor_shares; /* see topdown.h */

	/* The target. */
	bool on_cpus;		       /* it is CPUs or cgroups, and not tasks */
	bool whole_cores;	       /* it covers every thread of its cores */
	const struct pms_cpuset *cpus; /* those of -C, or NULL for all */
};

/* Start from all zero but the host. */
void pms_catalog_free(struct pms_catalog *catalog);

/* Copies @definition, but not its text. NULL if memory runs out. */
struct pms_definition *pms_catalog_add(struct pms_catalog *catalog,
				       const struct pms_definition *definition);

/* Take back the user's definitions that came after @last, which is NULL for all. */
void pms_catalog_withdraw(struct pms_catalog *catalog, struct pms_definition *last);

/* Make sure that the definitions of one origin are there. */
int pms_catalog_load(struct pms_catalog *catalog, enum pms_origin origin, pmustat_error *error);

/*
 * The latest loaded definition of @name, by preference one that applies to @core; or NULL. Unless
 * @exact, letter case is ignored.
 */
struct pms_definition *pms_catalog_find(const struct pms_catalog *catalog, enum pms_origin origin,
					const char *name, bool exact, const struct pms_pmu *core);

/* Whether any definition of @origin is in a group of that name, in any letter case. */
bool pms_catalog_has_group(const struct pms_catalog *catalog, enum pms_origin origin,
			   const char *name);

/* The latest of that name, in any letter case and even if withdrawn; or NULL. */
struct pms_definition *pms_catalog_latest(const struct pms_catalog *catalog, enum pms_origin origin,
					  const char *name);

/* Whether users can ask for it: it is neither hidden nor replaced by one of the same origin. */
bool pms_catalog_offers(const struct pms_catalog *catalog, const struct pms_definition *definition);

/* Step through a list of groups: returns the length of the next name at *@groups, or 0. */
size_t pms_next_group(const char **groups);

struct pms_unit {
	double scale; /* 0 if it cannot be read */
	const char *name;
	bool percent;
};

/* ScaleUnit is a factor and then a unit, as in "100%" or "1e-6MB/s"; either may be left out. */
struct pms_unit pms_unit_of(const struct pms_definition *definition);

/* Put "FILE: metric 'NAME', character N of its formula: " before the message. Returns its code. */
int pms_locate_error(const struct pms_definition *definition, const char *formula, size_t offset,
		     int code, pmustat_error *error);

/* -EINVAL, with the file and the cause, if the ScaleUnit cannot be read. */
int pms_check_unit(const struct pms_definition *definition, pmustat_error *error);

int pms_load_built_in(struct pms_catalog *catalog);
int pms_load_metric_file(struct pms_catalog *catalog, const char *path, pmustat_error *error);

#endif
