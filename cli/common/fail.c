// SPDX-License-Identifier: MIT
/* Messages about failures. */
#include "common/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/escape.h"

/* How much of a long input to show on each side of the fault. */
#define CONTEXT 48

int fail(const char *format, ...)
{
	char message[2048];
	va_list arguments;
	struct out out;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	out_init(&out, STDERR_FILENO);
	out_between(&out, "pmustat: ", message, "\n");
	out_flush(&out);
	return EXIT_OWN;
}

static void point_at(struct out *out, const char *input, int offset)
{
	int start = offset > CONTEXT ? offset - CONTEXT : 0;
	char shown[2 * CONTEXT + 1];

	snprintf(shown, sizeof(shown), "%s", input + start);
	out_between(out, "  ", shown, "\n");
	shown[offset - start] = '\0';
	out_spaces(out, 2 + plain_width(shown));
	out_text(out, "^\n");
}

int fail_with(const pmustat_error *error, const char *input)
{
	struct out out;

	out_init(&out, STDERR_FILENO);
	out_between(&out, "pmustat: ", error->message, "\n");
	if (input && error->offset >= 0 && (size_t)error->offset <= strlen(input))
		point_at(&out, input, error->offset);
	if (error->remedy[0])
		out_between(&out, "  ", error->remedy, "\n");
	out_flush(&out);
	return EXIT_OWN;
}

int finish_output(struct out *out, const char *what)
{
	if (!out_flush(out))
		return 0;
	return fail("cannot write to %s: %s", what,
		    out->error == OUT_STALLED ? "nothing is reading it" : strerror(-out->error));
}

int print_text(const char *text)
{
	struct out out;

	out_init(&out, STDOUT_FILENO);
	out_text(&out, text);
	return finish_output(&out, "standard output");
}
