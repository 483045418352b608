// SPDX-License-Identifier: MIT
/* Executing the verbs that are programs of their own. The static file has them within it instead.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capabilities.h"
#include "common/fail.h"
#include "verbs.h"

/* compare runs the user's commands, which must not gain capabilities. */
static void exec_in(const char *folder, char **argv, char path[PATH_MAX + 32])
{
	snprintf(path, PATH_MAX + 32, "%s/pmustat-%s", folder, argv[0]);
	if (strcmp(argv[0], "compare") != 0)
		exec_with_capabilities(folder, strrchr(path, '/') + 1, argv);
	execv(path, argv);
}

/* Beside this program in a build or a copy, or else where they were installed. */
int verb_program(int argc, char **argv)
{
	char self[PATH_MAX] = "", path[PATH_MAX + 32];
	char *slash =
		readlink("/proc/self/exe", self, sizeof(self) - 1) > 0 ? strrchr(self, '/') : NULL;

	(void)argc;
	if (slash) {
		*slash = '\0';
		exec_in(self, argv, path);
	}
	exec_in(VERB_DIR, argv, path);
	return fail("cannot run %s: %s; put pmustat-%s beside pmustat, or build with it enabled",
		    path, strerror(errno), argv[0]);
}
