// SPDX-License-Identifier: MIT
/* The layout of every table that is printed. */
#include "common/layout.h"

#include "common/escape.h"

static inline void end_cell(struct layout *layout)
{
	layout->pending += layout->room > 0 ? layout->room : 0;
	layout->room = 0;
}

static inline void write_pending(struct layout *layout)
{
	out_spaces(layout->out, layout->pending);
	layout->pending = 0;
}

/* @width matters only in a right-aligned column. */
static inline void begin_cell(struct layout *layout, struct layout_column *column, int width)
{
	int indent = column->right && column->width > width ? column->width - width : 0;

	end_cell(layout);
	layout->column = column;
	layout->pending += column->gap + indent;
	layout->room = column->width - indent;
}

static void measure(struct layout *layout, int width)
{
	layout->room -= width;
	if (layout->room >= 0)
		return;
	layout->column->width -= layout->room;
	layout->room = 0;
}

void layout_append(struct layout *layout, const char *text)
{
	if (!*text)
		return;
	if (!layout->out) {
		measure(layout, plain_width(text));
		return;
	}
	write_pending(layout);
	layout->room -= out_plain(layout->out, text);
}

void layout_cell(struct layout *layout, struct layout_column *column, const char *text)
{
	begin_cell(layout, column, column->right ? plain_width(text) : 0);
	layout_append(layout, text);
}

void layout_ascii(struct layout *layout, struct layout_column *column, const char *text,
		  size_t length)
{
	if (!layout->out) {
		if (column->width < (int)length)
			column->width = (int)length;
		return;
	}
	begin_cell(layout, column, (int)length);
	if (length) {
		write_pending(layout);
		out_bytes(layout->out, text, length);
		layout->room -= (int)length;
	}
}

struct out *layout_rest(struct layout *layout)
{
	end_cell(layout);
	write_pending(layout);
	return layout->out;
}

void layout_end_line(struct layout *layout)
{
	if (layout->out)
		out_char(layout->out, '\n');
	layout->room = layout->pending = 0;
}
