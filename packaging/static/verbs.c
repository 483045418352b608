// SPDX-License-Identifier: MIT
/* In place of cli/programs.c. build.py renames each program's main() to one of these. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "attachments.h"
#include "capabilities.h"
#include "verbs.h"

#define USUAL_FOLDERS ":/etc/terminfo:/lib/terminfo:/usr/share/terminfo:"

int main_compare(int argc, char **argv), main_serve(int argc, char **argv),
	main_top(int argc, char **argv);

/*
 * For a machine that does not describe this terminal. ncurses takes one whole description in its
 * search path, as `infocmp -Q` writes it.
 */
static void describe_terminal(void)
{
	const char *own = getenv("TERMINFO_DIRS") ?: "";
	char name[128], *path;
	size_t size;

	snprintf(name, sizeof(name), "terminals/%s", getenv("TERM") ?: "");
	size = attachment_size(name);
	path = size ? calloc(1, strlen(own) + sizeof(USUAL_FOLDERS) + size) : NULL;
	if (path && !attachment_read(name, stpcpy(stpcpy(path, own), USUAL_FOLDERS)))
		setenv("TERMINFO_DIRS", path, 1);
	free(path);
}

int verb_program(int argc, char **argv)
{
	if (!strcmp(argv[0], "compare"))
		return main_compare(argc, argv);
	if (getauxval(AT_SECURE))
		environ = harmless_environment();
	if (!strcmp(argv[0], "serve"))
		return main_serve(argc, argv);
	describe_terminal();
	return main_top(argc, argv);
}
