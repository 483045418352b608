// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Changes to valgrind's core, made with the linker's --wrap. With them the simulator is one file
 * that needs no valgrind to be installed, reads no debug information that it would not use, and
 * is called where the core has no hook for tools.
 */
#include "simulator.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcfile.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
HChar *__real_vgPlain_getenv(const HChar *name);
HChar *__wrap_vgPlain_getenv(const HChar *name);
ULong __real_vgPlain_di_notify_mmap(Addr address, Bool own_file, Int fd);
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool own_file, Int fd);
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void);
void __wrap_vgModuleLocal_read_callframe_info_dwarf3(void);
void __wrap_sanityCheckIRSB(void);
void __wrap_do_deadcode_BB(void);
IRSB *__wrap_cprop_BB(IRSB *block);
IRSB *__real_do_iropt_BB(IRSB *block, void *specialise, void *needs_precision,
			 VexRegisterUpdates updates, Addr address, VexArch arch);
IRSB *__wrap_do_iropt_BB(IRSB *block, void *specialise, void *needs_precision,
			 VexRegisterUpdates updates, Addr address, VexArch arch);
void __real_vgPlain_split_up_argv(Int count, HChar **words);
void __wrap_vgPlain_split_up_argv(Int count, HChar **words);
const NSegment *__real_vgPlain_am_extend_into_adjacent_reservation_client(Addr start, SSizeT growth,
									  Bool *overflow);
const NSegment *__wrap_vgPlain_am_extend_into_adjacent_reservation_client(Addr start, SSizeT growth,
									  Bool *overflow);
void __real_vgModuleLocal_am_barf_toolow(const HChar *table);
void __wrap_vgModuleLocal_am_barf_toolow(const HChar *table);

/* The core follows an exec by running its launcher, which is this program itself. */
HChar *__wrap_vgPlain_getenv(const HChar *name)
{
	static HChar own_path[VKI_PATH_MAX], no_folder[] = SIM_NO_FOLDER;

	if (VG_STREQ(name, "VALGRIND_LAUNCHER")) {
		VG_(readlink)("/proc/self/exe", own_path, sizeof(own_path) - 1);
		return own_path;
	}
	if (VG_STREQ(name, "VALGRIND_LIB"))
		return no_folder;
	/* Nothing is fetched from the network. */
	return VG_STREQ(name, "DEBUGINFOD_URLS") ? NULL : __real_vgPlain_getenv(name);
}

/* Symbols are needed only to name the program's functions. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool own_file, Int fd)
{
	const NSegment *segment = sim_options.functions ? VG_(am_find_nsegment)(address) : NULL;

	return segment && segment->kind == SkFileC
		       ? __real_vgPlain_di_notify_mmap(address, own_file, fd)
		       : 0;
}

/* Line numbers and tables for unwinding are never needed. */
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void)
{
}

void __wrap_vgModuleLocal_read_callframe_info_dwarf3(void)
{
}

/* Most programs spend longer being translated than running. This checks each block four times. */
void __wrap_sanityCheckIRSB(void)
{
}

/*
 * These two tidy up after a tool, and the counting leaves them nothing to do. The optimiser that
 * runs before it is in their own object file, so its calls are not wrapped.
 */
void __wrap_do_deadcode_BB(void)
{
}

IRSB *__wrap_cprop_BB(IRSB *block)
{
	return block;
}

/* The optimiser. Since valgrind 3.16 it is given a flat block, as a tool is. */
IRSB *__wrap_do_iropt_BB(IRSB *block, void *specialise, void *needs_precision,
			 VexRegisterUpdates updates, Addr address, VexArch arch)
{
	return __real_do_iropt_BB(sim_before_optimiser(block), specialise, needs_precision, updates,
				  address, arch);
}

/* This finds the program's path among the arguments. */
void __wrap_vgPlain_split_up_argv(Int count, HChar **words)
{
	__real_vgPlain_split_up_argv(count, words);
	sim_exec_choose_program();
}

/* This grows the first thread's stack downwards, and the heap upwards. */
const NSegment *__wrap_vgPlain_am_extend_into_adjacent_reservation_client(Addr start, SSizeT growth,
									  Bool *overflow)
{
	*overflow = growth < 0 && !sim_limits_allow_stack(sim_stack_size_at(start + growth));
	return *overflow ? NULL
			 : __real_vgPlain_am_extend_into_adjacent_reservation_client(start, growth,
										     overflow);
}

/* This ends the process when a table of the address space is full. */
void __wrap_vgModuleLocal_am_barf_toolow(const HChar *table)
{
	if (VG_STREQ(table, "VG_N_SEGMENTS"))
		sim_limits_out_of_mappings();
	__real_vgModuleLocal_am_barf_toolow(table);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
