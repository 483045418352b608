/* SPDX-License-Identifier: MIT */
/* Libraries that are loaded on first use, so that a run pays only for what it needs. */
#ifndef LIB_BASE_LAZY_H
#define LIB_BASE_LAZY_H

#include "base/error.h"

/*
 *	#define ZLIB_CALLS(X) X(gzopen) X(gzclose)
 *	struct zlib { ZLIB_CALLS(PMS_LAZY_FIELD) } zlib;
 *
 *	pms_lazy_load("libz.so.1", "zlib1g", ZLIB_CALLS(PMS_LAZY_NAME), &zlib, error);
 *	zlib.gzopen(...);
 */
#define PMS_LAZY_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define PMS_LAZY_NAME(name) #name "\0"

/* The library stays loaded. Fails with -ELIBACC, naming the Debian @package. */
int pms_lazy_load(const char *soname, const char *package, const char *names, void *calls,
		  pmustat_error *error);

#endif
