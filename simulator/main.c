// SPDX-License-Identifier: GPL-2.0-or-later
/* The simulator's options, and what it tells valgrind about itself. */
#include "simulator.h"

#include <pub_tool_options.h>

struct sim_options sim_options = { .report_fd = -1 };

static Bool take_option(const HChar *word)
{
	Int protocol;

	if (VG_INT_CLO(word, "--protocol", protocol)) {
		if (protocol == SIM_PROTOCOL)
			return True;
		VG_(printf)
		("pmustat-simulator is of another release than pmustat; install both anew\n");
		VG_(exit)(125);
	}
	return VG_INT_CLO(word, "--counters", sim_options.counters) ||
	       VG_BOOL_CLO(word, "--functions", sim_options.functions) ||
	       VG_STR_CLO(word, "--report", sim_options.report) ||
	       VG_INT_CLO(word, "--report-fd", sim_options.report_fd) ||
	       VG_STR_CLO(word, "--argv0", sim_options.argv0) ||
	       VG_STREQN(sizeof(SIM_PROGRAM_OPTION) - 1, word, SIM_PROGRAM_OPTION);
}

static void print_usage(void)
{
	VG_(printf)("    This program is run by `pmustat --simulate`.\n");
}

static void start(void)
{
	if (!sim_options.report) {
		print_usage();
		VG_(exit)(125);
	}
	/* Chasing merges branches, and runs instructions that the CPU would have jumped over. */
	VG_(clo_vex_control).guest_chase = False;
	/* Only generated code is expected to look at every register in a handler for faults. */
	VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
	sim_process_open();
}

static void describe(void)
{
	VG_(details_name)("pmustat-simulator");
	VG_(details_version)(PMUSTAT_VERSION);
	VG_(details_description)("the simulated CPU of pmustat");
	VG_(details_copyright_author)("Free software under the GNU GPL, version 2 or later.");
	VG_(details_bug_reports_to)("the pmustat project");
	VG_(details_avg_translation_sizeB)(200);
	VG_(basic_tool_funcs)(start, sim_after_optimiser, sim_process_end);
	VG_(needs_command_line_options)(take_option, print_usage, print_usage);
	sim_process_describe();
}

VG_DETERMINE_INTERFACE_VERSION(describe)
