// SPDX-License-Identifier: MIT
/* Reading the commands of --control, and answering them. */
#include "stat/control.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/options.h"
#include "common/out.h"

#define SPACE " \t\r\n"

int check_descriptor(const char *option, int fd, bool for_writing)
{
	int flags = fcntl(fd, F_GETFL);

	if (flags >= 0 && (flags & O_ACCMODE) != (for_writing ? O_RDONLY : O_WRONLY))
		return 0;
	return fail("%s: descriptor %d is not open for %s; in a shell, add %d%sFILE", option, fd,
		    for_writing ? "writing" : "reading", fd, for_writing ? ">" : "<");
}

/* Opened both ways, a fifo needs nobody at its other end, who may come and go. */
static int open_fifo(const char *path, int *fd)
{
	struct stat file;

	if (!stat(path, &file) && !S_ISFIFO(file.st_mode))
		return fail("--control: %s is not a fifo; make one with mkfifo", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd >= 0)
		return 0;
	return fail("--control: cannot open '%s': %s%s", path, strerror(errno),
		    errno == ENOENT ? "; make it with mkfifo" : "");
}

static int open_end(bool fifo, const char *text, size_t length, bool for_writing, int *fd)
{
	char word[PATH_MAX];
	uint64_t number = 0;

	snprintf(word, sizeof(word), "%.*s", (int)length, text);
	if (fifo)
		return open_fifo(word, fd);
	if (parse_number("--control fd:", word, 0, INT_MAX, &number))
		return EXIT_OWN;
	if (check_descriptor("--control", (int)number, for_writing))
		return -EBADF;
	*fd = (int)number;
	return 0;
}

static bool is_one_fifo(int fd, int other_fd)
{
	struct stat one, other;

	return !fstat(fd, &one) && !fstat(other_fd, &other) && S_ISFIFO(one.st_mode) &&
	       one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

int control_open(struct control *control, const char *where)
{
	bool fifo = !strncasecmp(where, "fifo:", strlen("fifo:"));
	const char *first, *comma;
	int ret;

	*control = (struct control){ .commands = { -1, POLLIN, 0 }, .ack_fd = -1 };
	if (!fifo && strncasecmp(where, "fd:", strlen("fd:")) != 0)
		return fail("--control takes fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS], not '%s'",
			    where);
	first = strchr(where, ':') + 1;
	comma = strchrnul(first, ',');
	ret = open_end(fifo, first, comma - first, false, &control->commands.fd);
	if (ret || !*comma || !comma[1])
		return ret;
	ret = open_end(fifo, comma + 1, strlen(comma + 1), true, &control->ack_fd);
	return !ret && is_one_fifo(control->commands.fd, control->ack_fd)
		       ? fail("--control would read its own answers; give those another fifo")
		       : ret;
}

void control_read(struct control *control)
{
	char *room = control->text + control->length;
	ssize_t length =
		read(control->commands.fd, room, sizeof(control->text) - 1 - control->length);

	if (!length || (length < 0 && errno != EAGAIN && errno != EINTR))
		control->commands.fd = -1;
	for (ssize_t i = 0; i < length; i++)
		room[i] = room[i] ?: '\n';
	control->length += length > 0 ? length : 0;
	control->text[control->length] = '\0';
}

static enum control_command find_command(const char *text, size_t length)
{
	/* perf stat answers stop too, and goes on counting. */
	static const struct {
		char name[8];
		enum control_command command;
	} commands[] = { { "enable", CONTROL_ENABLE },
			 { "disable", CONTROL_DISABLE },
			 { "evlist", CONTROL_EVLIST },
			 { "ping", CONTROL_PING },
			 { "stop", CONTROL_PING } };

	for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++)
		if (strlen(commands[i].name) == length &&
		    !strncasecmp(text, commands[i].name, length))
			return commands[i].command;
	return CONTROL_NONE;
}

/* As in perf, a command needs no newline if nothing has come after it. */
enum control_command control_next(struct control *control)
{
	const char *line = control->text + strspn(control->text, SPACE);
	const char *end = strchrnul(line, '\n'), *argument = line + strcspn(line, SPACE);
	enum control_command command = find_command(line, argument - line);
	bool is_whole = *end || control->commands.fd < 0 || end - line == sizeof(control->text) - 1;
	int length;

	argument += strspn(argument, " \t\r");
	for (length = (int)(end - argument); length && strchr(SPACE, argument[length - 1]);)
		length--;
	snprintf(control->argument, sizeof(control->argument), "%.*s", length, argument);
	/* Its sender may be waiting, so it is answered all the same. */
	if (!command && *line && is_whole) {
		fail("--control takes enable [EVENT], disable [EVENT], evlist and ping; not '%.*s'",
		     (int)(end - line), line);
		control->misunderstood = true;
		command = CONTROL_PING;
	}
	line = command ? end : line;
	control->length = strlen(line);
	memmove(control->text, line, control->length + 1);
	return command;
}

/* perf sends the NUL too, and programs read five bytes. */
void control_acknowledge(struct control *control)
{
	static const char ack[] = "ack\n";

	if (control->ack_fd >= 0)
		write_briefly(control->ack_fd, ack, sizeof(ack));
}
