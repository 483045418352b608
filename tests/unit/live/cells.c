// SPDX-License-Identifier: MIT
/* How top spells a cell. */
#include "../core/check.h"

#include <string.h>

#include "common/marks.h"
#include "top/columns.h"

static void statuses_show_without_colour(UNUSED_STATE)
{
	static const struct {
		enum column_style style;
		float value;
		enum pmustat_status status;
		const char *text;
	} cases[] = {
		{ STYLE_PERCENT, 99.96F, PMUSTAT_EXACT, "100.0" },
		{ STYLE_PERCENT, 25600, PMUSTAT_SCALED, "~25600" },
		{ STYLE_RATIO, 1.934F, PMUSTAT_SCALED, "~1.93" },
		{ STYLE_RATIO, 0.004F, PMUSTAT_EXACT, "0.004" },
		{ STYLE_COUNT, 0, PMUSTAT_EXACT, "0" },
		{ STYLE_COUNT, 0.2F, PMUSTAT_EXACT, "0.2" },
		{ STYLE_COUNT, 999.6F, PMUSTAT_EXACT, "1.00k" },
		{ STYLE_COUNT, 12345678, PMUSTAT_PARTIAL, ">12.3M" },
		{ STYLE_BYTES, 1572864, PMUSTAT_EXACT, "1.50M" },
		{ STYLE_COUNT, 5, PMUSTAT_IN_ANCESTOR, "^" },
		{ STYLE_COUNT, 0, PMUSTAT_NOT_COUNTED, "-" },
		{ STYLE_COUNT, 0, PMUSTAT_DENIED, "denied" },
		{ STYLE_COUNT, 0, PMUSTAT_UNSUPPORTED, "n/a" },
	};
	char text[CELL_TEXT_SIZE];

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		cell_format(text, &(struct column){ .style = cases[i].style },
			    &(struct cell){ cases[i].value, cases[i].status, true });
		assert_string_equal(text, cases[i].text);
	}
}

static void every_number_fits_a_column(UNUSED_STATE)
{
	char text[CELL_TEXT_SIZE];

	for (enum column_style style = STYLE_PERCENT; style <= STYLE_RATIO; style++) {
		double value = 1e-6;

		for (int step = 0; step < 1000; step++, value *= -1.1) {
			cell_format(text, &(struct column){ .style = style },
				    &(struct cell){ (float)value, PMUSTAT_SCALED, true });
			assert_in_range(strlen(text), 2, 7);
		}
	}
}

static void every_status_has_a_mark_that_tells_the_truth(UNUSED_STATE)
{
	char text[CELL_TEXT_SIZE];

	for (enum pmustat_status status = 0; status <= PMUSTAT_STATUS_COUNT; status++) {
		const struct pmustat_status_info *about = pmustat_status_about(status);

		cell_format(text, &(struct column){ .style = STYLE_COUNT },
			    &(struct cell){ 5, marked_as(status), true });
		assert_in_range(strlen(text), 1, 7);
		assert_int_equal(!!strchr(text, '5'), about->has_number);
		assert_int_equal(*text == '>', about->has_number && !about->complete);
		assert_null(strchr(text, '('));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(statuses_show_without_colour),
		cmocka_unit_test(every_number_fits_a_column),
		cmocka_unit_test(every_status_has_a_mark_that_tells_the_truth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
