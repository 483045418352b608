// SPDX-License-Identifier: MIT
/* What sources may ask of their meter's scope. */
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "sources/source.h"

bool pms_scope_wants(const struct pms_scope *scope, const struct pms_event *event)
{
	return !scope->verdict[event->column].status &&
	       (!scope->options.pass || event->info.pass == scope->options.pass);
}

void pms_scope_refuse(struct pms_scope *scope, const struct pms_event *event,
		      enum pmustat_status status, const char *reason)
{
	scope->verdict[event->column].status = status;
	scope->verdict[event->column].reason = reason;
}

struct pms_subject *pms_scope_list(struct pms_scope *scope, enum pmustat_row_kind kind,
				   size_t count)
{
	if (pms_grow(&scope->subject, &scope->subject_capacity, count + 1,
		     sizeof(*scope->subject)) < 0)
		return NULL;
	scope->row_kind = kind;
	scope->subject_count = count;
	return scope->subject;
}

static int watch(struct pms_scope *scope, int fd, uint32_t events, pmustat_error *error)
{
	struct epoll_event event = { .events = events };

	if (scope->epoll_fd < 0)
		scope->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (scope->epoll_fd < 0 || epoll_ctl(scope->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0)
		return pms_fail_system(error, pms_errno(), "cannot watch a descriptor");
	return 0;
}

int pms_scope_watch(struct pms_scope *scope, int fd, pmustat_error *error)
{
	return watch(scope, fd, EPOLLIN, error);
}

int pms_scope_watch_changes(struct pms_scope *scope, int fd, pmustat_error *error)
{
	return watch(scope, fd, EPOLLIN | EPOLLET, error);
}

/* Any that are left over ask for another service. */
void pms_scope_clear_changes(const struct pms_scope *scope)
{
	struct epoll_event events[64];

	if (scope->epoll_fd >= 0)
		epoll_wait(scope->epoll_fd, events, PMS_COUNT(events), 0);
}

int pms_scope_timer(struct pms_scope *scope, uint64_t period_ns, int *fd, pmustat_error *error)
{
	*fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (*fd < 0)
		return pms_fail_system(error, pms_errno(), "cannot make a timer");
	if (period_ns)
		pms_timer_set(*fd, period_ns, period_ns);
	return pms_scope_watch(scope, *fd, error);
}

void pms_timer_set(int fd, uint64_t delay_ns, uint64_t period_ns)
{
	const struct itimerspec when = { { period_ns / 1000000000, period_ns % 1000000000 },
					 { delay_ns / 1000000000, delay_ns % 1000000000 } };

	timerfd_settime(fd, 0, &when, NULL);
}

bool pms_timer_expired(int fd)
{
	uint64_t expirations;

	return fd >= 0 && read(fd, &expirations, sizeof(expirations)) > 0;
}
