// SPDX-License-Identifier: MIT
/* A source may put a program in front of a held command. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "../core/check.h"
#include "sources/command.h"

static void a_later_wrapper_goes_in_front(UNUSED_STATE)
{
	char sh[] = "sh", option[] = "-c", script[] = "exit $((A * 10 + B + ${#0}))",
	     name[] = "a b";
	char *argv[] = { sh, option, script, name, NULL }, huge[PIPE_BUF] = "";
	struct pmustat_command_options options = { .size = sizeof(options), .argv = argv };
	struct pmustat_outcome outcome;
	pmustat_command *command = NULL;

	memset(huge, 'x', sizeof(huge) - 1);
	assert_int_equal(pmustat_command_new(&options, &command, NULL), 0);
	assert_int_equal(pms_command_wrap(command, (const char *[]){ "/usr/bin/env", "A=4", NULL }),
			 0);
	assert_int_equal(pms_command_wrap(command, (const char *[]){ huge, NULL }), -E2BIG);
	assert_int_equal(
		pms_command_wrap(command, (const char *[]){ "/usr/bin/env", "A=9", "B=2", NULL }),
		0);
	assert_int_equal(pmustat_command_run(command, NULL), 0);
	assert_int_equal(pmustat_command_wait(command, true, &outcome, NULL), 0);
	assert_int_equal(outcome.status, 45);
	pmustat_command_free(command);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_later_wrapper_goes_in_front),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
