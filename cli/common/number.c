// SPDX-License-Identifier: MIT
/* Numbers as text. */
#include "common/number.h"

#include <stdio.h>

size_t format_decimal(char *text, uint64_t value, unsigned int decimals)
{
	char digits[32], *end = digits + sizeof(digits), *at = end;

	for (unsigned int i = 0; i < decimals; i++, value /= 10)
		*--at = (char)('0' + value % 10);
	if (decimals)
		*--at = '.';
	do
		*--at = (char)('0' + value % 10);
	while (value /= 10);
	memcpy(text, at, end - at);
	text[end - at] = '\0';
	return end - at;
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
	if (sizeof(out->buffer) - out->used < NUMBER_SIZE)
		out_flush(out);
	out->used += format_decimal(out->buffer + out->used, value, decimals);
}

void out_u64(struct out *out, uint64_t value)
{
	out_decimal(out, value, 0);
}

void out_fixed(struct out *out, double value, unsigned int decimals)
{
	char text[NUMBER_SIZE];

	out_bytes(out, text, format_fixed(text, value, decimals));
}
