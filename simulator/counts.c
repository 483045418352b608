// SPDX-License-Identifier: GPL-2.0-or-later
/* The counts of this process: one set, or one for each function. */
#include "simulator.h"

#include <pub_tool_clientstate.h>
#include <pub_tool_debuginfo.h>
#include <pub_tool_wordfm.h>

struct function {
	struct sim_counts counts;
	struct function *next;
	const HChar *name;
};

static struct function whole = { .name = "" }, *functions = &whole;
static WordFM *by_name;

static Word compare_names(UWord a, UWord b)
{
	return VG_(strcmp)((const HChar *)a, (const HChar *)b);
}

/* Code without a symbol goes by its file's name, as in "[libz.so.1]". */
static const HChar *name_at(Addr address)
{
	static HChar bracketed[SIM_TEXT_SIZE];
	DiEpoch now = VG_(current_DiEpoch)();
	const HChar *name;

	if (VG_(get_fnname)(now, address, &name))
		return name;
	if (!VG_(get_objname)(now, address, &name))
		return "[generated code]";
	/* Two builds that are compared often have different names. */
	if (VG_STREQ(sim_base_name(name), sim_base_name(VG_(args_the_exename))))
		return "[no symbol]";
	VG_(snprintf)(bracketed, sizeof(bracketed), "[%s]", sim_base_name(name));
	return bracketed;
}

struct sim_counts *sim_counts_at(Addr address)
{
	struct function *function;
	const HChar *name;
	UWord found;

	if (!sim_options.functions)
		return &whole.counts;
	if (!by_name)
		by_name = VG_(newFM)(VG_(malloc), "functions", VG_(free), compare_names);
	name = name_at(address);
	if (VG_(lookupFM)(by_name, NULL, &found, (UWord)name))
		return &((struct function *)found)->counts;
	function = VG_(malloc)("function", sizeof(*function));
	*function = (struct function){ .next = functions, .name = VG_(strdup)("name", name) };
	functions = function;
	VG_(addToFM)(by_name, (UWord)function->name, (UWord)function);
	return &function->counts;
}

void sim_counts_clear(void)
{
	for (struct function *function = functions; function; function = function->next)
		function->counts = (struct sim_counts){ { 0 } };
}

void sim_counts_report(void)
{
	static const struct sim_counts none;

	for (struct function *function = functions; function; function = function->next)
		if (VG_(memcmp)(&function->counts, &none, sizeof(none)))
			sim_report(SIM_COUNTS, &function->counts, function->name);
	sim_counts_clear();
}
