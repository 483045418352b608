// SPDX-License-Identifier: MIT
/* Users' text in JSON, in CSV and on a terminal. */
#include "common/escape.h"

#include <locale.h>
#include <stdio.h>

size_t utf8_length(const char *text)
{
	const unsigned char *byte = (const unsigned char *)text;
	size_t length = byte[0] >= 0xf0 ? 4 : byte[0] >= 0xe0 ? 3 : 2;

	if (byte[0] < 0x80)
		return 1;
	if (byte[0] < 0xc2 || byte[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++)
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
	/* Overlong forms, surrogates, and what lies past U+10FFFF (RFC 3629, section 4). */
	if ((byte[0] == 0xe0 && byte[1] < 0xa0) || (byte[0] == 0xed && byte[1] > 0x9f) ||
	    (byte[0] == 0xf0 && byte[1] < 0x90) || (byte[0] == 0xf4 && byte[1] > 0x8f))
		return 0;
	return length;
}

int utf8_width(const char *text, size_t length, wchar_t *wide)
{
	static locale_t utf8;
	locale_t before;
	int width;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0) ?: LC_GLOBAL_LOCALE;
	before = uselocale(utf8);
	width = mbrtowc(wide, text, length, &(mbstate_t){ 0 }) == length ? wcwidth(*wide) : -1;
	uselocale(before);
	return width;
}

static bool has_byte_below(uint64_t word, unsigned char limit)
{
	const uint64_t ones = UINT64_MAX / 255;

	return (word - ones * limit) & ~word & ones << 7;
}

static bool has_byte(uint64_t word, unsigned char byte)
{
	return has_byte_below(word ^ UINT64_MAX / 255 * byte, 1);
}

static bool is_ordinary(unsigned char byte)
{
	return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

/* The leading run of printable ASCII with no quote or backslash: most names are nothing else. */
static size_t ordinary_length(const char *text)
{
	size_t size = strlen(text), length = 0;

	for (uint64_t word; length + sizeof(word) <= size; length += sizeof(word)) {
		memcpy(&word, text + length, sizeof(word));
		if ((word & UINT64_MAX / 255 << 7) || has_byte_below(word, ' ') ||
		    has_byte(word, 0x7f) || has_byte(word, '"') || has_byte(word, '\\'))
			break;
	}
	while (is_ordinary(text[length]))
		length++;
	return length;
}

/* C0, DEL and C1: all of them can steer a terminal. */
static bool is_control(const char *text)
{
	const unsigned char *byte = (const unsigned char *)text;

	return byte[0] < ' ' || byte[0] == 0x7f || (byte[0] == 0xc2 && byte[1] < 0xa0);
}

void out_json(struct out *out, const char *text)
{
	if (!text) {
		out_text(out, "null");
		return;
	}
	out_char(out, '"');
	while (*text) {
		size_t length = ordinary_length(text);

		out_bytes(out, text, length);
		text += length;
		if (!*text)
			break;
		length = utf8_length(text);
		if (!length)
			out_printf(out, "\\\\x%02x", (unsigned char)text[length++]);
		else if (is_control(text))
			out_printf(out, "\\u%04x", (unsigned char)text[length - 1]);
		else if (length == 1)
			out_bytes(out, (char[]){ '\\', *text }, 2);
		else
			out_bytes(out, text, length);
		text += length;
	}
	out_char(out, '"');
}

/* Write the next character for a terminal, in at most four bytes and a NUL. @width may be NULL. */
static size_t next_plain(const char **text, char *spelling, int *width)
{
	size_t length = utf8_length(*text);
	int cells = 1;

	if (!length || is_control(*text)) {
		if (width)
			*width += 4;
		return sprintf(spelling, "\\x%02x", (unsigned char)*(*text)++);
	}
	memcpy(spelling, *text, length);
	if (width && length > 1)
		cells = utf8_width(*text, length, &(wchar_t){ 0 });
	if (width)
		*width += cells < 0 ? 1 : cells;
	*text += length;
	return length;
}

bool is_plain_csv(const char *text, const char *separator)
{
	return !text[ordinary_length(text)] && !strstr(text, separator);
}

void out_csv(struct out *out, const char *text, const char *separator)
{
	bool quoted;

	if (is_plain_csv(text, separator)) {
		out_text(out, text);
		return;
	}
	quoted = strstr(text, separator) || strchr(text, '"');
	if (quoted)
		out_char(out, '"');
	while (*text) {
		char spelling[5];

		if (*text == '"')
			out_char(out, '"');
		out_bytes(out, spelling, next_plain(&text, spelling, NULL));
	}
	if (quoted)
		out_char(out, '"');
}

int out_plain(struct out *out, const char *text)
{
	int width = (int)ordinary_length(text);
	char spelling[5];

	out_bytes(out, text, width);
	for (text += width; *text;)
		out_bytes(out, spelling, next_plain(&text, spelling, &width));
	return width;
}

int plain_width(const char *text)
{
	int width = (int)ordinary_length(text);
	char spelling[5];

	for (text += width; *text;)
		next_plain(&text, spelling, &width);
	return width;
}

void copy_plain(char *to, size_t size, const char *text)
{
	size_t used = 0;

	while (*text) {
		char spelling[5];
		size_t length = next_plain(&text, spelling, NULL);

		if (used + length >= size)
			break;
		memcpy(to + used, spelling, length);
		used += length;
	}
	to[used] = '\0';
}
