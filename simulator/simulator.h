/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the simulator, a valgrind tool. It has valgrind's library in place of libc. */
#ifndef SIMULATOR_SIMULATOR_H
#define SIMULATOR_SIMULATOR_H

#include <pub_tool_basics.h>

#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>

#include "protocol.h"

/* Where the core is told that its own files are. It needs none. */
#define SIM_NO_FOLDER "/nonexistent/pmustat"

/* The file to run in place of the one that the exec named, unless it is empty. */
#define SIM_PROGRAM_OPTION "--program="

struct sim_options {
	UInt counters; /* a bit for each enum sim_counter that is wanted */
	Bool functions;
	const HChar *report; /* the path to open, in the first program */
	Int report_fd;	     /* or the descriptor, after an exec */
	const HChar *argv0;  /* that the exec of this program gave it, or NULL */
};
extern struct sim_options sim_options;

/* valgrind runs one thread at a time, so all threads can add to the same counts. */
struct sim_counts {
	ULong count[SIM_COUNTERS];
};

static inline const HChar *sim_base_name(const HChar *path)
{
	const HChar *slash = VG_(strrchr)(path, '/');

	return slash ? slash + 1 : path;
}

/* counts.c: the counts that the instruction at @address adds to. They are never freed. */
struct sim_counts *sim_counts_at(Addr address);
void sim_counts_clear(void);
/* Report the counts, and clear them. */
void sim_counts_report(void);

/* report.c. @counts may be NULL. */
void sim_report(enum sim_record_kind kind, const struct sim_counts *counts, const HChar *text);
void sim_report_error(const HChar *format, ...) PRINTF_CHECK(1, 2);

/* cache.c */
enum sim_access {
	SIM_FETCH,
	SIM_LOAD,
	SIM_STORE
};
#define SIM_LINE_BITS 6
void sim_cache_fetch(struct sim_counts *counts, Addr address, UWord size);
void sim_cache_load(struct sim_counts *counts, Addr address, UWord size);
void sim_cache_store(struct sim_counts *counts, Addr address, UWord size);
void sim_cache_clear(void);

/* decode.c: whether the instruction is a jump, a call or a return, taken or not. */
Bool sim_is_branch(const UChar *code, UInt length);
/* A bit for SIM_LOADS, and one for SIM_STORES, if valgrind makes some and the instruction none. */
UInt sim_false_accesses(const UChar *code, UInt length);

/* instrument.c: one of the two adds the counting to a block. */
IRSB *sim_before_optimiser(IRSB *block);
IRSB *sim_after_optimiser(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
			  const VexGuestExtents *extents, const VexArchInfo *host,
			  IRType guest_word, IRType host_word);

/* stack.c */
struct sim_start {
	Addr entry_point; /* of the program */
	Bool has_loader;  /* that runs before it */
};
/* Lay the first stack out anew. */
struct sim_start sim_stack_rebuild(ThreadId thread);
/* How much of it the program uses if it reaches down to @address. */
SizeT sim_stack_size_at(Addr address);

/* limits.c */
Bool sim_limits_allow_stack(SizeT size);
void sim_limits_check_thread(ThreadId parent, ThreadId child);
void sim_limits_out_of_mappings(void);

/* exec.c: set an option for the next simulator. @name ends with "=". */
void sim_exec_pass_on(const HChar *name, const HChar *value);
/* Called before the program is loaded, and so before the options are taken. */
void sim_exec_choose_program(void);
void sim_exec_note_program(Addr entry_point);
/* @path and @argv are the program's pointers, and may be bad. */
void sim_exec_prepare(UWord path, UWord argv);
void sim_exec_refused(const HChar *path);

/* process.c */
void sim_process_describe(void);
void sim_process_open(void);
void sim_process_end(Int status);
void sim_process_translates(Addr address);
void sim_process_meets_unknown_instruction(Addr address);

/* Calls of valgrind's core that its headers for tools leave out. */
Bool VG_(extend_stack)(ThreadId thread, Addr address);
Int VG_(safe_fd)(Int fd);
Int VG_(fcntl)(Int fd, Int command, Addr argument);
Int VG_(access)(const HChar *path, Bool read, Bool write, Bool execute);

/* The limit as the program has set it. The core keeps that from the kernel. */
extern struct vki_rlimit VG_(client_rlimit_stack);

#endif
