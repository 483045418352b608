/* SPDX-License-Identifier: MIT */
/* A program or library on disk, read through libdw, which is loaded on first use. */
#ifndef LIB_PROBES_BINARY_H
#define LIB_PROBES_BINARY_H

#include <elfutils/libdwfl.h>

#include "base/lazy.h"
#include "probes/files.h"

/* clang-format off */
#define PMS_LIBDW_CALLS(X) \
	X(dwarf_attr_integrate) X(dwarf_child) X(dwarf_formstring) X(dwarf_siblingof) X(dwarf_tag) \
	X(dwfl_begin) X(dwfl_end) X(dwarf_cu_info) X(dwfl_module_getelf) \
	X(dwfl_module_getsym_info) X(dwfl_module_getsymtab) X(dwfl_module_info) \
	X(dwfl_module_nextcu) X(dwfl_report_elf) X(dwfl_report_end) X(dwfl_standard_find_debuginfo) \
	X(elf_getdata) X(elf_getphdrnum) X(elf_getshdrstrndx) X(elf_nextscn) X(elf_rawfile) \
	X(elf_strptr) X(gelf_getdyn) X(gelf_getehdr) X(gelf_getnote) X(gelf_getphdr) X(gelf_getshdr) \
	X(elf_getscn) X(gelf_getrela) X(gelf_getsym)
/* clang-format on */

/* Addresses are those of the file's own headers. */
struct pms_binary {
	struct {
		PMS_LIBDW_CALLS(PMS_LAZY_FIELD)
	} lib;
	struct pms_arena arena;
	const char *path;
	int fd;
	struct stat status;	 /* when it was opened */
	struct pms_binary *next; /* that the host keeps */
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias; /* that libdw adds */

	/* Read by the first pms_binary_match(). */
	struct pms_symbol *symbol;
	size_t symbol_count, symbol_capacity;
	const struct pms_symbol **matches;
	struct pms_inlined *inlined;
};

struct pms_symbol {
	const char *name;      /* demangled, without parameters */
	const char *signature; /* demangled, with them */
	const char *linked;    /* mangled, without a version or a clone's suffix */
	uint64_t address, size;
	bool indirect; /* it only chooses an implementation, at load time */
	bool fragment; /* a piece that the compiler split off a function */
	bool local;
};

struct pms_symbols {
	const struct pms_symbol **symbol; /* the binary's, until its next match */
	size_t count;
};

/* Where a name without a slash is looked for, besides PATH and the loader's folders. */
struct pms_search {
	const char *program; /* whose run path applies, or NULL */
	int pid;	     /* whose mappings come first, even for a path; or 0 */
};

/* Cut "FILE:REST" at the first colon that is not half of "::". Returns REST, or NULL. */
char *pms_cut_file(char *text);

/* Find and open @name. The caller closes it. */
int pms_binary_find(const char *name, const struct pms_search *search, struct pms_binary **result,
		    pmustat_error *error);

/* -ENOEXEC if it is not an ELF file for this machine. */
int pms_binary_open(const char *path, struct pms_binary **result, pmustat_error *error);
void pms_binary_close(struct pms_binary *binary);

/* The one among these @count that is the same file as @binary, or NULL. */
struct pms_binary *pms_binary_twin(struct pms_binary *const *among, size_t count,
				   const struct pms_binary *binary);

/* Give it to the host. The next call takes @fresh, and returns the kept one if that is the same. */
void pms_binary_keep(pmustat_host *host, struct pms_binary *binary);
struct pms_binary *pms_binary_take_kept(pmustat_host *host, struct pms_binary *fresh);

/* The section called @name, or with NULL the code section that holds @address; or NULL. */
Elf_Scn *pms_binary_section(const struct pms_binary *binary, const char *name, uint64_t address,
			    GElf_Shdr *header);
const char *pms_binary_section_name(const struct pms_binary *binary, const GElf_Shdr *header);

/* The @size bytes that are loaded at @address, and their @offset in the file; or NULL. */
const unsigned char *pms_binary_bytes(const struct pms_binary *binary, uint64_t address,
				      uint64_t size, uint64_t *offset);

/*
 * The functions that the glob @pattern names, by name, with one symbol for each address. -ENOENT
 * says what else may have been meant. With @quiet, finding none is no failure.
 */
int pms_binary_match(struct pms_binary *binary, const char *pattern, bool quiet,
		     struct pms_symbols *found, pmustat_error *error);

/* The function that holds @address, by the symbols or the unwind tables. False if there is none. */
bool pms_binary_extent(const struct pms_binary *binary, uint64_t address, uint64_t *start,
		       uint64_t *size);

/* The file's own function that the loader would put in the GOT's @slot; or 0. */
uint64_t pms_binary_slot_target(const struct pms_binary *binary, uint64_t slot);

/*
 * Whether the debug information shows that @symbol was also inlined somewhere; or with NULL,
 * that a function called @name was. Returns 1, 0 or -ENOMEM.
 */
int pms_binary_inlines(struct pms_binary *binary, const struct pms_symbol *symbol,
		       const char *name);
void pms_inlined_free(struct pms_inlined *inlined);

extern const char pms_inlined_reason[];

/* Fill in the name and the signature from the linked name. Returns 0 or -ENOMEM. */
int pms_demangle(struct pms_arena *arena, struct pms_symbol *symbol);

/* Visit each static probe. @semaphore is 0 if it has none. */
typedef int pms_usdt_visitor(void *context, const char *provider, const char *name,
			     uint64_t address, uint64_t semaphore);
int pms_binary_usdts(const struct pms_binary *binary, pms_usdt_visitor *visit, void *context);

#endif
