// SPDX-License-Identifier: MIT
/* Closing tracepoints in the background. */
#include "common/linger.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* If there is no room to keep one, closing it merely takes its time. */
static void keep(void *context, int fd)
{
	struct linger *linger = context;
	int *grown = reallocarray(linger->fd, linger->count + 1, sizeof(*grown));

	if (!grown)
		return;
	linger->fd = grown;
	grown[linger->count] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	linger->count += grown[linger->count] >= 0;
}

void linger_keep(struct linger *linger, const pmustat_meter *meter)
{
	pmustat_meter_slow_fds(meter, keep, linger);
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
static _Noreturn void outlive_parent(struct linger *linger, const int *gate)
{
	int next = STDIN_FILENO + 1;
	char nothing;

	dup2(gate[0], STDIN_FILENO);
	qsort(linger->fd, linger->count, sizeof(int), compare_fds);
	for (size_t i = 0; i < linger->count; i++) {
		close_span(next, linger->fd[i]);
		next = linger->fd[i] + 1;
	}
	close_span(next, __INT_MAX__);
	setsid();
	_exit(chdir("/") || read(STDIN_FILENO, &nothing, 1));
}

void linger_leave(struct linger *linger)
{
	int gate[2];
	bool gated = linger->count && !pipe(gate);

	if (gated && !fork())
		outlive_parent(linger, gate);
	for (size_t i = 0; i < linger->count; i++)
		close(linger->fd[i]);
	if (gated) {
		close(gate[0]);
		close(gate[1]);
	}
	free(linger->fd);
	*linger = (struct linger){ 0 };
}
