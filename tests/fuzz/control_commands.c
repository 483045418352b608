// SPDX-License-Identifier: MIT
/* Any bytes sent to --control, in writes whose length the first one sets. */
// fuzz-arguments: cli/stat/control.c
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "input.h"
#include "stat/control.h"

/* Returns the last. Afterwards there must be room, or the next read would look like the end. */
static enum control_command take_commands(struct control *control)
{
	enum control_command last = CONTROL_NONE;

	while (poll(&control->commands, 1, 0) > 0) {
		control_read(control);
		for (enum control_command next; (next = control_next(control)); last = next)
			if (strchr(control->argument, '\n'))
				abort();
		if (control->length + 1 >= sizeof(control->text))
			abort();
	}
	return last;
}

static enum control_command deliver(struct control *control, int fd, const void *data, size_t size)
{
	if (write(fd, data, size) != (ssize_t)size)
		abort();
	return take_commands(control);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char last[] = "\ndisable cycles\n";
	struct control control;
	char where[32];
	int ends[2];

	if (!size || pipe2(ends, O_NONBLOCK) < 0)
		return 0;
	snprintf(where, sizeof(where), "fd:%d", ends[0]);
	if (control_open(&control, where))
		abort();
	for (size_t at = 1, step = 1 + 16 * (size_t)data[0]; at < size; at += step)
		deliver(&control, ends[1], data + at, MIN(step, size - at));
	/* Whatever came before, a command on a line of its own is obeyed. */
	if (deliver(&control, ends[1], last, strlen(last)) != CONTROL_DISABLE)
		abort();
	close(ends[1]);
	if (take_commands(&control) || control.commands.fd >= 0)
		abort();
	close(ends[0]);
	return 0;
}
