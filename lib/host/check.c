// SPDX-License-Identifier: MIT
/* Passing on one finding. */
#include "host/check.h"

#include <stdarg.h>
#include <stdio.h>

void pms_check(struct pms_checker *checker, const char *name, bool ok, const char *remedy,
	       const char *format, ...)
{
	char detail[1024];
	struct pmustat_check check = { name, ok, detail, remedy && *remedy ? remedy : NULL };
	va_list arguments;

	if (checker->result)
		return;
	va_start(arguments, format);
	vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	checker->result = checker->visit(checker->context, &check);
}

void pms_check_error(struct pms_checker *checker, const char *name, const pmustat_error *error)
{
	if (pms_transient(error->code) && !checker->result) {
		checker->result = error->code;
		if (checker->error)
			*checker->error = *error;
	}
	pms_check(checker, name, false, error->remedy, "%s", error->message);
}

bool pms_check_failed(struct pms_checker *checker, int code, const char *what)
{
	if (pms_transient(code) && !checker->result)
		checker->result = pms_fail_system(checker->error, code, "cannot read %s", what);
	return pms_transient(code);
}
