// SPDX-License-Identifier: MIT
/* The shell commands of --pre and --post. */
#include "common/fail.h"
#include "stat/run.h"

int run_hook(struct session *session, const char *option, const char *script)
{
	char *const argv[] = { (char *)"/bin/sh", (char *)"-c", (char *)script, NULL };
	struct runner *runner = &session->runner;
	struct run run = { .runner = runner };
	int status = 0;

	/* It may start a server for the command, and is over when its shell is. */
	runner->wait_children = false;
	runner->side_by_side = true;
	if (run_fork(&run, argv, NULL) < 0 || run_exec(&run) < 0 ||
	    run_wait(&run, NEVER, NULL) == RUN_FAILED)
		status = fail_with(&run.error, NULL);
	else if (run.outcome.status && !runner->signal)
		status = fail("the command of %s failed with status %d: %s", option,
			      run.outcome.status, script);
	run_close(&run);
	runner->wait_children = session->options->wait_children;
	runner->side_by_side = false;
	return status;
}
