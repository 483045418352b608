/* SPDX-License-Identifier: MIT */
/* Event names from libpfm4, which is loaded only where it can be of use. */
#ifndef LIB_TABLES_LIBPFM_H
#define LIB_TABLES_LIBPFM_H

#include "host/alias.h"

/* As pms_vendor_alias() and pms_vendor_aliases(). Without the library, nothing is visited. */
int pms_libpfm_alias(pmustat_host *host, const char *name, pms_alias_visitor *visit, void *context,
		     pmustat_error *error);
int pms_libpfm_aliases(pmustat_host *host, pms_alias_visitor *visit, void *context,
		       pmustat_error *error);

/* Visit the entries of the type PMUSTAT_ENTRY_LIBPFM_OWN. */
int pms_libpfm_entries(pmustat_host *host, bool details, pmustat_entry_visitor *visit,
		       void *context, pmustat_error *error);

/* What libpfm4 takes the CPU to be; NULL unless it knows that very model. */
const char *pms_libpfm_model(pmustat_host *host);

#endif
