// SPDX-License-Identifier: MIT
/* The title and the table. */
#include <string.h>

#include "top/label.h"
#include "top/text.h"
#include "top/top.h"

#define NARROWEST_COLUMN 7
#define WIDEST_COLUMN 28
#define NARROWEST_NAME 10
#define ROOMY_NAME 28
#define NARROWEST_WITH_SPARK 56
#define WIDEST_NAME 64
#define SHORTEST_SPARK 8

struct layout {
	const struct view *view;
	bool flat; /* the lines are not drawn as a tree */
	int name_width, spark_width;
	size_t first, end; /* the columns that fit */
	size_t traced;	   /* the column whose history is drawn */
	float peak;	   /* to which every history is drawn */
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
static void plan_layout(struct layout *layout, const struct view *view, bool flat)
{
	int name =
		view->table.by_cpu ? NARROWEST_NAME : clamp(COLS / 2, NARROWEST_NAME, ROOMY_NAME);
	int spark = COLS >= NARROWEST_WITH_SPARK ? SHORTEST_SPARK : 0, spare;

	*layout = (struct layout){ .view = view,
				   .flat = flat,
				   .traced = view->sort < 0 ? 0 : view->sort };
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

/* The width at which @node shows its whole name and every level, as far as that is worth having. */
static void measure_name(struct view *view, const struct node *node, bool flat)
{
	char label[LABEL_SIZE];
	int width;

	if (view->table.by_cpu)
		return;
	width = text_width(label_of(node, flat, label)) +
		(flat ? 0 : 2 + 2 * (int)node->about->depth);
	view->widest_name = clamp(width, view->widest_name, WIDEST_NAME);
}

static void put_scale(const struct layout *layout, struct pen *pen)
{
	enum column_style style = layout->view->table.columns->column[layout->traced].style;
	char peak[CELL_TEXT_SIZE];

	cell_format(peak, &(struct column){ .style = style == STYLE_PERCENT ? STYLE_COUNT : style },
		    &(struct cell){ layout->peak, PMUSTAT_EXACT, true });
	put(pen, look.heading, layout->spark_width == HISTORY ? " HISTORY 0-" : " 0-");
	put(pen, look.heading, peak);
	put(pen, look.heading, style == STYLE_PERCENT ? "%" : "");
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
	if (layout->spark_width)
		put_scale(layout, &pen);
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

static enum severity severity_in(const struct column *column, const struct cell *cell)
{
	return column->wait && cell_has_number(cell) ? severity_of(cell->value) : SEVERITY_NONE;
}

/* A name takes the colour of its worst figure, which may be off the screen. */
static attr_t name_colour(const struct table *table, struct node *node)
{
	enum severity worst = SEVERITY_NONE;

	for (size_t i = 0; i < table->columns->count; i++) {
		enum severity severity = severity_in(&table->columns->column[i],
						     table_cell(table, node, i, false, 0));

		worst = severity > worst ? severity : worst;
	}
	return look.severity[worst];
}

static attr_t cell_colour(const struct column *column, const struct cell *cell)
{
	if (severity_in(column, cell))
		return look.severity[severity_in(column, cell)];
	if (cell_has_number(cell) && cell->status != PMUSTAT_EXACT)
		return look.estimate;
	return cell_has_number(cell) && cell->value ? A_NORMAL : look.faint;
}

static void draw_name(const struct layout *layout, int y, attr_t base, struct node *node)
{
	const struct view *view = layout->view;
	struct pen pen = { y, 0, layout->name_width };
	attr_t lines = base ?: look.faint, attributes = node->about->removed ? lines : base;
	const char *remark = node->about->removed && pen.end >= ROOMY_NAME ? REMOVED : "";
	char name[LABEL_SIZE];

	if (view->table.by_cpu)
		snprintf(name, sizeof(name), "CPU%d", node->about->cpu);
	else
		label_of(node, layout->flat, name);
	if (!attributes && (!node->child || view_is_folded(view, node)))
		attributes = name_colour(&view->table, node);
	if (!layout->flat && pen.end >= NARROWEST_NAME) {
		draw_branches(&pen, lines, node, (pen.end - NARROWEST_NAME) / 2);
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
	const struct column *column = &layout->view->table.columns->column[layout->traced];

	pad_to(pen, A_NORMAL, pen->x + 1);
	for (int age = layout->spark_width; age--;) {
		const struct cell *cell = table_cell(&layout->view->table, node, layout->traced,
						     layout->view->own, age);
		float share =
			cell_has_number(cell) && cell->value > 0 ? cell->value / layout->peak : 0;
		int level = share < 1 ? (int)(share * SPARK_LEVELS) : SPARK_LEVELS - 1;

		put(pen, cell_colour(column, cell) ?: look.spark,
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
		char text[CELL_TEXT_SIZE];

		cell_format(text, column, cell);
		put_right(&pen, base, base ?: cell_colour(column, cell), text,
			  column_width(column));
		layout->statuses |= (unsigned int)cell->present << cell->status;
	}
	draw_spark(layout, &pen, node);
}

static void draw_title(const struct top *top)
{
	const struct machine *machine = &top->machine;
	struct pen pen = pen_at(0);
	char time[32];

	strftime(time, sizeof(time), "  %T  ", &machine->time);
	put(&pen, look.title, "pmustat top  ");
	put(&pen, look.warning, top->paused ? "PAUSED  " : "");
	/* The name gives way to the load. */
	pen.end = clamp(COLS - text_width(time) - text_width(machine->load), pen.x + NARROWEST_NAME,
			COLS);
	pen.end = pen.end < COLS ? pen.end : COLS;
	put_name(&pen, look.key, machine->host);
	pen.end = COLS;
	put(&pen, A_NORMAL, time);
	put(&pen, look.severity[machine->overloaded ? SEVERITY_WARNING : SEVERITY_NONE],
	    machine->load);
}

static void draw_summary(const struct top *top, const struct layout *layout, int y)
{
	const struct view *view = top->view;
	size_t hidden = view->table.columns->count - (layout->end - layout->first);
	struct pen pen = pen_at(y);
	char text[128];

	view_describe(view, top->interval_ms, text, sizeof(text));
	if (top->processes.cgroup_id)
		snprintf(text, sizeof(text), "%zu process%s", top->processes.count,
			 top->processes.count == 1 ? "" : "es");
	put(&pen, A_NORMAL, view->table.snapshot ? text : "measuring");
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

/* The header, the headings and @count lines. Returns the statuses that they show. */
static unsigned int draw_lines(struct top *top, int header, struct node *const *line, size_t count)
{
	struct view *view = top->view;
	bool flat = view->flat || top->processes.cgroup_id;
	struct layout layout;
	int y = header;

	for (size_t i = 0; i < count; i++)
		measure_name(view, line[i], flat);
	plan_layout(&layout, view, flat);
	/* Percentages are drawn against at least 100, so that small ones look small. */
	layout.peak = view->table.columns->column[layout.traced].style == STYLE_PERCENT ? 100 : 0;
	for (size_t i = 0; i < count; i++)
		layout.peak = peak_of(&layout, line[i], layout.peak);

	if (header > 1)
		draw_title(top);
	if (header)
		draw_summary(top, &layout, header - 1);
	if (LINES >= 2)
		draw_headings(&layout, y++);
	for (size_t i = 0; i < count; i++)
		draw_line(&layout, y++, line[i]);
	return layout.statuses;
}

static const char *why_empty(const struct view *view)
{
	return !view->table.count ? "The cgroup has been removed."
	       : view->idle_count ? "All are idle; press i to show them."
	       : view->filter[0]  ? "No cgroup matches the filter."
				  : "There is no workload; press w for the tree.";
}

/* As the screen shrinks, the details go first, then the header, the keys and the headings. */
static void draw_table(struct top *top)
{
	struct view *view = top->view;
	int header = LINES >= 10 ? 2 : LINES >= 6;
	int footer = LINES >= 14 ? 4 : LINES >= 8 ? 2 : LINES >= 4 || top->editing;
	int y = header + (LINES >= 2), height = LINES - y - footer;
	struct pen first = pen_at(y);
	unsigned int statuses;

	if (top->processes.cgroup_id) {
		statuses = draw_lines(top, header, &view->table.selected, 1);
		draw_processes(top, y + 2, LINES - footer);
	} else {
		size_t left;

		top->page = height > 0 ? height : 0;
		view_reveal(view, top->page);
		left = view->line_count - view->scroll;
		statuses = draw_lines(top, header, left ? view->line + view->scroll : NULL,
				      left < top->page ? left : top->page);
		if (!view->line_count && view->table.snapshot && height > 0)
			put(&first, look.faint, why_empty(view));
	}
	if (footer)
		draw_footer(top, LINES - footer, statuses);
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
