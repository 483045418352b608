// SPDX-License-Identifier: GPL-2.0-or-later
/* An exec starts a new simulator. This gives it what the kernel would have given the program. */
#include "simulator.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_xarray.h>

/* From the core: the file that it shows as /proc/self/exe. */
extern Int VG_(cl_exec_fd);

static const HChar *own_program = "";

/* @name ends with "=". Returns NULL if there is no such option. */
static HChar **find_option(const HChar *name)
{
	for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
		HChar **word = VG_(indexXA)(VG_(args_for_valgrind), i);

		if (VG_STREQN(VG_(strlen)(name), *word, name))
			return word;
	}
	return NULL;
}

void sim_exec_pass_on(const HChar *name, const HChar *value)
{
	HChar *word = VG_(malloc)("option", VG_(strlen)(name) + VG_(strlen)(value) + 1);
	HChar **old = find_option(name);

	VG_(strcat)(VG_(strcpy)(word, name), value);
	if (old)
		*old = word;
	else
		VG_(addToXA)(VG_(args_for_valgrind), &word);
}

void sim_exec_choose_program(void)
{
	HChar **word = find_option(SIM_PROGRAM_OPTION);
	const HChar *path = word ? *word + sizeof(SIM_PROGRAM_OPTION) - 1 : "";

	if (*path)
		VG_(args_the_exename) = path;
}

/* For a script, the core shows the script as /proc/self/exe, and the kernel its interpreter. */
void sim_exec_note_program(Addr entry_point)
{
	const NSegment *segment = VG_(am_find_nsegment)(entry_point);
	const HChar *path = segment ? VG_(am_get_filename)(segment) : NULL;
	Int fd = path ? VG_(fd_open)(path, VKI_O_RDONLY, 0) : -1;

	if (fd < 0)
		return;
	own_program = VG_(strdup)("program", path);
	VG_(close)(VG_(cl_exec_fd));
	VG_(cl_exec_fd) = VG_(safe_fd)(fd);
}

static Bool is_readable(UWord address, SizeT size)
{
	return VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ);
}

/* To the kernel, these name the simulator. */
static Bool names_own_program(const HChar *path)
{
	HChar by_pid[32];

	VG_(sprintf)(by_pid, "/proc/%d/exe", VG_(getpid)());
	return VG_STREQ(path, "/proc/self/exe") || VG_STREQ(path, "/proc/thread-self/exe") ||
	       VG_STREQ(path, by_pid);
}

void sim_exec_prepare(UWord path, UWord argv)
{
	Bool again = is_readable(path, 1) && names_own_program((const HChar *)path);

	sim_exec_pass_on(SIM_PROGRAM_OPTION, again ? own_program : "");
	if (is_readable(argv, sizeof(argv)) && is_readable(*(UWord *)argv, 1))
		sim_exec_pass_on("--argv0=", *(const HChar **)argv);
	VG_(setrlimit)(VKI_RLIMIT_STACK, &VG_(client_rlimit_stack));
}

/* valgrind refuses what the kernel would have run: a set-ID program, or one that it cannot read. */
void sim_exec_refused(const HChar *path)
{
	struct vg_stat file;

	if (!sr_isError(VG_(stat)(path, &file)) && VKI_S_ISREG(file.mode) &&
	    !VG_(access)(path, False, False, True))
		sim_report_error("%s is set-ID or unreadable, and cannot be simulated", path);
}
