/* SPDX-License-Identifier: MIT */
/* Users' text, kept as text in each format. */
#ifndef CLI_COMMON_ESCAPE_H
#define CLI_COMMON_ESCAPE_H

#include <wchar.h>

#include "common/out.h"

/*
 * Each of these writes a byte that is not part of valid UTF-8 as the four characters \xNN, so the
 * output is always valid.
 */

/* A JSON string with its quotes, or null for NULL. */
void out_json(struct out *out, const char *text);

/*
 * A CSV field, quoted only if it holds @separator, a quote or a line break. Control characters
 * other than tab and newline become \xNN too.
 */
void out_csv(struct out *out, const char *text, const char *separator);

/* Whether out_csv() would write @text as it is. */
bool is_plain_csv(const char *text, const char *separator);

/* For a terminal: control characters become \xNN too. Returns the width in terminal cells. */
int out_plain(struct out *out, const char *text);

/* The same, between two texts of our own. */
static inline void out_between(struct out *out, const char *before, const char *text,
			       const char *after)
{
	out_text(out, before);
	out_plain(out, text);
	out_text(out, after);
}

/* The width that out_plain() would return. */
int plain_width(const char *text);

/* out_plain() into @size bytes, cut short between characters if need be. */
void copy_plain(char *to, size_t size, const char *text);

/* The length of the valid UTF-8 character at @text, or 0. */
size_t utf8_length(const char *text);

/* Decode that character, and return its wcwidth(), whatever the process's locale is. */
int utf8_width(const char *text, size_t length, wchar_t *wide);

#endif
