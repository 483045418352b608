/* SPDX-License-Identifier: MIT */
/* Filling in a struct pmustat_error. Each call accepts NULL for it. */
#ifndef LIB_BASE_ERROR_H
#define LIB_BASE_ERROR_H

#include <errno.h>
#include <pmustat/pmustat.h>

#define PMS_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* The compiler moves what leads to it out of the way of the code that usually runs. */
PMS_PRINTF(4, 5)
void pms_error_set(pmustat_error *error, int code, bool system, const char *format, ...)
	__attribute__((cold));
PMS_PRINTF(2, 3) void pms_remedy(pmustat_error *error, const char *format, ...);

/* These are macros so that the compiler and the analyser can see that the result is the code. */
#define PMS_FAIL_WITH(error, code, system, ...)                   \
	__extension__({                                           \
		int code_ = (code);                               \
		pms_error_set(error, code_, system, __VA_ARGS__); \
		code_;                                            \
	})

/* Set the message, clear the offset and the remedy, and yield @code, a -errno. */
#define pms_fail(error, code, ...) PMS_FAIL_WITH(error, code, false, __VA_ARGS__)
/* The same, with ": " and the system's text for @code after the message. */
#define pms_fail_system(error, code, ...) PMS_FAIL_WITH(error, code, true, __VA_ARGS__)
#define pms_no_memory(error) pms_fail(error, -ENOMEM, "out of memory")

/* -errno, and never 0. */
static inline int pms_errno(void)
{
	int code = -errno;

	return code < 0 ? code : -EIO;
}

/*
 * @code if it says that a resource ran out or a read broke off, and otherwise 0. Most system files
 * are optional, so other failures mean that a file is absent. A transient one says nothing about
 * the file: it is returned to the caller, and never cached.
 */
static inline int pms_transient(int code)
{
	return code == -EMFILE || code == -ENFILE || code == -ENOMEM || code == -EIO ? code : 0;
}

/* Copy a caller's sized options, which may be NULL, older or newer, into @size bytes. */
int pms_options_copy(void *to, size_t size, const void *from, pmustat_error *error);

#endif
