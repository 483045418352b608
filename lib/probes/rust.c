// SPDX-License-Identifier: MIT
/* Rust's legacy names, and the paths of its v0 names (the rustc book, "Symbol Mangling"). */
#include "probes/rust.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define MOST_STEPS 400
#define BASE_62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct reader {
	const char *start, *at;
	char *to, *end;
	int steps, muted;
	bool failed;
};

static void put(struct reader *reader, const char *text, size_t length)
{
	reader->failed |= length >= (size_t)(reader->end - reader->to);
	if (!reader->failed && !reader->muted)
		reader->to = mempcpy(reader->to, text, length);
}

static void put_text(struct reader *reader, const char *text)
{
	put(reader, text, strlen(text));
}

static bool take(struct reader *reader, char letter)
{
	return *reader->at == letter && reader->at++;
}

/* The length that comes before a name. */
static size_t read_length(struct reader *reader)
{
	size_t length = 0;

	if (take(reader, '0'))
		return 0;
	reader->failed |= *reader->at < '1' || *reader->at > '9';
	while (*reader->at >= '0' && *reader->at <= '9' && length < 100000)
		length = length * 10 + (*reader->at++ - '0');
	reader->failed |= strnlen(reader->at, length) < length;
	return reader->failed ? 0 : length;
}

static void read_legacy_part(struct reader *reader, const char *end)
{
	static const char *const escapes[][2] = {
		{ "..", "::" },	  { "$LT$", "<" },  { "$GT$", ">" },  { "$LP$", "(" },
		{ "$RP$", ")" },  { "$RF$", "&" },  { "$BP$", "*" },  { "$C$", "," },
		{ "$u20$", " " }, { "$u5b$", "[" }, { "$u5d$", "]" }, { "$u7b$", "{" },
		{ "$u7d$", "}" }, { "$u2b$", "+" }, { "$u3b$", ";" },
	};

	reader->at += pms_starts_with(reader->at, "_$");
	while (reader->at < end) {
		size_t i = 0;

		while (i < PMS_COUNT(escapes) && !pms_starts_with(reader->at, escapes[i][0]))
			i++;
		if (i == PMS_COUNT(escapes)) {
			put(reader, reader->at++, 1);
			continue;
		}
		put_text(reader, escapes[i][1]);
		reader->at += strlen(escapes[i][0]);
	}
}

static size_t read_number(struct reader *reader)
{
	size_t number = 0, digits = strspn(reader->at, BASE_62);

	for (size_t i = 0; i < digits; i++)
		number = number * 62 + (strchr(BASE_62, *reader->at++) - BASE_62);
	reader->failed |= !take(reader, '_');
	return number + (digits > 0);
}

static void skip_disambiguator(struct reader *reader)
{
	if (take(reader, 's'))
		read_number(reader);
}

static void read_identifier(struct reader *reader, const char *unnamed)
{
	size_t length;

	skip_disambiguator(reader);
	length = read_length(reader);
	take(reader, '_');
	reader->failed |= strnlen(reader->at, length) < length;
	if (reader->failed)
		return;
	put(reader, length ? reader->at : unnamed, length ?: strlen(unnamed));
	reader->at += length;
}

static void read_type(struct reader *reader);

/* NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and the steps are limited */
static void skip_types(struct reader *reader, bool list)
{
	reader->muted++;
	if (!list)
		read_type(reader);
	while (list && !reader->failed && !take(reader, 'E'))
		read_type(reader);
	reader->muted--;
}

static void follow_reference(struct reader *reader)
{
	size_t offset = read_number(reader);
	const char *next = reader->at;

	reader->failed |= offset >= (size_t)(next - reader->start);
	if (reader->failed || reader->muted)
		return;
	reader->at = reader->start + offset;
	read_type(reader);
	reader->at = next;
}

static void read_impl(struct reader *reader, char tag)
{
	if (tag != 'Y') {
		skip_disambiguator(reader);
		skip_types(reader, false);
	}
	put_text(reader, tag == 'M' ? "" : "<");
	read_type(reader);
	if (tag == 'M')
		return;
	put_text(reader, " as ");
	read_type(reader);
	put_text(reader, ">");
}

/* Only references and slices are written out; the rest can be skipped as generic arguments. */
static void read_built_in(struct reader *reader, char tag)
{
	static const char basic[26][6] = { "i8",   "bool",  "char",  "f64", "str", "f32", "",
					   "u8",   "isize", "usize", "",    "i32", "u32", "i128",
					   "u128", "_",	    "",	     "",    "i16", "u16", "()",
					   "...",  "",	    "i64",   "u64", "!" };

	if (tag >= 'a' && tag <= 'z') {
		put_text(reader, basic[tag - 'a']);
	} else if (strchr("RQS", tag)) {
		if (take(reader, 'L'))
			read_number(reader);
		put_text(reader, tag == 'R' ? "&" : tag == 'Q' ? "&mut " : "[");
		read_type(reader);
		put_text(reader, tag == 'S' ? "]" : "");
	} else if (reader->muted && strchr("POT", tag)) {
		skip_types(reader, tag == 'T');
	} else if (reader->muted && tag == 'L') {
		read_number(reader);
	} else if (reader->muted && tag == 'D') {
		skip_types(reader, true);
		skip_types(reader, false);
	} else {
		reader->failed = true;
	}
}

/* A path is a type too. */
static void read_type(struct reader *reader)
{
	char tag = *reader->at;

	reader->failed |= !tag || ++reader->steps > MOST_STEPS;
	if (reader->failed)
		return;
	reader->at++;
	if (tag == 'C') {
		read_identifier(reader, "");
	} else if (tag == 'N' && *reader->at) {
		reader->at++;
		read_type(reader);
		put_text(reader, "::");
		read_identifier(reader, "{{closure}}");
	} else if (tag == 'I') {
		read_type(reader);
		skip_types(reader, true);
	} else if (tag == 'B') {
		follow_reference(reader);
	} else if (strchr("MXY", tag)) {
		read_impl(reader, tag);
	} else {
		read_built_in(reader, tag);
	}
}
/* NOLINTEND(misc-no-recursion) */

bool pms_rust_demangle(const char *linked, char *name, size_t size)
{
	const size_t length = strlen(linked), hash = strlen("17h0123456789abcdefE");
	struct reader reader = { .to = name, .end = name + size };

	if (pms_starts_with(linked, "_R")) {
		reader.start = reader.at = linked + 2;
		read_type(&reader);
	} else if (pms_starts_with(linked, "_ZN") && length > hash + 3 &&
		   pms_starts_with(linked + length - hash, "17h") &&
		   strspn(linked + length - hash + 3, "0123456789abcdef") == 16) {
		for (reader.at = linked + 3;
		     !reader.failed && reader.at < linked + length - hash;) {
			size_t part = read_length(&reader);

			put_text(&reader, reader.to > name ? "::" : "");
			read_legacy_part(&reader, reader.at + part);
		}
	}
	*reader.to = '\0';
	return !reader.failed && reader.to > name;
}
