// SPDX-License-Identifier: MIT
/* The table of one cgroup's processes. */
#include "top/text.h"
#include "top/top.h"

#define WIDTH 8
/* Of one CPU. The processes and the cgroup are not read at quite the same moment. */
#define LEAST_UNEXPLAINED 5

static void put_cell(struct pen *pen, enum column_style style, const struct cell *cell)
{
	char text[CELL_TEXT_SIZE];

	cell_format(text, &(struct column){ .style = style }, cell);
	put_right(pen, A_NORMAL, cell->value ? A_NORMAL : look.faint, text, WIDTH);
}

static void draw_headings(struct pen pen)
{
	static const char *const titles[] = { "PID", "CPU%", "FAULT/s", "THREADS", "RSS" };

	for (size_t i = 0; i < sizeof(titles) / sizeof(*titles); i++)
		put_right(&pen, look.heading, i == 1 ? look.sorted : look.heading, titles[i],
			  WIDTH);
	put(&pen, look.heading, " S COMMAND");
	pad_to(&pen, look.heading, pen.end);
}

static void draw_process(struct pen pen, const struct process *process)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", process->pid);
	put_right(&pen, A_NORMAL, A_NORMAL, text, WIDTH);
	put_cell(&pen, STYLE_PERCENT, &process->cpu);
	put_cell(&pen, STYLE_COUNT, &process->fault_rate);
	put_cell(&pen, STYLE_COUNT, &process->threads);
	put_cell(&pen, STYLE_BYTES, &process->resident);
	snprintf(text, sizeof(text), " %c ", process->state);
	put(&pen, A_NORMAL, text);
	put(&pen, A_NORMAL, process->command);
}

/* Say what the list leaves out. The first rates cover less time than the cgroup's, so must wait. */
static bool draw_omission(const struct top *top, struct pen pen)
{
	const struct processes *list = &top->processes;
	const struct table *table = &top->cgroups.table;
	int column = columns_find(table->columns, "cpu-clock");
	float rest = column < 0 || list->reads <= 2
			     ? 0
			     : table_cell(table, table->selected, column, true, 0)->value;
	char text[128] = "";

	for (size_t i = 0; i < list->count; i++)
		rest -= list->process[i].cpu.value;
	if (list->hidden)
		snprintf(text, sizeof(text),
			 "%zu outside this PID namespace; a pod needs hostPID to show them",
			 list->hidden);
	else if (rest >= LEAST_UNEXPLAINED)
		snprintf(text, sizeof(text), "%*s%*.1f  in processes that have come or gone", WIDTH,
			 "", WIDTH, rest);
	else if (!list->count)
		snprintf(text, sizeof(text), "No process is in this cgroup.");
	put(&pen, look.faint, text);
	return *text;
}

void draw_processes(struct top *top, int y, int end)
{
	struct processes *list = &top->processes;
	size_t last;

	if (y < end)
		draw_headings(pen_at(y++));
	if (y < end)
		y += draw_omission(top, pen_at(y));
	top->page = y < end ? end - y : 0;
	last = list->count > top->page ? list->count - top->page : 0;
	if (list->scroll > last)
		list->scroll = last;
	for (size_t i = list->scroll; i < list->count && y < end; i++)
		draw_process(pen_at(y++), &list->process[i]);
}
