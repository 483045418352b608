// SPDX-License-Identifier: MIT
/*
 * Only the last close of an event is slow, and a descriptor that waits in a Unix socket keeps it
 * open. Once the socket waits in itself too, only the kernel's garbage collector can free it
 * (net/unix/garbage.c), which since Linux 6.9 runs in a worker. So no process of ours outlives the
 * run, to keep the caller's cgroup from being removed.
 */
#include "common/deferred_close.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The kernel's SCM_MAX_FD. */
#define BATCH_SIZE 253

struct batch {
	struct deferred_close *list;
	size_t count;
	int fd[BATCH_SIZE];
};

static void send_fds(int sender, const int *fd, size_t count)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(BATCH_SIZE * sizeof(int))];
	} control = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_SPACE(count * sizeof(int)) };

	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
	memcpy(CMSG_DATA(&control.header), fd, count * sizeof(int));
	sendmsg(sender, &message, MSG_DONTWAIT);
}

static void send_batch(struct batch *batch)
{
	struct deferred_close *list = batch->list;
	int pair[2];

	if (!list->open && !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		*list = (struct deferred_close){ true, pair[0], pair[1] };
	if (list->open)
		send_fds(list->sender, batch->fd, batch->count);
	batch->count = 0;
}

static void add_fd(void *context, int fd)
{
	struct batch *batch = context;

	batch->fd[batch->count++] = fd;
	if (batch->count == BATCH_SIZE)
		send_batch(batch);
}

void deferred_close_add(struct deferred_close *list, const pmustat_meter *meter)
{
	struct batch batch = { .list = list };

	pmustat_meter_slow_fds(meter, add_fd, &batch);
	if (batch.count)
		send_batch(&batch);
}

void deferred_close_finish(struct deferred_close *list)
{
	if (!list->open)
		return;
	send_fds(list->sender, &list->receiver, 1);
	close(list->receiver);
	/* Releasing a socket starts the collector, so this one goes last. */
	close(list->sender);
	list->open = false;
}
