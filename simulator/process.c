// SPDX-License-Identifier: GPL-2.0-or-later
/* Following a process through its start, forks, execs and end, so that all is counted once. */
#include "simulator.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_vkiscnums.h>
#include <pub_tool_xarray.h>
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

/* Set an option for the simulator that an exec starts. @name ends with "=". */
static void pass_on(const HChar *name, const HChar *value)
{
	XArray *words = VG_(args_for_valgrind);
	HChar *word = VG_(malloc)("option", VG_(strlen)(name) + VG_(strlen)(value) + 1);

	VG_(strcat)(VG_(strcpy)(word, name), value);
	for (Word i = 0; i < VG_(sizeXA)(words); i++) {
		HChar **old = VG_(indexXA)(words, i);

		if (VG_STREQN(VG_(strlen)(name), *old, name)) {
			*old = word;
			return;
		}
	}
	VG_(addToXA)(words, &word);
}

static void on_first_instruction(ThreadId thread)
{
	if (!started)
		entry_point = sim_stack_rebuild(thread);
	started = True;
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

static Bool is_readable(UWord address, SizeT size)
{
	return VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ);
}

/* The counts are reported before it is known whether the exec will work. */
static void before_exec(UWord argv)
{
	if (is_readable(argv, sizeof(argv)) && is_readable(*(UWord *)argv, 1))
		pass_on("--argv0=", *(const HChar **)argv);
	sim_counts_report();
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
	if (call == __NR_execve || call == __NR_execveat)
		before_exec(argument[call == __NR_execve ? 1 : 2]);
	succeeding = (call == __NR_exit_group || call == __NR_exit) && !(UChar)argument[0];
}

static void report_error(const HChar *format, ...) PRINTF_CHECK(1, 2);
static void report_error(const HChar *format, ...)
{
	HChar text[SIM_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	VG_(vsnprintf)(text, sizeof(text), format, arguments);
	va_end(arguments);
	sim_report(SIM_ERROR, NULL, text);
}

/* valgrind refuses what the kernel would have run: a set-ID program, or one that it cannot read. */
static void after_refused_exec(const HChar *path)
{
	struct vg_stat file;

	if (!sr_isError(VG_(stat)(path, &file)) && VKI_S_ISREG(file.mode) &&
	    !VG_(access)(path, False, False, True))
		report_error("%s is set-ID or unreadable, and cannot be simulated", path);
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
		after_refused_exec((const HChar *)argument[0]);
}

void sim_process_describe(void)
{
	VG_(needs_syscall_wrapper)(before_call, after_call);
	VG_(track_pre_thread_first_insn)(on_first_instruction);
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
	pass_on("--report-fd=", number);
	if (first)
		report_start();
}

/* A program may try an instruction or a system call, and do without it. Then it succeeds. */
void sim_process_end(Int status)
{
	(void)status;
	if (unknown_instruction && !succeeding)
		report_error(
			"%s has an instruction that the simulator lacks, at %#lx; build it without AVX-512 or SVE",
			VG_(args_the_exename), unknown_instruction);
	else if (unknown_call && !succeeding)
		report_error(
			"%s failed after system call %u, which the simulator lacks; build the simulator with a newer valgrind",
			VG_(args_the_exename), unknown_call);
	sim_counts_report();
	sim_report(SIM_END, NULL, sim_base_name(VG_(args_the_exename)));
}
