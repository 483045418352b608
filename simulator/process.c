// SPDX-License-Identifier: GPL-2.0-or-later
/* Following a process through its start, forks, execs and end, so that all is counted once. */
#include "simulator.h"

#include <pub_tool_clientstate.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_vkiscnums.h>
#include <valgrind.h>

#if defined(VGA_amd64)
#define RSEQ 334
#else
#define RSEQ 293
#endif
#define CLONE3 435

static Bool started, forking, succeeding;
static Addr entry_point; /* while the loader has yet to look at a file; otherwise 0 */
static Addr unknown_instruction;
static UInt unknown_call;

static void on_first_instruction(ThreadId thread)
{
	struct sim_start start;

	if (started)
		return;
	started = True;
	start = sim_stack_rebuild(thread);
	entry_point = start.has_loader ? start.entry_point : 0;
	sim_exec_note_program(start.entry_point);
}

void sim_process_translates(Addr address)
{
	if (address == entry_point)
		entry_point = 0;
}

void sim_process_meets_unknown_instruction(Addr address)
{
	const UChar *code = (const UChar *)address;

	/* UD2, which compilers use as a trap, is unknown to every CPU. */
	if (code[0] != 0x0f || code[1] != 0x0b)
		unknown_instruction = address;
}

static void before_fork(ThreadId thread)
{
	(void)thread;
	forking = True;
	sim_report(SIM_FORK, NULL, "");
}

static void in_parent(ThreadId thread)
{
	(void)thread;
	forking = False;
}

static void in_child(ThreadId thread)
{
	in_parent(thread);
	sim_counts_clear();
	unknown_instruction = unknown_call = 0;
}

static Bool looks_at_file(UInt call)
{
#ifdef __NR_access
	if (call == __NR_access || call == __NR_open)
		return True;
#endif
	return call == __NR_faccessat || call == __NR_openat;
}

static void before_call(ThreadId thread, UInt call, UWord *argument, UInt count)
{
	(void)thread, (void)count;
	/* Up to here the loader has only walked the environment and asked about the CPU. */
	if (entry_point && looks_at_file(call)) {
		entry_point = 0;
		sim_counts_clear();
		sim_cache_clear();
	}
	if (call == __NR_execve || call == __NR_execveat) {
		const UWord *from_path = argument + (call == __NR_execveat);

		sim_exec_prepare(from_path[0], from_path[1]);
		/* The counts are reported before it is known whether the exec will work. */
		sim_counts_report();
	}
	succeeding = (call == __NR_exit_group || call == __NR_exit) && !(UChar)argument[0];
}

/* The C library tries rseq and clone3 in every program. Older valgrinds have no names for them. */
static Bool is_optional(UInt call)
{
	return call == RSEQ || call == CLONE3;
}

static void after_call(ThreadId thread, UInt call, UWord *argument, UInt count, SysRes result)
{
	(void)thread, (void)count;
	if (forking && sr_isError(result)) {
		forking = False;
		sim_report(SIM_FORK_FAILED, NULL, "");
	}
	if (sr_isError(result) && sr_Err(result) == VKI_ENOSYS && !is_optional(call))
		unknown_call = call;
	if (call == __NR_execve && sr_isError(result) && sr_Err(result) == VKI_EACCES)
		sim_exec_refused((const HChar *)argument[0]);
}

void sim_process_describe(void)
{
	VG_(needs_syscall_wrapper)(before_call, after_call);
	VG_(track_pre_thread_first_insn)(on_first_instruction);
	VG_(track_pre_thread_ll_create)(sim_limits_check_thread);
	VG_(atfork)(before_fork, in_parent, in_child);
}

/* C libraries choose their string functions by these features, so they change the counts. */
static const HChar *cpu_name(void)
{
	VexArchInfo about;
	VexArch arch;

	VG_(machine_get_VexArchInfo)(&arch, &about);
	if (arch == VexArchARM64)
		return "arm64";
	return about.hwcaps & VEX_HWCAPS_AMD64_AVX2 ? "x86-64 with AVX2" : "x86-64 without AVX2";
}

static void report_start(void)
{
	HChar text[SIM_TEXT_SIZE];

	VG_(sprintf)
	(text, "model %d on valgrind %d.%d, %s", SIM_PROTOCOL, __VALGRIND_MAJOR__,
	 __VALGRIND_MINOR__, cpu_name());
	sim_report(SIM_START, NULL, text);
}

/* The report moves to where the program can neither see nor close it, and stays open at an exec. */
void sim_process_open(void)
{
	Bool first = sim_options.report_fd < 0;
	HChar number[16];

	if (first)
		sim_options.report_fd =
			VG_(fd_open)(sim_options.report, VKI_O_WRONLY | VKI_O_APPEND, 0);
	if (sim_options.report_fd < 0) {
		VG_(printf)("pmustat-simulator: cannot open %s\n", sim_options.report);
		VG_(exit)(125);
	}
	sim_options.report_fd = VG_(safe_fd)(sim_options.report_fd);
	VG_(fcntl)(sim_options.report_fd, VKI_F_SETFD, 0);
	VG_(sprintf)(number, "%d", sim_options.report_fd);
	sim_exec_pass_on("--report-fd=", number);
	if (first)
		report_start();
}

/* A program may try an instruction or a system call, and do without it. Then it succeeds. */
void sim_process_end(Int status)
{
	(void)status;
	if (unknown_instruction && !succeeding)
		sim_report_error(
			"%s has an instruction that the simulator lacks, at %#lx; build it without AVX-512 or SVE",
			VG_(args_the_exename), unknown_instruction);
	else if (unknown_call && !succeeding)
		sim_report_error(
			"%s failed after system call %u, which the simulator lacks; build the simulator with a newer valgrind",
			VG_(args_the_exename), unknown_call);
	sim_counts_report();
	sim_report(SIM_END, NULL, sim_base_name(VG_(args_the_exename)));
}
