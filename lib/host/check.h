/* SPDX-License-Identifier: MIT */
/* Reporting the findings of pmustat_host_checks(). */
#ifndef LIB_HOST_CHECK_H
#define LIB_HOST_CHECK_H

#include "host/host.h"

struct pms_checker {
	pmustat_host *host;
	pmustat_check_visitor *visit;
	void *context;
	int result; /* the first that was not 0; later findings are dropped */
};

/* @remedy may be NULL. The format gives the detail. */
PMS_PRINTF(5, 6)
void pms_check(struct pms_checker *checker, const char *name, bool ok, const char *remedy,
	       const char *format, ...);

#endif
