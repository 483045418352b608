// SPDX-License-Identifier: MIT
/* The pieces of Prometheus's text format. */
#include "serve/syntax.h"

#include "common/escape.h"
#include "common/number.h"

/* In help text a quote stands for itself, and may not be escaped. */
static void out_escaped(struct out *out, const char *text, bool quoted)
{
	while (*text) {
		const char *end = text;
		char character[5] = "", plain[16];
		size_t length;

		while (*end >= ' ' && *end < 0x7f && *end != '"' && *end != '\\')
			end++;
		out_bytes(out, text, end - text);
		if (!*end)
			return;
		length = utf8_length(end) ?: 1;
		copy_plain(plain, sizeof(plain), memcpy(character, end, length));
		for (const char *at = plain; *at; at++) {
			if (*at == '\\' || (*at == '"' && quoted))
				out_char(out, '\\');
			out_char(out, *at);
		}
		text = end + length;
	}
}

void out_family(struct out *out, const char *name, const char *help)
{
	const char *last = strrchr(name, '_');

	out_text(out, "# HELP ");
	out_text(out, name);
	out_char(out, ' ');
	out_escaped(out, help, false);
	out_text(out, "\n# TYPE ");
	out_text(out, name);
	out_text(out, last && !strcmp(last, "_total") ? " counter\n" : " gauge\n");
}

void out_label(struct out *out, const char *before, const char *value)
{
	if (!value || !*value)
		return;
	out_text(out, before);
	out_char(out, '"');
	out_escaped(out, value, true);
	out_char(out, '"');
}

void out_single(struct out *out, const char *name, const char *help, uint64_t value,
		unsigned int decimals)
{
	out_family(out, name, help);
	out_text(out, name);
	out_char(out, ' ');
	out_decimal(out, value, decimals);
	out_char(out, '\n');
}
