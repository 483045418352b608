/* SPDX-License-Identifier: MIT */
/* Text on the screen. Whatever the terminal could not show as it is becomes \xNN. */
#ifndef CLI_TOP_TEXT_H
#define CLI_TOP_TEXT_H

#include "top/terminal.h"

/* A stretch of one line, which is written from the left and never overrun. */
struct pen {
	int y, x, end;
};

/* A pen for the whole of line @y; it writes nothing if the line is off the screen. */
struct pen pen_at(int y);

/* Write @text, cutting off its end if it does not fit. */
void put(struct pen *pen, attr_t attributes, const char *text);

/* The same, but cutting out its middle, since names differ at either end. */
void put_name(struct pen *pen, attr_t attributes, const char *text);

/* Write @text at the right of a field of @width, after at least one space. */
void put_right(struct pen *pen, attr_t background, attr_t attributes, const char *text, int width);

/* Write spaces up to column @x. */
void pad_to(struct pen *pen, attr_t attributes, int x);

int text_width(const char *text);

#endif
