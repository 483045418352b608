// SPDX-License-Identifier: MIT
/* What each key does. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "top/terminal.h"
#include "top/top.h"

#define ESCAPE 0x1b
#define DELETE 0x7f
#define CONTROL(letter) ((letter)&0x1f)

/* The character that means the same as a special key; 0 if none does. */
static wint_t synonym(wint_t key)
{
	static const struct {
		wint_t key, character;
	} synonyms[] = {
		{ KEY_UP, 'k' },
		{ KEY_DOWN, 'j' },
		{ KEY_LEFT, 'h' },
		{ KEY_RIGHT, 'l' },
		{ KEY_HOME, 'g' },
		{ KEY_END, 'G' },
		{ KEY_PPAGE, CONTROL('B') },
		{ KEY_NPAGE, CONTROL('F') },
		{ KEY_ENTER, '\n' },
		{ KEY_BACKSPACE, DELETE },
		{ KEY_F(1), '?' },
	};

	for (size_t i = 0; i < sizeof(synonyms) / sizeof(*synonyms); i++)
		if (synonyms[i].key == key)
			return synonyms[i].character;
	return 0;
}

static void edit_filter(struct top *top, wint_t key)
{
	char *filter = top->view->filter, bytes[MB_LEN_MAX];
	size_t length = strlen(filter);
	int size;

	if (key == ESCAPE || key == CONTROL('U'))
		length = 0;
	if (key == ESCAPE || key == '\n') {
		top->editing = false;
	} else if (key == DELETE || key == '\b') {
		while (length && (filter[--length] & 0xc0) == 0x80)
			continue;
	} else if (iswprint(key) && (size = wctomb(bytes, (wchar_t)key)) > 0 &&
		   length + size < sizeof(top->view->filter)) {
		memcpy(filter + length, bytes, size);
		length += size;
	}
	filter[length] = '\0';
}

/* How far a key moves in a list of @count lines; 0 if it is another key. */
static long distance(const struct top *top, wint_t key, size_t count)
{
	long page = top->page ? (long)top->page : 1, all = (long)count + 1;

	return key == 'j'	     ? 1
	       : key == 'k'	     ? -1
	       : key == CONTROL('F') ? page
	       : key == CONTROL('B') ? -page
	       : key == 'G'	     ? all
	       : key == 'g'	     ? -all
				     : 0;
}

static bool move_selection(struct top *top, wint_t key)
{
	long lines = distance(top, key, top->view->line_count);

	view_move(top->view, lines);
	return lines;
}

/* Returns false for the keys that mean the same everywhere. */
static bool take_process_key(struct top *top, wint_t key)
{
	struct processes *list = &top->processes;
	long scroll = (long)list->scroll + distance(top, key, list->count);

	list->scroll = scroll < 0 ? 0 : scroll;
	if (key == '\n' || key == ESCAPE || key == 'h')
		processes_close(list);
	return key != CONTROL('L') && !wcschr(L"qQ?p", (wchar_t)key);
}

static void fold(struct view *view, wint_t key)
{
	struct node *node = view->table.selected;

	if (view->flat || !node)
		return;
	if (key == '-' || key == '+' || key == '=') {
		for (size_t row = 0; row < view->table.count; row++) {
			node = view->table.node[row];
			node->folded = key == '-' && node->parent && node->has_children;
		}
	} else if (key == 'h' && (!node->has_children || node->folded || view->filter[0])) {
		view->table.selected = node->parent ?: node;
	} else if (node->has_children && !view->filter[0]) {
		node->folded = key == 'h' || (key != 'l' && !node->folded);
	}
}

/* The name comes before the first column, and the order wraps around. */
static void shift_sort(struct view *view, int step)
{
	int places = (int)view->table.columns->count + 1;

	view->sort = (view->sort + 1 + step + places) % places - 1;
	view->reversed = false;
}

static int command(struct top *top, wint_t key)
{
	struct view *view = top->view;
	bool tree = view == &top->cgroups;

	if (key == 'c' || (key == ESCAPE && !tree))
		return sample_switch(top);
	if (key == 'q' || key == 'Q')
		top->done = true;
	else if (key == '?')
		top->helping = true;
	else if (key == 'p')
		top->paused = !top->paused;
	else if (key == '>' || key == '.' || key == 's' || key == '\t')
		shift_sort(view, 1);
	else if (key == '<' || key == ',')
		shift_sort(view, -1);
	else if (key == 'r')
		view->reversed = !view->reversed;
	else if (key == 'o' && tree)
		view->own = !view->own;
	else if (key == 't' && tree)
		view_set_flat(view, !view->flat, false);
	else if (key == 'w' && tree)
		view_set_flat(view, !view->workloads, !view->workloads);
	else if (key == 'i' && tree)
		view->hide_idle = !view->hide_idle;
	else if (key == '\n' && tree && view->line_count &&
		 (view->flat || !view->table.selected->has_children))
		sample_processes(top);
	else if (key == '/' && tree)
		top->editing = true;
	else if (key == ESCAPE)
		view->filter[0] = '\0';
	else if (key == CONTROL('L'))
		clearok(curscr, true);
	else if (key && wcschr(L"hl \n-+=", (wchar_t)key))
		fold(view, key);
	return 0;
}

int take_key(struct top *top, wint_t key, bool special)
{
	/* While a filter is typed, the arrow keys still move, but h, j, k and l are text. */
	bool typed = top->editing && (!special || key == KEY_ENTER || key == KEY_BACKSPACE);
	int ret = 0;

	key = special ? synonym(key) : key;
	if (!key)
		return 0;
	top->notice[0] = '\0';
	if (top->helping)
		top->helping = false;
	else if (typed)
		edit_filter(top, key);
	else if (top->processes.cgroup_id && take_process_key(top, key))
		ret = 0;
	else if (move_selection(top, key))
		return 0;
	else
		ret = command(top, key);
	return ret ?: sample_arrange(top);
}
