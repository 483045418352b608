// SPDX-License-Identifier: GPL-2.0-or-later
/* The counts of this process: one set, or one for each function. */
#include "simulator.h"

#include <pub_tool_clientstate.h>
#include <pub_tool_debuginfo.h>
#include <pub_tool_wordfm.h>

/* From the core, whose headers are not installed. */
Bool VG_(get_fnname_raw)(DiEpoch epoch, Addr address, const HChar **symbol);

struct function {
	struct sim_counts counts;
	struct function *next;
	const HChar *symbol, *name;
};

static struct function whole = { .name = "" }, *functions = &whole;
static WordFM *by_symbol;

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

/* Demangling is slow, so it is done once for each symbol. The reader adds up those of one name. */
struct sim_counts *sim_counts_at(Addr address)
{
	static struct function *last;
	const HChar *symbol;
	UWord found;

	if (!sim_options.functions)
		return &whole.counts;
	if (!by_symbol)
		by_symbol = VG_(newFM)(VG_(malloc), "functions", VG_(free), compare_names);
	if (!VG_(get_fnname_raw)(VG_(current_DiEpoch)(), address, &symbol))
		symbol = name_at(address);
	if (last && VG_STREQ(last->symbol, symbol))
		return &last->counts;
	if (VG_(lookupFM)(by_symbol, NULL, &found, (UWord)symbol)) {
		last = (struct function *)found;
		return &last->counts;
	}
	last = VG_(malloc)("function", sizeof(*last));
	*last = (struct function){ .next = functions, .symbol = VG_(strdup)("symbol", symbol) };
	last->name = VG_(strdup)("name", name_at(address));
	functions = last;
	VG_(addToFM)(by_symbol, (UWord)last->symbol, (UWord)last);
	return &last->counts;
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
