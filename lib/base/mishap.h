/* SPDX-License-Identifier: MIT */
/* Telling what is absent from what could not be read. */
#ifndef LIB_BASE_MISHAP_H
#define LIB_BASE_MISHAP_H

#include <pmustat/pmustat.h>

/*
 * Most of what describes a machine is optional, so most readers take a failure to mean "not
 * here". That is wrong when memory or descriptors ran out, or a read broke off: a PMU would be
 * left out, or a CPU put on socket 0. The helpers for files and memory report such a mishap here,
 * and the call that is heeding on this thread fails, whatever the reader made of it.
 *
 * Returns @code, a -errno, and ignores codes that are an answer, such as -ENOENT and -EACCES.
 * @path is NULL for an allocation.
 */
int pms_mishap(int code, const char *path);

/* Returns the record that was in use before. */
pmustat_error *pms_mishap_heed(pmustat_error *record);
int pms_mishap_judge(const pmustat_error *record, int ret, pmustat_error *error);

/*
 * Yields the result of @call, unless @record holds a mishap before or after it. The record is
 * never cleared: it belongs with whatever may have kept a wrong conclusion.
 */
#define pms_heeding(record, error, call)                          \
	__extension__({                                           \
		pmustat_error *record_ = (record);                \
		pmustat_error *outer_ = pms_mishap_heed(record_); \
		int ret_ = record_->code ? 0 : (call);            \
                                                                  \
		pms_mishap_heed(outer_);                          \
		pms_mishap_judge(record_, ret_, error);           \
	})

#endif
