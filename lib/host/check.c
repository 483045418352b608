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
