// SPDX-License-Identifier: MIT
/* Formatted output with no C library. */
#include "board.h"

#include <stdarg.h>

static void print_number(uint64_t value, unsigned int base)
{
	if (value >= base)
		print_number(value / base, base);
	board_put("0123456789abcdef"[value % base]);
}

void board_print(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	for (; *format; format++) {
		if (*format != '%') {
			board_put(*format);
		} else if (*++format == 's') {
			for (const char *c = va_arg(arguments, const char *); *c; c++)
				board_put(*c);
		} else {
			print_number(va_arg(arguments, uint64_t), *format == 'x' ? 16 : 10);
		}
	}
	va_end(arguments);
}
