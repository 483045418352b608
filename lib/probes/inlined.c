// SPDX-License-Identifier: MIT
/* Which functions the debug information shows to have been inlined. */
#include <dwarf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/binary.h"

#define MOST_DEPTH 256

const char pms_inlined_reason[] =
	"the function was also inlined into some callers, and those calls are missing";

/* The linked names that are inlined in one compilation unit, in order. They are libdw's. */
struct pms_inlined {
	struct pms_inlined *next;
	const void *unit;
	const char **name;
	size_t count, capacity;
};

void pms_inlined_free(struct pms_inlined *inlined)
{
	for (; inlined; inlined = inlined->next)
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

		if (name && pms_grow(&inlined->name, &inlined->capacity, inlined->count + 1,
				     sizeof(name)) < 0)
			return -ENOMEM;
		if (name)
			inlined->name[inlined->count++] = name;
		if (depth + 1 < MOST_DEPTH && !binary->lib.dwarf_child(die, die + 1))
			depth++;
		else
			while (depth >= 0 &&
			       binary->lib.dwarf_siblingof(&path[depth], &path[depth]))
				depth--;
	}
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* NULL if memory runs out. */
static struct pms_inlined *inlined_in(struct pms_binary *binary, Dwarf_Die *unit)
{
	struct pms_inlined *inlined = binary->inlined;

	while (inlined && inlined->unit != unit->addr)
		inlined = inlined->next;
	if (inlined)
		return inlined;
	inlined = pms_arena_alloc(&binary->arena, 1, sizeof(*inlined));
	if (!inlined)
		return NULL;
	*inlined = (struct pms_inlined){ .next = binary->inlined, .unit = unit->addr };
	binary->inlined = inlined;
	if (collect(binary, unit, inlined) < 0)
		return NULL;
	if (inlined->count)
		qsort(inlined->name, inlined->count, sizeof(char *), compare_names);
	return inlined;
}

static int inlines_anywhere(struct pms_binary *binary, const char *pattern)
{
	Dwarf_Addr bias;

	for (Dwarf_Die *unit = NULL;
	     (unit = binary->lib.dwfl_module_nextcu(binary->module, unit, &bias));) {
		const struct pms_inlined *inlined = inlined_in(binary, unit);

		if (!inlined)
			return -ENOMEM;
		for (size_t i = 0; i < inlined->count; i++) {
			struct pms_symbol symbol = { .linked = inlined->name[i] };

			if (i && !strcmp(inlined->name[i - 1], symbol.linked))
				continue;
			if (pms_demangle(&binary->arena, &symbol) < 0)
				return -ENOMEM;
			if (!fnmatch(pattern, symbol.name, 0))
				return 1;
		}
	}
	return 0;
}

/* Unpacking a distribution's debug file takes longer than all the rest of the start. */
static bool is_quick_to_read(const struct pms_binary *binary)
{
	const char *path = NULL;
	GElf_Shdr header;

	binary->lib.dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
	return pms_binary_section(binary, ".debug_info", 0, &header) ||
	       (path && !pms_starts_with(path, "/usr/lib/debug/"));
}

int pms_binary_inlines(struct pms_binary *binary, const struct pms_symbol *symbol, const char *name)
{
	const struct pms_inlined *inlined;
	Dwarf_Addr bias;
	Dwarf_Die *unit;

	if (!symbol)
		return inlines_anywhere(binary, name);
	unit = is_quick_to_read(binary)
		       ? binary->lib.dwfl_module_addrdie(binary->module,
							 symbol->address + binary->bias, &bias)
		       : NULL;
	if (!unit)
		return 0;
	inlined = inlined_in(binary, unit);
	if (!inlined)
		return -ENOMEM;
	return inlined->count && bsearch(&symbol->linked, inlined->name, inlined->count,
					 sizeof(char *), compare_names);
}
