/* SPDX-License-Identifier: MIT */
/*
 * Text in aligned columns. To fit the columns to their text, make the same calls twice: first on a
 * layout with no output, which only widens the columns, and then on one that writes.
 */
#ifndef CLI_COMMON_LAYOUT_H
#define CLI_COMMON_LAYOUT_H

#include "common/out.h"

struct layout_column {
	int gap;   /* spaces before it */
	int width; /* in terminal cells; wider text pushes the rest of its line to the right */
	bool right;
};

/* Set out, or leave it NULL to measure, and zero the rest. No line ends in padding. */
struct layout {
	struct out *out;
	struct layout_column *column; /* of the last cell */
	int room;		      /* left in that cell */
	int pending;		      /* spaces to write if any text follows */
};

/* Add a cell. @text may be a user's: it is written as by out_plain(). */
void layout_cell(struct layout *layout, struct layout_column *column, const char *text);

/* The same for @length bytes of printable ASCII, such as a number; this is quicker. */
void layout_ascii(struct layout *layout, struct layout_column *column, const char *text,
		  size_t length);

/* Add to the last layout_cell(), which should be left-aligned. */
void layout_append(struct layout *layout, const char *text);

/* Pad the last cell, for the caller to write the rest of the line to the result. */
struct out *layout_rest(struct layout *layout);

void layout_end_line(struct layout *layout);

#endif
