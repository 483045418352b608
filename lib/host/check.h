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
	pmustat_error *error;
};

/* @remedy may be NULL. The format gives the detail. */
PMS_PRINTF(5, 6)
void pms_check(struct pms_checker *checker, const char *name, bool ok, const char *remedy,
	       const char *format, ...);

/* Report @error as a failed check; or, if it is transient, end the checks with it. */
void pms_check_error(struct pms_checker *checker, const char *name, const pmustat_error *error);

/* If @code is a transient failure to read @what, end the checks with that error and return true. */
bool pms_check_failed(struct pms_checker *checker, int code, const char *what);

#endif
