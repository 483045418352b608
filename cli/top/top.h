/* SPDX-License-Identifier: MIT */
/* The state of pmustat top, and its parts. Calls return 0, or -errno with top->error filled. */
#ifndef CLI_TOP_TOP_H
#define CLI_TOP_TOP_H

#include <wchar.h>

#include "top/machine.h"
#include "top/processes.h"
#include "top/view.h"

struct top {
	struct request request;
	uint64_t interval_ms;
	uint64_t refreshes_left; /* UINT64_MAX stands for no end */
	const char *sort;	 /* the column that was asked for; or NULL */
	bool batch, ascii, help;
	struct columns columns, cpu_columns;
	struct machine machine;

	pmustat_meter *meter; /* on what the current view shows */
	uint64_t due_ns;      /* of its next read */
	struct view cgroups, cpus, *view;
	char *cpus_of;		    /* the cgroup that the per-CPU view is about */
	struct processes processes; /* of the selected cgroup; shown while they are open */

	bool paused, editing, helping, done;
	size_t page;	  /* lines of the table that fit the screen */
	char notice[640]; /* shown until the next key */
	pmustat_error error;
};

/* sample.c. */

/* Plan, open the first meter and choose the columns. Returns 0, or fails with a message. */
int sample_start(struct top *top);
/* Read the meter, and unless paused show what it counted. */
int sample_refresh(struct top *top);
/* Go from the tree to the selected cgroup's CPUs, or back. */
int sample_switch(struct top *top);
/* Show the selected cgroup's processes, or a notice of why not. */
void sample_processes(struct top *top);
int sample_arrange(struct top *top);
void sample_stop(struct top *top);

/* keys.c: @special tells one of ncurses's KEY_ codes from a character. */
int take_key(struct top *top, wint_t key, bool special);

/* batch.c: returns 0, or fails with a message. */
int print_batch(const struct top *top);

/* draw.c, draw_processes.c and footer.c. */
void draw(struct top *top);
void draw_processes(struct top *top, int y, int end);
/* Fill the lines from @y down. @statuses has a bit for each status that is on the screen. */
void draw_footer(const struct top *top, int y, unsigned int statuses);
void draw_help(void);

#endif
