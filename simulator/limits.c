// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the simulator has less room than the kernel. A program that needs more is an error. */
#include "simulator.h"

#include <pub_tool_clientstate.h>

/* Signal frames are larger than the kernel's, so a small limit is raised to this. */
#define LEAST_STACK (1UL << 20)

/*
 * The room for the stack is the same under any limit, so that no address depends on it and the
 * program can raise it. The limit is applied here.
 */
Bool sim_limits_allow_stack(SizeT size)
{
	if (size > VG_MAX(VG_(client_rlimit_stack).rlim_cur, LEAST_STACK))
		return False;
	if (size <= (SizeT)SIM_STACK_GIB << 30)
		return True;
	sim_report_error(
		"%s needs more than the simulator's %d GiB of stack; give it a smaller input, or keep its large arrays on the heap",
		VG_(args_the_exename), SIM_STACK_GIB);
	return False;
}

/* A thread gets the lowest free number, from 1. */
void sim_limits_check_thread(ThreadId parent, ThreadId child)
{
	(void)parent;
	if (child <= SIM_THREADS)
		return;
	sim_report_error("%s has more than the simulator's %d threads at once; run it with fewer",
			 VG_(args_the_exename), SIM_THREADS);
	VG_(exit)(125);
}

void sim_limits_out_of_mappings(void)
{
	sim_report_error(
		"%s has more memory mappings than the simulator can hold; run it with fewer threads, or fewer mapped files and regions",
		VG_(args_the_exename));
	VG_(exit)(125);
}
