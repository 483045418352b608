/* SPDX-License-Identifier: MIT */
/* Which of a scope's places each L3 domain is reported in. */
#ifndef LIB_SOURCES_RESCTRL_PLACES_H
#define LIB_SOURCES_RESCTRL_PLACES_H

#include "sources/resctrl/fs.h"
#include "sources/source.h"

/*
 * Drop the domains that the scope does not count on, and give the place of each that is left.
 * -EOPNOTSUPP if the scope asks for something finer than a domain.
 */
int pms_resctrl_places(struct pms_resctrl *fs, struct pms_scope *scope, size_t *place_of_domain,
		       pmustat_error *error);

/* Give each package to one of its domains, for its energy. Returns why that cannot be, or NULL. */
const char *pms_resctrl_packages(struct pms_resctrl *fs, struct pms_scope *scope);

#endif
