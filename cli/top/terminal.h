/* SPDX-License-Identifier: MIT */
/* Taking over the terminal, and what it can show. */
#ifndef CLI_TOP_TERMINAL_H
#define CLI_TOP_TERMINAL_H

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <stdbool.h>

#include "top/columns.h"

#define SPARK_LEVELS 8

struct look {
	bool unicode;
	attr_t title, heading, sorted, selected, faint, estimate, warning, spark, key;
	attr_t severity[SEVERITY_CRITICAL + 1];
	/* The first four are two columns wide. */
	const char *branch, *last_branch, *trunk, *gap;
	const char *open, *closed, *leaf, *falling, *rising;
	const char *level[SPARK_LEVELS];
	wchar_t ellipsis;
};

/* Set by terminal_open(). */
extern struct look look;

/* These two return 0, or fail with a message. The first changes nothing. */
int terminal_check(void);
int terminal_open(bool ascii);

/* Put the terminal back as it was. Fatal signals do the same. */
void terminal_close(void);

#endif
