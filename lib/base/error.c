// SPDX-License-Identifier: MIT
/* Errors, and the sized options that every entry point checks. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void pms_error_set(pmustat_error *error, int code, bool system, const char *format, ...)
{
	char message[sizeof(error->message)];
	va_list arguments;

	if (!error)
		return;
	/* The arguments may quote the message that this one replaces. */
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	snprintf(error->message, sizeof(error->message), "%s%s%s", message, system ? ": " : "",
		 system ? strerror(-code) : "");
	error->code = code;
	error->offset = -1;
	error->remedy[0] = '\0';
	if (system && code == -EMFILE)
		pms_remedy(error, "raise the limit on open files (ulimit -n)");
}

void pms_remedy(pmustat_error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	vsnprintf(error->remedy, sizeof(error->remedy), format, arguments);
	va_end(arguments);
}

int pms_options_copy(void *to, size_t size, const void *from, pmustat_error *error)
{
	size_t given;

	memset(to, 0, size);
	if (!from)
		return 0;
	memcpy(&given, from, sizeof(given));
	if (given < sizeof(given))
		return pms_fail(error, -EINVAL,
				"the options' size field must be set to their sizeof");
	for (size_t i = size; i < given; i++)
		if (((const char *)from)[i])
			return pms_fail(error, -E2BIG, "an option needs a newer libpmustat");
	memcpy(to, from, given < size ? given : size);
	return 0;
}
