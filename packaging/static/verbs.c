// SPDX-License-Identifier: MIT
/* In place of cli/programs.c. build.py renames each program's main() to one of these. */
#include <stdlib.h>
#include <string.h>

#include "attachments.h"
#include "verbs.h"

int main_compare(int argc, char **argv), main_serve(int argc, char **argv),
	main_top(int argc, char **argv);

/*
 * For a machine that describes no terminals. The file holds a search path for ncurses: the usual
 * folders, and then whole descriptions, as `infocmp -Q` writes them.
 */
static void add_terminals(void)
{
	const char *own = getenv("TERMINFO_DIRS") ?: "";
	size_t size = attachment_size("terminals");
	char *path = size ? calloc(1, strlen(own) + size + 2) : NULL;

	if (path && !attachment_read("terminals", stpcpy(stpcpy(path, own), *own ? ":" : "")))
		setenv("TERMINFO_DIRS", path, 1);
	free(path);
}

int verb_program(int argc, char **argv)
{
	if (!strcmp(argv[0], "compare"))
		return main_compare(argc, argv);
	if (!strcmp(argv[0], "serve"))
		return main_serve(argc, argv);
	add_terminals();
	return main_top(argc, argv);
}
