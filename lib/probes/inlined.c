// SPDX-License-Identifier: MIT
/* Which functions the debug information shows to have been inlined. */
#include <dwarf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "probes/binary.h"

#define MOST_DEPTH 256

const char pms_inlined_reason[] =
	"the function was also inlined into some callers, and those calls are missing";

/* The linked names that are inlined anywhere in the file, in order. They are libdw's. */
struct pms_inlined {
	const char **name;
	size_t count, capacity;
};

void pms_inlined_free(struct pms_inlined *inlined)
{
	if (inlined)
		free(inlined->name);
}

static const char *name_of(const struct pms_binary *binary, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return binary->lib.dwarf_formstring(
		binary->lib.dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)
			?: binary->lib.dwarf_attr_integrate(die, DW_AT_name, &attribute));
}

static int collect(const struct pms_binary *binary, Dwarf_Die *unit, struct pms_inlined *inlined)
{
	Dwarf_Die path[MOST_DEPTH];
	int depth = binary->lib.dwarf_child(unit, &path[0]) ? -1 : 0;

	while (depth >= 0) {
		Dwarf_Die *die = &path[depth];
		const char *name = binary->lib.dwarf_tag(die) == DW_TAG_inlined_subroutine
					   ? name_of(binary, die)
					   : NULL;

		if (name && pms_append(inlined->name, inlined->count, inlined->capacity, name) < 0)
			return -ENOMEM;
		if (depth + 1 < MOST_DEPTH && !binary->lib.dwarf_child(die, die + 1))
			depth++;
		else
			while (depth >= 0 &&
			       binary->lib.dwarf_siblingof(&path[depth], &path[depth]))
				depth--;
	}
	return 0;
}

static int compare_addresses(const void *a, const void *b)
{
	return PMS_ORDER(*(const uintptr_t *)a, *(const uintptr_t *)b);
}

static void sort_unique(struct pms_inlined *inlined, int (*compare)(const void *, const void *))
{
	size_t kept = 0;

	if (inlined->count)
		qsort(inlined->name, inlined->count, sizeof(char *), compare);
	for (size_t i = 0; i < inlined->count; i++)
		if (!kept || compare(&inlined->name[kept - 1], &inlined->name[i]))
			inlined->name[kept++] = inlined->name[i];
	inlined->count = kept;
}

/* libdw's search for a debug file that is not there ends in loading a web client, which is slow. */
static bool may_have_units(const struct pms_binary *binary)
{
	const char *debug_path = NULL;
	GElf_Shdr header;

	binary->lib.dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL,
				     &debug_path);
	return debug_path || pms_binary_section(binary, ".debug_info", 0, &header) ||
	       pms_binary_section(binary, ".gnu_debuglink", 0, &header);
}

/* A header or link-time optimization puts a function's code in any unit, so all are read. */
static int read_units(struct pms_binary *binary)
{
	Dwarf_Addr bias;

	binary->inlined = pms_arena_alloc(&binary->arena, 1, sizeof(*binary->inlined));
	if (!binary->inlined)
		return -ENOMEM;
	if (!may_have_units(binary))
		return 0;
	for (Dwarf_Die *unit = NULL, split;
	     (unit = binary->lib.dwfl_module_nextcu(binary->module, unit, &bias));) {
		/* With -gsplit-dwarf, the unit only points to the file that has its contents. */
		if (binary->lib.dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL,
					      NULL) ||
		    !split.addr)
			split = *unit;
		if (collect(binary, &split, binary->inlined) < 0)
			return -ENOMEM;
	}
	/* Most repeats share one string, and addresses are far quicker to compare. */
	sort_unique(binary->inlined, compare_addresses);
	sort_unique(binary->inlined, pms_compare_strings);
	return 0;
}

int pms_binary_inlines(struct pms_binary *binary, const struct pms_symbol *symbol, const char *name)
{
	const struct pms_inlined *inlined;

	if (!binary->inlined && read_units(binary) < 0)
		return -ENOMEM;
	inlined = binary->inlined;
	if (symbol)
		return inlined->count && bsearch(&symbol->linked, inlined->name, inlined->count,
						 sizeof(char *), pms_compare_strings);
	for (size_t i = 0; i < inlined->count; i++) {
		struct pms_symbol other = { .linked = inlined->name[i] };

		if (pms_demangle(&binary->arena, &other) < 0)
			return -ENOMEM;
		if (!fnmatch(name, other.name, 0))
			return 1;
	}
	return 0;
}
