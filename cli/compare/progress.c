// SPDX-License-Identifier: MIT
/* Drawing the progress bar, seldom. */
#include "compare/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/out.h"

#define REDRAW_S 0.1

static bool on_screen;

static bool has_terminal(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

static void draw(const char *text)
{
	struct out out;

	out_init(&out, STDERR_FILENO);
	out_printf(&out, "\r%s\033[K", text);
	out_flush(&out);
	on_screen = *text;
}

void progress_show(const char *stage, size_t done, size_t total, bool is_estimate, double elapsed_s)
{
	static double drawn_s;
	char left[32] = "", line[128];

	if (done && elapsed_s - drawn_s < REDRAW_S)
		return;
	drawn_s = elapsed_s;
	if (!has_terminal())
		return;
	if (done)
		snprintf(left, sizeof(left), ", %.0f s left",
			 ceil(elapsed_s / (double)done * (double)(total - done)));
	snprintf(line, sizeof(line), "[%-20.*s] %s %zu of %s%zu%s", (int)(20 * done / total),
		 "####################", stage, done + 1, is_estimate ? "about " : "", total, left);
	draw(line);
}

void progress_clear(void)
{
	if (on_screen)
		draw("");
}
