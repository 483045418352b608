// SPDX-License-Identifier: MIT
/* What top and serve have in common. */
#include "common/watching.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/process.h"

int refuse_operands(const char *verb, int argc, char **argv)
{
	if (optind >= argc)
		return 0;
	return fail("%s takes only options, not '%s'; see `pmustat %s --help`", verb, argv[optind],
		    verb);
}

int request_default_cgroup(struct request *request)
{
	if (!request->cgroups.count && texts_add(&request->cgroups, "/"))
		return EXIT_OWN;
	request->meter_options.target = PMUSTAT_TARGET_CGROUPS;
	request->meter_options.cgroups = request->cgroups.text;
	request->meter_options.cgroup_count = request->cgroups.count;
	return 0;
}

int begin_watching(void)
{
	int fd = catch_signals();

	if (fd < 0) {
		fail("cannot catch signals: %s", strerror(-fd));
		return -1;
	}
	raise_descriptor_limit();
	return fd;
}

int take_stop_signal(int fd)
{
	struct signalfd_siginfo caught;

	if (read(fd, &caught, sizeof(caught)) != sizeof(caught) || caught.ssi_signo == SIGCHLD)
		return 0;
	return (int)caught.ssi_signo;
}
