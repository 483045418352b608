// SPDX-License-Identifier: MIT
/* The words around the table: the selected row's details, the legend, the keys and the help. */
#include "top/diagnosis.h"
#include "top/text.h"
#include "top/top.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define HELP_INDENT 19

struct hint {
	const char *key, *meaning;
};

static const struct hint help[] = {
	{ "Up Down  k j", "select a row; also PgUp, PgDn, Home and End" },
	{ "Space Enter", "fold or unfold it; Enter on a leaf shows its processes" },
	{ "Left Right  h l", "fold it or go to its parent; unfold it" },
	{ "- +", "fold all; unfold all" },
	{ "< >", "sort by the previous or next column, and draw its history" },
	{ "r", "reverse the order" },
	{ "/", "filter by name, path, container id or pod UID; Esc clears it" },
	{ "w", "list the workloads by name, or go back to the tree" },
	{ "i", "hide or show the idle ones" },
	{ "o", "subtree totals, or each cgroup's own share" },
	{ "t", "a tree, or one list: with o, the noisiest comes first" },
	{ "c", "the selected cgroup on each CPU, and back" },
	{ "p", "pause and resume" },
	{ "q", "quit" },
	{ "", "" },
	{ "~12", "an estimate: the event shared a counter" },
	{ ">12", "partial: some of the cgroup or of the time is missing" },
	{ "^", "has no counter of its own; counted in an ancestor" },
	{ "-", "no reading" },
	{ "denied  n/a", "needs a privilege; this machine cannot count it" },
	{ "", "" },
	{ "", "Any key goes back." },
};

void draw_help(void)
{
	for (size_t i = 0; i < COUNT(help); i++) {
		struct pen pen = pen_at((int)i);

		pad_to(&pen, A_NORMAL, 1);
		put(&pen, look.key, help[i].key);
		pad_to(&pen, A_NORMAL, HELP_INDENT);
		put(&pen, A_NORMAL, help[i].meaning);
	}
}

/* As many as fit whole. */
static void put_hints(struct pen *pen, const struct hint *hint, size_t count)
{
	for (; count && pen->x + text_width(hint->key) + text_width(hint->meaning) < pen->end;
	     hint++, count--) {
		put(pen, look.key, hint->key);
		put(pen, A_NORMAL, " ");
		put(pen, A_NORMAL, hint->meaning);
		pad_to(pen, A_NORMAL, pen->x + 2);
	}
}

static void draw_keys(const struct top *top, struct pen pen)
{
	const char *pause = top->paused ? "resume" : "pause";
	const struct hint editing[] = { { "Enter", "keep" }, { "Esc", "clear" } };
	const struct hint cpus[] = { { "q", "quit" },  { "?", "help" },	   { "c", "cgroups" },
				     { "<>", "sort" }, { "r", "reverse" }, { "p", pause } };
	const struct hint processes[] = {
		{ "q", "quit" }, { "?", "help" }, { "Esc", "back" }, { "p", pause }
	};
	const struct hint cgroups[] = {
		{ "q", "quit" },
		{ "?", "help" },
		{ "<>", "sort" },
		{ "/", "filter" },
		{ "w", top->view->workloads ? "tree" : "workloads" },
		{ "i", "idle" },
		{ "Enter", "processes" },
		{ "o", top->view->own ? "total" : "own" },
		{ "c", "CPUs" },
		{ "p", pause },
		{ "Space", "fold" },
		{ "t", top->view->flat ? "tree" : "list" },
		{ "r", "reverse" },
	};

	if (top->editing) {
		put(&pen, look.key, "Filter: ");
		put_name(&pen, A_NORMAL, top->view->filter);
		put(&pen, look.selected, " ");
		pad_to(&pen, A_NORMAL, pen.x + 2);
		put_hints(&pen, editing, COUNT(editing));
	} else if (top->processes.cgroup_id) {
		put_hints(&pen, processes, COUNT(processes));
	} else if (top->view == &top->cpus) {
		put_hints(&pen, cpus, COUNT(cpus));
	} else {
		put_hints(&pen, cgroups, COUNT(cgroups));
	}
}

static struct node *shown_selection(const struct top *top)
{
	return top->view->line_count || top->processes.cgroup_id ? top->view->table.selected : NULL;
}

/* Why a cell of the selected row is not exact; the sorted column is tried first. */
static bool put_reason(const struct view *view, const struct node *node, struct pen *pen)
{
	const struct columns *columns = view->table.columns;

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column =
			&columns->column[(i + (view->sort < 0 ? 0 : view->sort)) % columns->count];
		struct cell cell;
		const char *reason =
			column_read(column, view->table.snapshot, node->row, view->own, &cell);

		if (reason && cell.present) {
			put(pen, look.faint, column->title);
			put(pen, look.faint, ": ");
			put(pen, look.faint, reason);
			return true;
		}
	}
	return false;
}

static void draw_remarks(const struct top *top, struct pen pen, unsigned int statuses)
{
	const struct absence *absence = top->columns.absence;
	struct node *node = shown_selection(top);

	for (enum pmustat_status status = 0; status < PMUSTAT_STATUS_COUNT; status++)
		if (statuses >> status & 1 && status_legend(status)) {
			put(&pen, look.estimate, status_legend(status));
			pad_to(&pen, A_NORMAL, pen.x + 2);
		}
	if ((node && put_reason(top->view, node, &pen)) || !absence->reason)
		return;
	put(&pen, look.faint, absence->titles);
	put(&pen, look.faint, ": ");
	put(&pen, look.faint, absence->reason);
}

static void draw_diagnosis(const struct top *top, struct pen pen)
{
	struct node *node = shown_selection(top);
	char text[DIAGNOSIS_SIZE];
	enum severity severity = node ? diagnose(&top->view->table, node, text) : SEVERITY_NONE;

	if (severity)
		put(&pen, look.severity[severity], text);
}

/* A named workload's path is mostly ids, so its name and its container's id come first. */
static void put_identity(struct pen *pen, const struct node *node)
{
	char id[24];

	if (!node->workload->title) {
		put_name(pen, look.title, node->about->cgroup);
		return;
	}
	snprintf(id, sizeof(id), "  %.*s", CRICTL_DIGITS, node->workload->identity.container_id);
	put_name(pen, look.title, node->workload->title);
	put(pen, A_NORMAL, id);
	pad_to(pen, A_NORMAL, pen->x + 2);
	put_name(pen, look.faint, node->about->cgroup);
}

static void draw_selection(const struct top *top, struct pen pen)
{
	if (top->notice[0])
		put(&pen, look.warning, top->notice);
	else if (top->view == &top->cpus)
		put_name(&pen, look.title, top->cpus_of);
	else if (shown_selection(top))
		put_identity(&pen, top->view->table.selected);
}

void draw_footer(const struct top *top, int y, unsigned int statuses)
{
	if (LINES - y >= 2)
		draw_selection(top, pen_at(y));
	if (LINES - y >= 4) {
		draw_diagnosis(top, pen_at(y + 1));
		draw_remarks(top, pen_at(y + 2), statuses);
	}
	draw_keys(top, pen_at(LINES - 1));
}
