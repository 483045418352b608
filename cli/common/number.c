// SPDX-License-Identifier: MIT
/* Numbers as text. */
#include "common/number.h"

#include <stdio.h>

/* Write the last @count digits of *@value before @end, two at a time, and leave the rest in it. */
static inline void put_digits(char *end, uint64_t *value, size_t count)
{
	static const char pairs[] =
		"00010203040506070809101112131415161718192021222324252627282930313233"
		"34353637383940414243444546474849505152535455565758596061626364656667"
		"6869707172737475767778798081828384858687888990919293949596979899";

	for (; count >= 2; count -= 2, *value /= 100)
		memcpy(end -= 2, &pairs[*value % 100 * 2], 2);
	if (count) {
		*--end = (char)('0' + *value % 10);
		*value /= 10;
	}
}

/* Branches, which a column of like numbers makes predictable, beat computing a logarithm. */
static size_t count_digits(uint64_t value)
{
	size_t count = 1;

	for (uint64_t limit = 10; count < 20 && value >= limit; limit *= 10)
		count++;
	return count;
}

size_t format_decimal(char *text, uint64_t value, unsigned int decimals)
{
	size_t digits = count_digits(value), whole = digits > decimals ? digits - decimals : 1;
	size_t length = whole + !!decimals + decimals;

	text[whole] = '.';
	text[length] = '\0';
	put_digits(text + length, &value, decimals);
	put_digits(text + whole, &value, whole);
	return length;
}

size_t format_u64(char *text, uint64_t value)
{
	return format_decimal(text, value, 0);
}

size_t format_fixed(char *text, double value, unsigned int decimals)
{
	static const double powers[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };
	double scaled = __builtin_fabs(value) * powers[decimals] + 0.5;
	bool negative = value < 0 && scaled >= 1;

	/* Beyond 2^53 the product has lost digits. The command never leaves the C locale. */
	if (!(scaled < 0x1p53))
		return snprintf(text, NUMBER_SIZE, "%.*f", (int)decimals, value);
	text[0] = '-';
	return negative + format_decimal(text + negative, (uint64_t)scaled, decimals);
}

size_t format_significant(char *text, double value)
{
	double size = __builtin_fabs(value);

	if (size > 0 && size < 1e-4)
		return snprintf(text, NUMBER_SIZE, "%.6e", value);
	return format_fixed(text, value, size > 0 && size < 0.1 ? 9 : 6);
}

size_t group_thousands(char *text)
{
	size_t sign = *text == '-', digits = strspn(text + sign, "0123456789");
	size_t length = strlen(text);

	while (digits > 3) {
		char *at = text + sign + (digits -= 3);

		memmove(at + 1, at, text + ++length - at);
		*at = ',';
	}
	return length;
}

void out_decimal(struct out *out, uint64_t value, unsigned int decimals)
{
	size_t length = format_decimal(out_room(out, NUMBER_SIZE), value, decimals);

	out->used += length;
}

void out_u64(struct out *out, uint64_t value)
{
	out_decimal(out, value, 0);
}

void out_fixed(struct out *out, double value, unsigned int decimals)
{
	size_t length = format_fixed(out_room(out, NUMBER_SIZE), value, decimals);

	out->used += length;
}
