/* SPDX-License-Identifier: MIT */
/* Writing JSON as a stream, with no allocation. */
#ifndef CLI_COMMON_JSON_H
#define CLI_COMMON_JSON_H

#include "common/escape.h"
#include "common/number.h"

/* Set out, and zero the rest. */
struct json {
	struct out *out;
	bool comma; /* one is due before the next value */
};

/*
 * Start a value, for the caller to write to the result. Here and below, @key is a word that needs
 * no escapes; it is NULL in an array, at the top, and after json_text_key().
 */
static inline struct out *json_value(struct json *json, const char *key)
{
	size_t length = key ? strlen(key) : 0;
	char *start = out_room(json->out, length + 4), *at = start + json->comma;

	*start = ',';
	if (key) {
		*at = '"';
		at = mempcpy(at + 1, key, length);
		*at++ = '"';
		*at++ = ':';
	}
	json->out->used += at - start;
	json->comma = true;
	return json->out;
}

/* A key that may be any text. */
static inline void json_text_key(struct json *json, const char *text)
{
	out_json(json_value(json, NULL), text);
	out_char(json->out, ':');
	json->comma = false;
}

/* Put the next value on a line of its own. */
static inline void json_new_line(struct json *json, int indent)
{
	out_char(json_value(json, NULL), '\n');
	out_spaces(json->out, indent);
	json->comma = false;
}

/* Open and close an object or an array, by its bracket. */
static inline void json_open(struct json *json, const char *key, char bracket)
{
	out_char(json_value(json, key), bracket);
	json->comma = false;
}

static inline void json_close(struct json *json, char bracket)
{
	out_char(json->out, bracket);
	json->comma = true;
}

/* An object that is a whole line of the output. */
static inline struct json json_begin_line(struct out *out)
{
	out_char(out, '{');
	return (struct json){ out, false };
}

static inline void json_end_line(struct json *json)
{
	out_text(json->out, "}\n");
}

/* NULL is null. */
static inline void json_string(struct json *json, const char *key, const char *text)
{
	out_json(json_value(json, key), text);
}

/* NULL leaves the member out. */
static inline void json_optional(struct json *json, const char *key, const char *text)
{
	if (text)
		json_string(json, key, text);
}

static inline void json_bool(struct json *json, const char *key, bool value)
{
	out_text(json_value(json, key), value ? "true" : "false");
}

static inline void json_u64(struct json *json, const char *key, uint64_t value)
{
	out_u64(json_value(json, key), value);
}

static inline void json_u64_or_null(struct json *json, const char *key, bool known, uint64_t value)
{
	if (known)
		out_u64(json_value(json, key), value);
	else
		json_string(json, key, NULL);
}

/* With at least six significant digits. */
static inline void json_real_or_null(struct json *json, const char *key, bool known, double value)
{
	char text[NUMBER_SIZE];

	if (known)
		out_bytes(json_value(json, key), text, format_significant(text, value));
	else
		json_string(json, key, NULL);
}

/* Seventeen digits bring any double back unchanged, and leave a count a plain integer. */
static inline void json_exact_real(struct json *json, const char *key, double value)
{
	out_printf(json_value(json, key), "%.17g", value);
}

#endif
