// SPDX-License-Identifier: MIT
/* The command's own formatters, against printf and the C library's UTF-8 decoder. */
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "../core/check.h"
#include "common/escape.h"
#include "common/number.h"

static void check_decimal(uint64_t value)
{
	char ours[NUMBER_SIZE], printed[NUMBER_SIZE];
	uint64_t power = 1;

	for (int decimals = 0; decimals <= 9; decimals++, power *= 10) {
		int length = decimals ? sprintf(printed, "%" PRIu64 ".%0*" PRIu64, value / power,
						decimals, value % power)
				      : sprintf(printed, "%" PRIu64, value);

		assert_int_equal(format_decimal(ours, value, decimals), length);
		assert_string_equal(ours, printed);
	}
}

static void decimals_are_printfs_at_every_boundary(UNUSED_STATE)
{
	for (uint64_t step = -1; step != 2; step++) {
		uint64_t power = 1;

		check_decimal(step);
		for (int i = 0; i < 64; i++)
			check_decimal((UINT64_C(1) << i) + step);
		for (int i = 0; i < 19; i++)
			check_decimal((power *= 10) + step);
	}
}

static void fractions_and_thousands(UNUSED_STATE)
{
	const double values[] = { 0, 0.004, 0.996, -12.3456, 999999.999, 1e15, -1e300 };
	char ours[NUMBER_SIZE], printed[NUMBER_SIZE];

	for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++) {
		sprintf(printed, "%.2f", values[i]);
		format_fixed(ours, values[i], 2);
		assert_string_equal(ours, printed);
	}
	format_fixed(ours, -1234567.891, 2);
	assert_int_equal(group_thousands(ours), 13);
	assert_string_equal(ours, "-1,234,567.89");
}

/* Names are scanned a word at a time, so each byte is tried at each position. */
static void no_special_byte_slips_through(UNUSED_STATE)
{
	static struct out out;

	for (int byte = 1; byte < 256; byte++) {
		bool plain = byte >= ' ' && byte < 0x7f;

		for (size_t at = 0; at < 20; at++) {
			char name[] = "abcdefghijklmnopqrst";

			name[at] = (char)byte;
			assert_int_equal(plain_width(name), plain ? 20 : 23);
			out_init(&out, -1);
			out_json(&out, name);
			assert_int_equal(out.used == 22, plain && byte != '"' && byte != '\\');
		}
	}
}

static void utf8_is_what_the_c_library_decodes(UNUSED_STATE)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (int first = 1; first < 256; first++) {
		for (int second = 1; second < 256; second++) {
			char text[] = { (char)first, (char)second, (char)0x80, (char)0xbf, 0 };
			mbstate_t shift = { 0 };
			wchar_t wide = 0;
			size_t length = mbrtowc(&wide, text, 4, &shift);

			assert_int_equal(utf8_length(text),
					 length <= 4 && wide <= 0x10ffff ? length : 0);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decimals_are_printfs_at_every_boundary),
		cmocka_unit_test(fractions_and_thousands),
		cmocka_unit_test(no_special_byte_slips_through),
		cmocka_unit_test(utf8_is_what_the_c_library_decodes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
