// SPDX-License-Identifier: MIT
/* sandbox COMMAND...: run it with perf_event_open blocked, as in a container. */
#include <sys/syscall.h>

#include "refuse.h"

int main(int argc, char **argv)
{
	(void)argc;
	return exec_refusing(SYS_perf_event_open, SYS_perf_event_open, EPERM, argv + 1);
}
