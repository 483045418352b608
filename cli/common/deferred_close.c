// SPDX-License-Identifier: MIT
/* Closing tracepoints in the background. */
#include "common/deferred_close.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* If there is no room to keep one, closing it merely takes its time. */
static void keep(void *context, int fd)
{
	struct deferred_close *list = context;
	int *grown = reallocarray(list->fd, list->count + 1, sizeof(*grown));

	if (!grown)
		return;
	list->fd = grown;
	grown[list->count] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	list->count += grown[list->count] >= 0;
}

void deferred_close_add(struct deferred_close *list, const pmustat_meter *meter)
{
	pmustat_meter_slow_fds(meter, keep, list);
}

static int compare_fds(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void close_span(int first, int end)
{
	if (first < end && close_range(first, end - 1, 0) < 0)
		for (int fd = first; fd < end && fd < sysconf(_SC_OPEN_MAX); fd++)
			close(fd);
}

/* The last close is the slow one, so this waits for the parent to have closed its copies. */
static _Noreturn void outlive_parent(struct deferred_close *list, const int *gate)
{
	int next = STDIN_FILENO + 1;
	char nothing;

	dup2(gate[0], STDIN_FILENO);
	qsort(list->fd, list->count, sizeof(int), compare_fds);
	for (size_t i = 0; i < list->count; i++) {
		close_span(next, list->fd[i]);
		next = list->fd[i] + 1;
	}
	close_span(next, __INT_MAX__);
	setsid();
	_exit(chdir("/") || read(STDIN_FILENO, &nothing, 1));
}

void deferred_close_finish(struct deferred_close *list)
{
	int gate[2];
	bool gated = list->count && !pipe(gate);

	if (gated && !fork())
		outlive_parent(list, gate);
	for (size_t i = 0; i < list->count; i++)
		close(list->fd[i]);
	if (gated) {
		close(gate[0]);
		close(gate[1]);
	}
	free(list->fd);
	*list = (struct deferred_close){ 0 };
}
