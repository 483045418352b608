// SPDX-License-Identifier: MIT
/* top -b: each refresh as plain text, with every column and nothing cut but ids. */
#include <stdlib.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/fail.h"
#include "common/layout.h"
#include "top/diagnosis.h"
#include "top/top.h"

/* Returns a bit for each status that it shows. The first of @place is for the names. */
static unsigned int lay_out(struct layout *layout, struct layout_column *place,
			    const struct view *view)
{
	const struct columns *columns = view->table.columns;
	unsigned int statuses = 0;

	layout_cell(layout, place, "CGROUP");
	for (size_t i = 0; i < columns->count; i++)
		layout_cell(layout, &place[1 + i], columns->column[i].title);
	layout_end_line(layout);
	for (size_t line = 0; line < view->line_count; line++) {
		struct node *node = view->line[line];
		char text[LABEL_SIZE];

		layout_cell(layout, place, "");
		for (unsigned int level = 0; !view->flat && level < node->about->depth; level++)
			layout_append(layout, "  ");
		layout_append(layout, label_of(node, view->flat, text));
		layout_append(layout, node->about->removed ? REMOVED : "");
		for (size_t i = 0; i < columns->count; i++) {
			const struct cell *cell = table_cell(&view->table, node, i, view->own, 0);

			cell_format(text, &columns->column[i], cell);
			layout_cell(layout, &place[1 + i], text);
			statuses |= (unsigned int)cell->present << cell->status;
		}
		layout_end_line(layout);
	}
	return statuses;
}

static void print_line(struct out *out, const char *subject, const char *text)
{
	out_plain(out, subject);
	out_between(out, *subject ? ": " : "", text, "\n");
}

static void print_remarks(struct out *out, const struct view *view, unsigned int statuses)
{
	const struct columns *columns = view->table.columns;
	char label[LABEL_SIZE], text[DIAGNOSIS_SIZE];

	for (size_t line = 0; line < view->line_count; line++)
		if (!view->line[line]->has_children &&
		    diagnose(&view->table, view->line[line], text))
			print_line(out, label_of(view->line[line], true, label), text);
	for (enum pmustat_status status = 0; status < PMUSTAT_STATUS_COUNT; status++)
		if (statuses >> status & 1 && status_legend(status))
			print_line(out, "", status_legend(status));
	for (size_t i = 0; i < columns->absence_count; i++)
		print_line(out, columns->absence[i].titles, columns->absence[i].reason);
}

int print_batch(const struct top *top)
{
	static struct out out;
	struct layout_column *place = calloc(1 + top->columns.count, sizeof(*place));
	char text[128];

	if (!place)
		return fail("out of memory");
	for (size_t i = 1; i <= top->columns.count; i++)
		place[i] = (struct layout_column){ .gap = 2, .right = true };
	out_init(&out, STDOUT_FILENO);
	out_between(&out, "pmustat top  ", top->machine.host, "");
	strftime(text, sizeof(text), "%F %T %z", &top->machine.time);
	out_printf(&out, "  %s  %s\n", text, top->machine.load);
	view_describe(top->view, top->interval_ms, text, sizeof(text));
	print_line(&out, "", text);
	lay_out(&(struct layout){ 0 }, place, top->view);
	print_remarks(&out, top->view, lay_out(&(struct layout){ .out = &out }, place, top->view));
	out_char(&out, '\n');
	free(place);
	return finish_output(&out, "standard output");
}
