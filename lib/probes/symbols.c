// SPDX-License-Identifier: MIT
/* Finding a file's functions by name. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/binary.h"

/* A clone stands for the whole function in some of its calls; a fragment is only a piece of it. */
static size_t base_length(const char *text, bool *fragment)
{
	static const char *const suffixes[] = { ".cold",  ".part.",	".isra.",     ".constprop.",
						".llvm.", ".lto_priv.", ".localalias" };
	size_t length = strcspn(text, "@");

	for (size_t i = 0; strchr(text, '.') && i < PMS_COUNT(suffixes); i++) {
		const char *suffix = strstr(text, suffixes[i]);

		*fragment |= suffix && i < 2;
		if (suffix && (size_t)(suffix - text) < length)
			length = suffix - text;
	}
	return length;
}

static int read_symbols(struct pms_binary *binary)
{
	int count = binary->lib.dwfl_module_getsymtab(binary->module);

	if (pms_grow(&binary->symbol, &binary->symbol_capacity, count > 0 ? count : 1,
		     sizeof(*binary->symbol)) < 0)
		return -ENOMEM;
	for (int i = 1; i < count; i++) {
		struct pms_symbol *symbol = &binary->symbol[binary->symbol_count];
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym entry;
		const char *text = binary->lib.dwfl_module_getsym_info(
			binary->module, i, &entry, &address, &section, NULL, NULL);
		int type = text ? GELF_ST_TYPE(entry.st_info) : STT_NOTYPE;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || section == SHN_UNDEF || !*text)
			continue;
		*symbol = (struct pms_symbol){ .address = address - binary->bias,
					       .size = entry.st_size,
					       .indirect = type == STT_GNU_IFUNC,
					       .local = GELF_ST_BIND(entry.st_info) == STB_LOCAL };
#ifdef __powerpc64__
		/* Calls from within the file skip the first instructions. */
		symbol->address += PPC64_LOCAL_ENTRY_OFFSET(entry.st_other);
#endif
		symbol->linked = pms_arena_strndup(&binary->arena, text,
						   base_length(text, &symbol->fragment));
		if (!symbol->linked || pms_demangle(&binary->arena, symbol) < 0)
			return -ENOMEM;
		binary->symbol_count++;
	}
	return 0;
}

static bool is_called(const struct pms_symbol *symbol, const char *name)
{
	return !strcmp(symbol->name, name) || !strcmp(symbol->linked, name) ||
	       !strcmp(symbol->signature, name);
}

/* Of the names for one address, the public and plain one comes first. */
static int by_address(const void *left, const void *right)
{
	const struct pms_symbol *a = *(void *const *)left, *b = *(void *const *)right;

	return PMS_ORDER(a->address, b->address) ?: PMS_ORDER(a->local, b->local) ?:
	       PMS_ORDER(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       PMS_ORDER(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

static int by_name(const void *left, const void *right)
{
	const struct pms_symbol *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->name, b->name) ?: PMS_ORDER(a->address, b->address);
}

static void drop_aliases(struct pms_symbols *found)
{
	size_t kept = 0;

	qsort(found->symbol, found->count, sizeof(void *), by_address);
	for (size_t i = 0; i < found->count; i++)
		if (!kept || found->symbol[i]->address != found->symbol[kept - 1]->address)
			found->symbol[kept++] = found->symbol[i];
	found->count = kept;
	qsort(found->symbol, found->count, sizeof(void *), by_name);
}

static const char *suggest(const struct pms_binary *binary, struct pms_suggestion *suggestion)
{
	size_t length = strlen(suggestion->wanted);

	for (size_t i = 0; i < binary->symbol_count; i++) {
		const char *name = binary->symbol[i].name, *end = strchr(name, '\0');

		if ((size_t)(end - name) > length && end[-length - 1] == ':' &&
		    !strcmp(end - length, suggestion->wanted))
			return name;
		if (!binary->symbol[i].fragment)
			pms_suggest(suggestion, name);
	}
	return suggestion->best;
}

static bool imports(const struct pms_binary *binary, const char *name)
{
	for (int i = binary->lib.dwfl_module_getsymtab(binary->module); --i > 0;) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym entry;
		const char *text = binary->lib.dwfl_module_getsym_info(
			binary->module, i, &entry, &address, &section, NULL, NULL);

		if (text && section == SHN_UNDEF && pms_starts_with(text, name) &&
		    strcspn(text, "@") == strlen(name))
			return true;
	}
	return false;
}

static int explain_missing(struct pms_binary *binary, const char *pattern, pmustat_error *error)
{
	struct pms_suggestion suggestion = { .wanted = pattern };
	int inlined = pms_binary_inlines(binary, NULL, pattern);
	const char *near = suggest(binary, &suggestion);
	GElf_Shdr header;

	if (inlined < 0)
		return pms_no_memory(error);
	pms_error_set(error, -ENOENT, false, "%s has no function '%s'%s", binary->path, pattern,
		      inlined ? ": it was inlined into its callers" : "");
	if (inlined)
		pms_remedy(error, "name a caller, or build it with __attribute__((noinline))");
	else if (imports(binary, pattern))
		pms_remedy(error,
			   "it calls one in a library: write LIBRARY:%s, with a name from `ldd %s`",
			   pattern, binary->path);
	else if (*near)
		pms_remedy(error, "did you mean '%s'?", near);
	else
		pms_remedy(error, "%sif it is in a library, name that too, as in libc.so.6:malloc",
			   pms_binary_section(binary, ".symtab", 0, &header)
				   ? ""
				   : "the file is stripped, and may need its debug package; ");
	return -ENOENT;
}

/* An indirect function's code runs once, at load time, so a probe on it would give a false 1. */
static int refuse_indirect(const struct pms_binary *binary, const char *name, pmustat_error *error)
{
	pms_error_set(error, -EOPNOTSUPP, false,
		      "'%s' in %s only chooses an implementation for this CPU, at load time", name,
		      binary->path);
	pms_remedy(error,
		   "name the implementations, as in '__%s_*', which may need the debug package",
		   name);
	return -EOPNOTSUPP;
}

int pms_binary_match(struct pms_binary *binary, const char *pattern, bool quiet,
		     struct pms_symbols *found, pmustat_error *error)
{
	bool indirect = false;

	if (!binary->symbol && read_symbols(binary) < 0)
		return pms_no_memory(error);
	if (!binary->matches)
		binary->matches =
			pms_arena_alloc(&binary->arena, binary->symbol_count + 1, sizeof(void *));
	*found = (struct pms_symbols){ binary->matches, 0 };
	if (!found->symbol)
		return pms_no_memory(error);
	/* A name such as operator* or operator[] is no glob. */
	for (int glob = 0; !found->count && glob <= pms_is_glob(pattern); glob++) {
		for (size_t i = 0; i < binary->symbol_count; i++) {
			const struct pms_symbol *symbol = &binary->symbol[i];

			if (symbol->fragment || (glob ? fnmatch(pattern, symbol->name, 0)
						      : !is_called(symbol, pattern)))
				continue;
			indirect |= symbol->indirect && !glob;
			if (!symbol->indirect)
				found->symbol[found->count++] = symbol;
		}
	}
	drop_aliases(found);
	if (quiet)
		return 0;
	if (indirect)
		return refuse_indirect(binary, pattern, error);
	return found->count ? 0 : explain_missing(binary, pattern, error);
}
