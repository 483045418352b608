// SPDX-License-Identifier: MIT
/* The title and the table. */
#include <string.h>

#include "top/text.h"
#include "top/top.h"

#define NARROWEST_COLUMN 7
#define WIDEST_COLUMN 28
#define NARROWEST_NAME 10
#define ROOMY_NAME 28
#define NARROWEST_WITH_SPARK 56
#define REMOVED " (removed)"
#define SHORTEST_SPARK 8
/* A row's history is drawn to its own peak, but to no less than this share of the screen's. */
#define SPARK_FLOOR 0.05F

struct layout {
	const struct view *view;
	int name_width, spark_width;
	size_t first, end; /* the columns that fit */
	size_t traced;	   /* the column whose history is drawn */
	float least_peak;
	unsigned int statuses;
};

static int clamp(int value, int least, int most)
{
	return value < least ? least : value > most ? most : value;
}

/* With room for a space and the arrow before its title. */
static int column_width(const struct column *column)
{
	return 1 + clamp(text_width(look.falling) + text_width(column->title), NARROWEST_COLUMN,
			 WIDEST_COLUMN);
}

/* Take the sorted column, and as many of its neighbours as fit in @room. Returns what is left. */
static int fit_columns(struct layout *layout, int room)
{
	const struct columns *columns = layout->view->table.columns;

	layout->first = layout->traced;
	layout->end = layout->traced + 1;
	room -= column_width(&columns->column[layout->traced]);
	while (layout->first && room >= column_width(&columns->column[layout->first - 1]))
		room -= column_width(&columns->column[--layout->first]);
	while (layout->end < columns->count && room >= column_width(&columns->column[layout->end]))
		room -= column_width(&columns->column[layout->end++]);
	return room;
}

/* Space goes first to short names, then the sorted column, a short history and other columns. */
static void plan_layout(struct layout *layout, const struct view *view)
{
	int name =
		view->table.by_cpu ? NARROWEST_NAME : clamp(COLS / 2, NARROWEST_NAME, ROOMY_NAME);
	int spark = COLS >= NARROWEST_WITH_SPARK ? SHORTEST_SPARK : 0, spare;

	*layout = (struct layout){ .view = view, .traced = view->sort < 0 ? 0 : view->sort };
	spare = fit_columns(layout, COLS - name - (spark ? 1 + spark : 0));
	if (spark && spare < 0) {
		spare += 1 + spark;
		spark = 0;
	} else if (spark && spare >= 2 * HISTORY) {
		spare -= HISTORY - spark;
		spark = HISTORY;
	}
	layout->spark_width = spark;
	layout->name_width = view->widest_name > name ? view->widest_name : name;
	if (layout->name_width > name + spare)
		layout->name_width = name + spare;
	if (layout->name_width < NARROWEST_NAME / 2) {
		layout->end = layout->first;
		layout->name_width = COLS;
	}
}

/* The width at which the lines on the screen show their whole names and every level. */
static void measure_names(struct view *view, size_t end)
{
	for (size_t line = view->scroll; line < end && !view->table.by_cpu; line++) {
		const struct node *node = view->line[line];
		int width = text_width(view->flat ? node->about->cgroup : node->name) +
			    (int)strlen(REMOVED);

		width += view->flat ? 0 : 2 + 3 * (int)node->about->depth;
		if (width > view->widest_name)
			view->widest_name = width;
	}
}

static void put_right(struct pen *pen, attr_t background, attr_t attributes, const char *text,
		      int width)
{
	struct pen field = { pen->y, pen->x, pen->x + width };

	pad_to(&field, background, field.end - text_width(text));
	pad_to(&field, background, pen->x + 1);
	put_name(&field, attributes, text);
	pad_to(&field, background, field.end);
	pen->x = field.end;
}

static void draw_headings(const struct layout *layout, int y)
{
	const struct view *view = layout->view;
	bool by_name = view->sort == SORT_BY_NAME;
	const char *arrow = view->reversed != by_name ? look.rising : look.falling;
	struct pen pen = pen_at(y), name = { y, 0, layout->name_width };

	put(&name, by_name ? look.sorted : look.heading, view->table.by_cpu ? "CPU" : "CGROUP");
	put(&name, look.sorted, by_name ? " " : "");
	put(&name, look.sorted, by_name ? arrow : "");
	pad_to(&name, look.heading, name.end);
	pen.x = name.end;
	for (size_t i = layout->first; i < layout->end; i++) {
		const struct column *column = &view->table.columns->column[i];
		bool sorted = (int)i == view->sort;
		char title[sizeof(column->title) + 4];

		snprintf(title, sizeof(title), "%s%s", sorted ? arrow : "", column->title);
		put_right(&pen, look.heading, sorted ? look.sorted : look.heading, title,
			  column_width(column));
	}
	put(&pen, look.heading, layout->spark_width ? " HISTORY" : "");
	pad_to(&pen, look.heading, pen.end);
}

/* Lines from the outermost ancestor that fits in @levels down to @node. */
static void draw_branches(struct pen *pen, attr_t attributes, const struct node *node, int levels)
{
	int depth = 0;

	for (const struct node *above = node; above->parent && depth < levels;
	     above = above->parent)
		depth++;
	while (depth--) {
		const struct node *above = node;

		for (int step = 0; step < depth; step++)
			above = above->parent;
		if (depth)
			put(pen, attributes, above->sibling ? look.trunk : look.gap);
		else
			put(pen, attributes, above->sibling ? look.branch : look.last_branch);
	}
}

static void draw_name(const struct layout *layout, int y, attr_t base, const struct node *node)
{
	const struct view *view = layout->view;
	struct pen pen = { y, 0, layout->name_width };
	attr_t lines = base ?: look.faint, attributes = node->about->removed ? lines : base;
	const char *name = view->flat ? node->about->cgroup : node->name;
	const char *remark = node->about->removed && pen.end >= ROOMY_NAME ? REMOVED : "";
	char number[24];

	if (view->table.by_cpu) {
		snprintf(number, sizeof(number), "CPU%d", node->about->cpu);
		name = number;
	} else if (!view->flat && pen.end >= NARROWEST_NAME) {
		draw_branches(&pen, lines, node, (pen.end - NARROWEST_NAME) / 3);
		if (view_is_folded(view, node))
			put(&pen, base | A_BOLD, look.closed);
		else
			put(&pen, lines, node->child ? look.open : look.leaf);
		put(&pen, base, " ");
	}
	pen.end -= (int)strlen(remark);
	put_name(&pen, attributes, name);
	pen.end = layout->name_width;
	put(&pen, attributes, remark);
	pad_to(&pen, base, pen.end);
}

static float peak_of(const struct layout *layout, struct node *node, float peak)
{
	for (int age = 0; age < layout->spark_width; age++) {
		const struct cell *cell = table_cell(&layout->view->table, node, layout->traced,
						     layout->view->own, age);

		if (cell_has_number(cell) && cell->value > peak)
			peak = cell->value;
	}
	return peak;
}

/* Zero is blank, so that busy rows stand out. Never in reverse video, which would invert the bars.
 */
static void draw_spark(const struct layout *layout, struct pen *pen, struct node *node)
{
	float peak = peak_of(layout, node, layout->least_peak);

	pad_to(pen, A_NORMAL, pen->x + 1);
	for (int age = layout->spark_width; age--;) {
		const struct cell *cell = table_cell(&layout->view->table, node, layout->traced,
						     layout->view->own, age);
		float share = cell_has_number(cell) && cell->value > 0 ? cell->value / peak : 0;
		int level = share < 1 ? (int)(share * SPARK_LEVELS) : SPARK_LEVELS - 1;

		put(pen, cell->status == PMUSTAT_EXACT ? look.spark : look.estimate,
		    share > 0 ? look.level[level] : " ");
	}
}

static void draw_line(struct layout *layout, int y, struct node *node)
{
	const struct view *view = layout->view;
	attr_t base = node == view->table.selected ? look.selected : A_NORMAL;
	struct pen pen = pen_at(y);

	draw_name(layout, y, base, node);
	pen.x = layout->name_width;
	for (size_t i = layout->first; i < layout->end; i++) {
		const struct column *column = &view->table.columns->column[i];
		const struct cell *cell = table_cell(&view->table, node, i, view->own, 0);
		attr_t attributes = !cell_has_number(cell)	    ? look.faint
				    : cell->status != PMUSTAT_EXACT ? look.estimate
								    : A_NORMAL;
		char text[CELL_TEXT_SIZE];

		cell_format(text, column, cell);
		put_right(&pen, base, base ?: attributes, text, column_width(column));
		layout->statuses |= (unsigned int)cell->present << cell->status;
	}
	draw_spark(layout, &pen, node);
}

static void draw_title(const struct top *top, const struct layout *layout)
{
	const struct view *view = top->view;
	size_t count = view->table.count,
	       hidden = top->columns.count - (layout->end - layout->first);
	struct pen pen = pen_at(0);
	char text[96];

	put(&pen, look.title, "pmustat top");
	put(&pen, look.warning, top->paused ? "  PAUSED" : "");
	snprintf(text, sizeof(text), "  %zu %s%s  %s  every %g s", count,
		 view->table.by_cpu ? "CPU" : "cgroup", count == 1 ? "" : "s",
		 view->own ? "own share" : "subtree totals", (double)top->interval_ms / 1000);
	put(&pen, A_NORMAL, view->table.snapshot ? text : "  measuring");
	if (top->request.meter_options.cpus) {
		put(&pen, A_NORMAL, "  on CPUs ");
		put(&pen, look.key, top->request.meter_options.cpus);
	}
	if (view->filter[0]) {
		put(&pen, A_NORMAL, "  filter: ");
		put(&pen, look.key, view->filter);
	}
	snprintf(text, sizeof(text), "  %zu more column%s", hidden, hidden == 1 ? "" : "s");
	put(&pen, look.faint, hidden ? text : "");
}

/* As the screen shrinks, the details go first, then the title, the keys and the headings. */
static void draw_table(struct top *top)
{
	struct view *view = top->view;
	int title = LINES >= 6, headings = LINES >= 2;
	int footer = LINES >= 12 ? 3 : LINES >= 8 ? 2 : LINES >= 4 || top->editing;
	int y = title + headings, height = LINES - y - footer;
	struct layout layout;
	size_t end;

	top->page = height > 0 ? height : 0;
	view_reveal(view, top->page);
	end = view->scroll + top->page < view->line_count ? view->scroll + top->page
							  : view->line_count;
	measure_names(view, end);
	plan_layout(&layout, view);
	for (size_t line = view->scroll; line < end; line++)
		layout.least_peak = peak_of(&layout, view->line[line], layout.least_peak);
	layout.least_peak *= SPARK_FLOOR;

	if (title)
		draw_title(top, &layout);
	if (headings)
		draw_headings(&layout, title);
	for (size_t line = view->scroll; line < end; line++)
		draw_line(&layout, y++, view->line[line]);
	if (!view->line_count && view->table.snapshot && height > 0) {
		struct pen pen = pen_at(y);

		put(&pen, look.faint,
		    view->table.count ? "No cgroup matches the filter."
				      : "The cgroup has been removed.");
	}
	if (footer)
		draw_footer(top, LINES - footer, layout.statuses);
}

void draw(struct top *top)
{
	erase();
	if (top->helping)
		draw_help();
	else
		draw_table(top);
	refresh();
}
