// SPDX-License-Identifier: MIT
/*
 * A fork copies the caller's page tables, and then each page that either side writes. A child that
 * shares the caller's memory does not, but the kernel takes that memory for the child's peak. So a
 * small helper shares its own, and gives the child to the caller.
 *
 * Waking a task on another CPU costs more than any system call here. The helper and the child are
 * each woken once for a command. While commands are short the helper works one ahead, so that
 * nobody waits for it; but only between commands, so that it disturbs none.
 */
#include "sources/spawner.h"

#include <alloca.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/files.h"
#include "sources/child.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

/* A longer command line is left to a fork. */
#define MOST_TEXT ((size_t)32768)

#define STDIO_COUNT 3

/* A spare child takes a process slot, and /proc dates a command from its birth. */
#define SHORT_COMMAND_NS 5000000

struct message {
	struct msghdr header;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(STDIO_COUNT * sizeof(int))];
};

/* The words follow, each with its NUL. It carries those of stdio that are not inherited. */
struct request {
	void (*prepare)(void *context);
	void *context;
	int stdio[STDIO_COUNT];
	unsigned int argc;
};

/* At the top of a child's stack. */
struct birth {
	_Alignas(16) int helper_socket;
	int pair[2];   /* the caller's end of its own socket, and its end */
	sigset_t mask; /* the caller's */
};

static bool send_with_fds(int socket, struct iovec *parts, size_t part_count, const int *fds,
			  size_t fd_count)
{
	struct message message = { .header = { .msg_iov = parts, .msg_iovlen = part_count } };
	/* Volatile, or its two numbers would be copied from a constant: see child.c. */
	volatile struct cmsghdr *rights = (struct cmsghdr *)message.control;

	if (fd_count) {
		message.header.msg_control = message.control;
		message.header.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
		rights->cmsg_len = CMSG_LEN(fd_count * sizeof(int));
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		memcpy(message.control + CMSG_LEN(0), fds, fd_count * sizeof(int));
	}
	return sendmsg(socket, &message.header, MSG_NOSIGNAL) > 0;
}

/* @fds has room for STDIO_COUNT. Returns whether a message came, with all its descriptors. */
static bool receive_with_fds(int socket, struct iovec *parts, size_t part_count, int *fds)
{
	struct message message = { .header = { .msg_iov = parts,
					       .msg_iovlen = part_count,
					       .msg_control = message.control,
					       .msg_controllen = sizeof(message.control) } };

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC)) <= 0 ||
	    (message.header.msg_flags & MSG_CTRUNC))
		return false;
	memcpy(fds, message.control + CMSG_LEN(0), STDIO_COUNT * sizeof(int));
	return true;
}

static int be_child(void *context)
{
	const struct birth *birth = context;
	int socket = birth->pair[1], fds[STDIO_COUNT];
	char text[MOST_TEXT], **argv;
	struct pollfd hang_up;
	struct request request;
	struct iovec parts[] = { { &request, sizeof(request) }, { text, sizeof(text) } };

	syscall(SYS_close, birth->helper_socket);
	syscall(SYS_close, birth->pair[0]);
	sigprocmask(SIG_SETMASK, &birth->mask, NULL);
	/* It sleeps through the request, until the caller has sent the release too. */
	hang_up.fd = socket;
	hang_up.events = POLLRDHUP;
	TEMP_FAILURE_RETRY(syscall(SYS_ppoll, &hang_up, 1, NULL, NULL, 0));
	if (!receive_with_fds(socket, parts, 2, fds))
		return PMS_CHILD_FAILED;
	for (int i = 0, next = 0; i < STDIO_COUNT; i++)
		if (request.stdio[i] >= 0)
			request.stdio[i] = fds[next++];
	argv = alloca((request.argc + 1) * sizeof(*argv));
	*pms_child_split(text, request.argc, argv) = NULL;
	return pms_child_main(&(struct pmustat_command_options){ .argv = argv,
								 .stdio = request.stdio,
								 .prepare = request.prepare,
								 .context = request.context },
			      socket, socket);
}

/*
 * Keep the numbers of stdio, where the caller has closed them, from the descriptors that a child
 * needs while it sets up its own. Returns the socket's new number.
 */
static int reserve_stdio(int socket)
{
	static char root[] = "/";
	int moved = fcntl(socket, F_DUPFD_CLOEXEC, STDIO_COUNT), fd;

	close(socket);
	while ((fd = open(root, O_PATH | O_CLOEXEC)) >= 0 && fd < STDIO_COUNT)
		;
	pms_close(fd);
	return moved;
}

/*
 * It makes a child for each byte, and answers with the child's pid and socket. If it exits, the
 * caller forks for itself. Only the last two children can be without an exec, so two stacks do.
 */
static _Noreturn void be_helper(int socket, char *stacks, size_t stack_size)
{
	static char name[] = "spawner"; /* not const: see child.c */
	int flags = CLONE_PARENT | (pms_child_may_share_memory() ? CLONE_VM : 0);
	sigset_t all, mask;
	char bytes[2];

	prctl(PR_SET_NAME, name);
	socket = reserve_stdio(socket);
	/* See join_group(). */
	if (getpgrp())
		setpgid(0, 0);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	for (size_t turn = 0; read(socket, bytes, sizeof(bytes)) == 1; turn++) {
		char *stack = stacks + turn % 2 * stack_size;
		struct birth *birth = (struct birth *)(stack + stack_size) - 1;
		int pid;

		/* An exec leaves its frames on the stack. */
		ASAN_UNPOISON_MEMORY_REGION(stack, stack_size);
		*birth = (struct birth){ .helper_socket = socket, .mask = mask };
		if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, birth->pair) < 0)
			break;
		pid = clone(be_child, birth, flags, birth);
		close(birth->pair[1]);
		if (pid < 0 ||
		    !send_with_fds(socket, &(struct iovec){ &pid, sizeof(pid) }, 1, birth->pair, 1))
			break;
		close(birth->pair[0]);
	}
	_exit(0);
}

int pmustat_spawner_new(pmustat_spawner **result, pmustat_error *error)
{
	pmustat_spawner *spawner = calloc(1, sizeof(*spawner));
	/* The request's text, and argv once for the request and once for a wrapper. */
	size_t size = MOST_TEXT + pms_child_stack_size(2 * MOST_TEXT);
	char *stacks = spawner ? malloc(2 * size) : NULL;
	int pair[2] = { -1, -1 }, ret;

	if (!stacks) {
		free(spawner);
		return pms_no_memory(error);
	}
	/* A fork with no exit signal, which a wait for a command's orphans does not see. */
	spawner->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0
			       ? -1
			       : (int)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
	if (!spawner->pid) {
		close(pair[0]);
		be_helper(pair[1], stacks, size);
	}
	ret = spawner->pid < 0 ? pms_errno() : 0;
	free(stacks);
	pms_close(pair[1]);
	spawner->socket = pair[0];
	if (ret < 0) {
		pmustat_spawner_free(spawner);
		return pms_fail_system(error, ret, "cannot start a spawner");
	}
	*result = spawner;
	return 0;
}

void pms_spawner_ask(pmustat_spawner *spawner)
{
	if (!spawner->asked && !spawner->held)
		spawner->asked = send(spawner->socket, "", 1, MSG_NOSIGNAL) > 0;
}

static void end_process(int pid)
{
	if (pid <= 0)
		return;
	kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, __WCLONE));
}

/* Make the child that was asked for the spare one, unless there is one. */
static void collect(pmustat_spawner *spawner)
{
	int pid = 0, fds[STDIO_COUNT];

	if (!spawner->asked || spawner->spare_pid)
		return;
	spawner->asked = false;
	if (receive_with_fds(spawner->socket, &(struct iovec){ &pid, sizeof(pid) }, 1, fds)) {
		spawner->spare_pid = pid;
		spawner->spare_socket = fds[0];
		spawner->spare_clock = (struct pms_early_clock){ .fd = -1 };
		return;
	}
	/* An answer that was left unread would be taken for the next. */
	shutdown(spawner->socket, SHUT_RDWR);
	end_process(pid);
}

static void end_spare(pmustat_spawner *spawner)
{
	if (!spawner->spare_pid)
		return;
	close(spawner->spare_socket);
	pms_close(spawner->spare_clock.fd);
	end_process(spawner->spare_pid);
	spawner->spare_pid = 0;
}

static bool send_request(int socket, const struct pmustat_command_options *options, size_t size)
{
	struct request request = { options->prepare, options->context, { -1, -1, -1 }, 0 };
	char *text = alloca(size), *end = text;
	struct iovec parts[] = { { &request, sizeof(request) }, { text, size } };
	int fds[STDIO_COUNT];
	size_t count = 0;

	for (int i = 0; options->stdio && i < STDIO_COUNT; i++)
		if (options->stdio[i] >= 0)
			fds[count++] = request.stdio[i] = options->stdio[i];
	while (options->argv[request.argc])
		end = stpcpy(end, options->argv[request.argc++]) + 1;
	return send_with_fds(socket, parts, 2, fds, count);
}

/*
 * A child joins the caller's process group only with its command, so that it holds no earlier
 * signal to that group. A group whose leader is outside the PID namespace cannot be joined, and is
 * not left.
 */
static bool join_group(int pid)
{
	int group = getpgrp();

	return !group || !setpgid(pid, group);
}

/* Returns whether the spare child has the request. */
static bool instruct_spare(const struct pmustat_command_options *options, size_t size)
{
	pmustat_spawner *spawner = options->spawner;

	if (!spawner->spare_pid)
		pms_spawner_ask(spawner);
	collect(spawner);
	if (spawner->spare_pid &&
	    !(join_group(spawner->spare_pid) && send_request(spawner->spare_socket, options, size)))
		end_spare(spawner);
	return spawner->spare_pid;
}

bool pms_spawner_start(const struct pmustat_command_options *options, pmustat_command *command)
{
	size_t size = pms_child_text_size((const char *const *)options->argv);
	pmustat_spawner *spawner = options->spawner;
	uint64_t now_ns = pms_now_ns();
	bool was_short = now_ns - spawner->started_ns < SHORT_COMMAND_NS;
	bool works_ahead = spawner->asked && was_short;

	if (size > MOST_TEXT || spawner->held)
		return false;
	spawner->started_ns = now_ns;
	if (!was_short)
		end_spare(spawner);
	/* Two may have been killed while they waited. */
	for (int tries = 1; !instruct_spare(options, size); tries++)
		if (tries == 3)
			return false;
	command->pid = spawner->spare_pid;
	command->report[0] = spawner->spare_socket;
	command->early_clock = spawner->spare_clock;
	command->spawner = spawner;
	spawner->spare_pid = 0;
	if (works_ahead)
		pms_spawner_ask(spawner);
	spawner->held = command;
	/* It may have been made before the caller's children were listed. */
	pms_tids_remove(&command->earlier_children, command->pid);
	return true;
}

int pms_spawner_release(const pmustat_command *command, struct iovec *parts, size_t count)
{
	int socket = command->report[0];

	collect(command->spawner);
	/* The wait tells of a child that has been killed. */
	if (!send_with_fds(socket, parts, count, NULL, 0) && errno != EPIPE && errno != ECONNRESET)
		return pms_errno();
	return shutdown(socket, SHUT_WR) < 0 ? pms_errno() : 0;
}

void pmustat_spawner_free(pmustat_spawner *spawner)
{
	if (!spawner)
		return;
	end_spare(spawner);
	collect(spawner);
	end_spare(spawner);
	end_process(spawner->pid);
	pms_close(spawner->socket);
	pms_task_tree_free(spawner->rings);
	free(spawner);
}
