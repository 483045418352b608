// SPDX-License-Identifier: MIT
/*
 * A file is rewound. A pipe is copied as the command reads it, and the copy is replayed. Its first
 * buffer is only duplicated, by tee(2), into a pipe that has room for no more; nothing is taken
 * from it until the command has read that. So a command that ignores its input leaves it for the
 * next one, and a pipe that never ends holds nothing up.
 */
#include "stat/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"

#define PIPE_BYTES 65536
#define MOST_COPIED (1 << 30)

static int cannot_repeat(const char *why)
{
	return fail("cannot give each run the same standard input: %s; redirect it from a file",
		    why);
}

int input_open(struct input *input)
{
	struct stat file;

	*input = (struct input){ .start = lseek(STDIN_FILENO, 0, SEEK_CUR), .pipe = { -1, -1 } };
	if (input->start >= 0) {
		input->kind = INPUT_FILE;
	} else if (fstat(STDIN_FILENO, &file) < 0) {
		return cannot_repeat(strerror(errno));
	} else if (S_ISFIFO(file.st_mode)) {
		input->kind = INPUT_PIPE;
		input->copy_fd = memfd_create("stdin", MFD_CLOEXEC);
	}
	return input->copy_fd < 0 ? cannot_repeat(strerror(errno)) : 0;
}

static void close_end(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

int input_begin(struct input *input, int *fd)
{
	*fd = -1;
	if (input->kind == INPUT_FILE && lseek(STDIN_FILENO, input->start, SEEK_SET) < 0)
		return cannot_repeat(strerror(errno));
	if (input->kind != INPUT_PIPE)
		return 0;
	if (pipe2(input->pipe, O_CLOEXEC) < 0 ||
	    (!input->copied && fcntl(input->pipe[1], F_SETPIPE_SZ, 1) < 0))
		return cannot_repeat(strerror(errno));
	input->sent = 0;
	input->wants_more = false;
	*fd = input->pipe[0];
	return 0;
}

struct pollfd input_poll(const struct input *input)
{
	if (input->kind != INPUT_PIPE || input->pipe[1] < 0)
		return (struct pollfd){ .fd = -1 };
	return input->wants_more ? (struct pollfd){ STDIN_FILENO, POLLIN, 0 }
				 : (struct pollfd){ input->pipe[1], POLLOUT, 0 };
}

/* Returns a length, 0 at the end of the input, or -1 with errno. */
static ssize_t take_more(struct input *input)
{
	ssize_t length;

	if (!input->sent) {
		length = tee(STDIN_FILENO, input->pipe[1], PIPE_BYTES, SPLICE_F_NONBLOCK);
		input->sent = length > 0 ? length : 0;
		return length;
	}
	if (!input->copied)
		fcntl(input->pipe[1], F_SETPIPE_SZ, PIPE_BYTES);
	return splice(STDIN_FILENO, NULL, input->copy_fd, &input->copied, PIPE_BYTES,
		      SPLICE_F_NONBLOCK);
}

int input_feed(struct input *input)
{
	ssize_t length = 0;

	if (input->wants_more) {
		length = take_more(input);
		input->ended = !length;
		input->wants_more = false;
	} else if (input->sent < input->copied) {
		length = splice(input->copy_fd, &input->sent, input->pipe[1], NULL, PIPE_BYTES,
				SPLICE_F_NONBLOCK);
	} else if (input->ended) {
		close_end(&input->pipe[1]);
	} else {
		input->wants_more = true;
	}
	if (length < 0 && errno != EAGAIN)
		return cannot_repeat(strerror(errno));
	return input->copied > MOST_COPIED ? cannot_repeat("the pipe has more than 1 GiB") : 0;
}

void input_end(struct input *input)
{
	if (input->kind != INPUT_PIPE)
		return;
	close_end(&input->pipe[0]);
	close_end(&input->pipe[1]);
}
