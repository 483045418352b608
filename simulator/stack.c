// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The program's first stack. The kernel puts it just below the environment, so every address on
 * it, and with that the paths that string functions take, would follow the environment's size.
 */
#include "simulator.h"

#include <linux/auxvec.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_guest.h>

/* The stack begins at the same address for any environment that is smaller than this. */
#define GRAIN (128 << 10)

#if defined(VGA_amd64)
#define SP_OFFSET offsetof(VexGuestArchState, guest_RSP)
#elif defined(VGA_arm64)
#define SP_OFFSET offsetof(VexGuestArchState, guest_XSP)
#endif

#define PRELOAD "LD_PRELOAD="

static Addr first_sp;

/* The variable as the program was given it, or NULL if valgrind added it. */
static HChar *original_variable(HChar *variable)
{
	HChar *rest;

	if (VG_STREQ(variable, "VALGRIND_LIB=" SIM_NO_FOLDER))
		return NULL;
	if (!VG_STREQN(sizeof(PRELOAD SIM_NO_FOLDER) - 1, variable, PRELOAD SIM_NO_FOLDER))
		return variable;
	rest = VG_(strchr)(variable, ':');
	if (!rest)
		return NULL;
	return VG_(memcpy)(rest + 1 - (sizeof(PRELOAD) - 1), PRELOAD, sizeof(PRELOAD) - 1);
}

static HChar *append(HChar **room, const HChar *text)
{
	HChar *copy = VG_(strcpy)(*room, text);

	*room += VG_(strlen)(text) + 1;
	return copy;
}

struct sim_start sim_stack_rebuild(ThreadId thread)
{
	UWord *old = (UWord *)VG_(get_SP)(thread), *to, count = *old;
	HChar **argv = (HChar **)(old + 1), **variable = argv + count + 1, *room;
	struct sim_start start = { 0 };
	Addr sp;
	SizeT text_size = 0;

	/* valgrind gives a program its path there. A script's interpreter has that from the kernel.
	 */
	if (sim_options.argv0 && VG_STREQ(argv[0], VG_(args_the_exename)))
		argv[0] = (HChar *)sim_options.argv0;
	for (UWord i = 0; i < count; i++)
		text_size += VG_(strlen)(argv[i]) + 1;
	/* The old vector lies between the old stack pointer and the first of the old strings. */
	room = (HChar *)(VG_ROUNDDN((Addr)old, GRAIN) - VG_ROUNDUP(text_size, VKI_PAGE_SIZE));
	sp = (Addr)room - VG_ROUNDUP((Addr)variable[0] - (Addr)old, GRAIN);
	if (!VG_(extend_stack)(thread, sp - VKI_PAGE_SIZE))
		VG_(tool_panic)("there is no memory for the stack");

	to = (UWord *)sp;
	*to++ = count;
	for (UWord i = 0; i < count; i++)
		*to++ = (UWord)append(&room, argv[i]);
	*to++ = 0;
	for (; *variable; variable++)
		if ((*to = (UWord)original_variable(*variable)))
			to++;
	*to++ = 0;
	for (old = (UWord *)(variable + 1); (*to++ = old[0]) != AT_NULL; old += 2) {
		*to++ = old[1];
		if (old[0] == AT_ENTRY)
			start.entry_point = old[1];
		if (old[0] == AT_BASE)
			start.has_loader = old[1] != 0;
	}
	*to = 0;
	VG_(set_shadow_regs_area)(thread, 0, SP_OFFSET, sizeof(sp), (const UChar *)&sp);
	first_sp = sp;
	return start;
}

SizeT sim_stack_size_at(Addr address)
{
	return address < first_sp ? first_sp - address : 0;
}
