// SPDX-License-Identifier: MIT
/* What sources may ask of their meter's scope. */
#include <sys/epoll.h>

#include "sources/source.h"

const struct pmustat_row pms_no_place = {
	.cpu = -1,
	.core = -1,
	.cache = -1,
	.die = -1,
	.socket = -1,
	.node = -1,
	.tid = -1,
	.parent = PMUSTAT_NO_ROW,
};

bool pms_scope_wants(const struct pms_scope *scope, const struct pms_event *event)
{
	return !scope->verdict[event->column].status &&
	       (!scope->options.pass || event->info.pass == scope->options.pass);
}

void pms_scope_refuse(struct pms_scope *scope, const struct pms_event *event,
		      enum pmustat_status status, const char *reason)
{
	scope->verdict[event->column] = (struct pms_verdict){ status, reason };
}

int pms_scope_watch(struct pms_scope *scope, int fd, pmustat_error *error)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (scope->epoll_fd < 0)
		scope->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (scope->epoll_fd < 0 || epoll_ctl(scope->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0)
		return pms_fail_system(error, pms_errno(), "cannot watch a descriptor");
	return 0;
}
