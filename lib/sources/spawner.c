// SPDX-License-Identifier: MIT
/*
 * A fork copies the caller's page tables, and then each page that either side writes. A vfork does
 * not, but it stops the caller, and the kernel takes the caller's memory for the child's peak. So
 * a small helper makes the vfork, and gives the child to the caller.
 */
#include "sources/spawner.h"

#include <alloca.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/files.h"
#include "sources/child.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

/* The two pipes, then those of stdio that are not inherited. */
#define MOST_FDS 5

/* A longer command line is left to a fork. */
#define MOST_TEXT ((size_t)32768)

struct request {
	struct {
		void (*prepare)(void *context);
		void *context;
		int stdio[3];
		size_t argc;
	} head;
	struct iovec part[2]; /* the head, and the words, which each end with NUL */
	struct msghdr message;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_FDS * sizeof(int))];
};

struct helper {
	int socket;
	sigset_t mask; /* the caller's */
	bool answered; /* the last child has sent its pid */
};

static struct msghdr *message_of(struct request *request, struct iovec words, size_t fds)
{
	request->part[0] = (struct iovec){ &request->head, sizeof(request->head) };
	request->part[1] = words;
	request->message = (struct msghdr){ .msg_iov = request->part,
					    .msg_iovlen = 2,
					    .msg_control = request->control,
					    .msg_controllen = CMSG_SPACE(fds * sizeof(int)) };
	return &request->message;
}

/* The child takes the request itself, so that the helper never holds its pipes open. */
static int be_child(void *context)
{
	struct helper *helper = context;
	struct request request;
	char text[MOST_TEXT], **argv;
	struct msghdr *message =
		message_of(&request, (struct iovec){ text, sizeof(text) }, MOST_FDS);
	int fd[MOST_FDS], *stdio = request.head.stdio, pid = (int)syscall(SYS_getpid);

	helper->answered = write(helper->socket, &pid, sizeof(pid)) > 0;
	if (!helper->answered || recvmsg(helper->socket, message, MSG_CMSG_CLOEXEC) <= 0 ||
	    (message->msg_flags & MSG_CTRUNC))
		return PMS_CHILD_FAILED;
	memcpy(fd, CMSG_DATA((struct cmsghdr *)request.control), sizeof(fd));
	for (int i = 0, next = 2; i < 3; i++)
		if (stdio[i] >= 0)
			stdio[i] = fd[next++];
	argv = alloca((request.head.argc + 1) * sizeof(*argv));
	*pms_child_split(text, request.head.argc, argv) = NULL;
	sigprocmask(SIG_SETMASK, &helper->mask, NULL);
	return pms_child_main(&(struct pmustat_command_options){ .argv = argv,
								 .stdio = stdio,
								 .prepare = request.head.prepare,
								 .context = request.head.context },
			      fd[0], fd[1]);
}

/*
 * It makes a child for each byte, which answers with its pid. For one that may have been killed
 * before that, it sends minus the pid. If it exits, the caller forks for itself.
 */
static _Noreturn void be_helper(int socket, char *stack, size_t stack_size)
{
	static char name[] = "spawner"; /* not const: see child.c */
	struct helper helper = { .socket = socket };
	sigset_t all;
	char bytes[2];
	ssize_t size;

	prctl(PR_SET_NAME, name);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &helper.mask);
	/* More than a byte is the request for a child that has been killed. */
	while ((size = read(socket, bytes, sizeof(bytes))) > 0) {
		int pid;

		if (size > 1)
			continue;
		/* An exec leaves its frames on the stack. */
		ASAN_UNPOISON_MEMORY_REGION(stack, stack_size);
		helper.answered = false;
		pid = -clone(be_child, stack + stack_size, CLONE_VM | CLONE_VFORK | CLONE_PARENT,
			     &helper);
		if (pid > 0 || (!helper.answered && write(socket, &pid, sizeof(pid)) < 0))
			break;
	}
	_exit(0);
}

int pmustat_spawner_new(pmustat_spawner **result, pmustat_error *error)
{
	pmustat_spawner *spawner = calloc(1, sizeof(*spawner));
	/* The request's text, and argv once for the request and once for a wrapper. */
	size_t size = MOST_TEXT + pms_child_stack_size(2 * MOST_TEXT);
	char *stack = spawner ? malloc(size) : NULL;
	int pair[2] = { -1, -1 }, ret;

	if (!stack) {
		free(spawner);
		return pms_no_memory(error);
	}
	/* A fork with no exit signal, which a wait for a command's orphans does not see. */
	spawner->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0
			       ? -1
			       : (int)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
	if (!spawner->pid) {
		close(pair[0]);
		be_helper(pair[1], stack, size);
	}
	ret = spawner->pid < 0 ? pms_errno() : 0;
	free(stack);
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

/* Returns the pid of the child that was asked for, 0 if there is none, or a negative errno. */
static int take_child(pmustat_spawner *spawner)
{
	int pid = 0;

	if (!spawner->asked)
		return 0;
	spawner->asked = false;
	do {
		ssize_t size = TEMP_FAILURE_RETRY(read(spawner->socket, &pid, sizeof(pid)));

		if (size <= 0) {
			int ret = size && errno != ECONNRESET ? pms_errno() : 0;

			/* An answer that was left unread would be taken for the next. */
			shutdown(spawner->socket, SHUT_RDWR);
			return ret;
		}
	} while (pid == -spawner->last_pid);
	spawner->last_pid = abs(pid);
	end_process(-pid);
	return pid < 0 ? 0 : pid;
}

static bool send_request(const struct pmustat_command_options *options, size_t size, int *fd)
{
	struct request request = {
		.head = { options->prepare, options->context, { -1, -1, -1 }, 0 }
	};
	char *text = alloca(size), *end = text;
	struct cmsghdr *rights = (struct cmsghdr *)request.control;
	size_t count = 2;

	for (int i = 0; options->stdio && i < 3; i++)
		if (options->stdio[i] >= 0)
			fd[count++] = request.head.stdio[i] = options->stdio[i];
	while (options->argv[request.head.argc])
		end = stpcpy(end, options->argv[request.head.argc++]) + 1;
	message_of(&request, (struct iovec){ text, size }, count);
	rights->cmsg_len = CMSG_LEN(count * sizeof(int));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), fd, count * sizeof(int));
	return sendmsg(options->spawner->socket, &request.message, MSG_NOSIGNAL) > 0;
}

int pms_spawner_start(const struct pmustat_command_options *options, int go_fd, int report_fd)
{
	size_t size = pms_child_text_size((const char *const *)options->argv);
	bool sent;
	int pid;

	if (size > MOST_TEXT)
		return 0;
	pms_spawner_ask(options->spawner);
	/* A child that finds the request there need not be woken for it. */
	sent = options->spawner->asked &&
	       send_request(options, size, (int[MOST_FDS]){ go_fd, report_fd });
	pid = take_child(options->spawner);
	if (sent)
		return pid;
	end_process(pid);
	return 0;
}

void pmustat_spawner_free(pmustat_spawner *spawner)
{
	if (!spawner)
		return;
	end_process(take_child(spawner));
	end_process(spawner->pid);
	pms_close(spawner->socket);
	pms_task_tree_free(spawner->rings);
	free(spawner);
}
