// SPDX-License-Identifier: MIT
/* An ELF file's sections, segments, unwind tables and notes. */
#include "probes/binary.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

#define NT_STAPSDT 3

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static bool is_native(const struct pms_binary *binary)
{
	GElf_Ehdr header;

	return binary->lib.gelf_getehdr(binary->elf, &header) &&
	       header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_machine == __ehdr_start.e_machine &&
	       (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

/* libdw would take any FILE.debug on trust, and a stale one would put probes in the wrong places.
 */
static int find_no_debuginfo(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			     const char *path, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)context, (void)name, (void)base, (void)path, (void)link, (void)crc,
		(void)found;
	errno = 0;
	return -1;
}

static bool can_verify_debuginfo(const struct pms_binary *binary)
{
	GElf_Shdr header;

	return pms_binary_section(binary, ".note.gnu.build-id", 0, &header) ||
	       pms_binary_section(binary, ".gnu_debuglink", 0, &header);
}

static int load(struct pms_binary *binary, pmustat_error *error)
{
	int fd;

	binary->callbacks.find_debuginfo = binary->lib.dwfl_standard_find_debuginfo;
	binary->dwfl = binary->lib.dwfl_begin(&binary->callbacks);
	if (!binary->dwfl)
		return pms_no_memory(error);
	binary->fd = open(binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	fd = binary->fd < 0 || fstat(binary->fd, &binary->status) < 0
		     ? -1
		     : fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return pms_fail_system(error, pms_errno(), "cannot open %s", binary->path);
	binary->module = binary->lib.dwfl_report_elf(binary->dwfl, "", binary->path, fd, 0, true);
	if (!binary->module)
		pms_close(fd);
	else if (!binary->lib.dwfl_report_end(binary->dwfl, NULL, NULL))
		binary->elf = binary->lib.dwfl_module_getelf(binary->module, &binary->bias);
	if (binary->elf && is_native(binary)) {
		if (!can_verify_debuginfo(binary))
			binary->callbacks.find_debuginfo = find_no_debuginfo;
		return 0;
	}
	pms_error_set(error, -ENOEXEC, false,
		      "%s is not a 64-bit program or library for this machine", binary->path);
	pms_remedy(error, "if it is a script, name the file that has the function, as FILE:SYMBOL");
	return -ENOEXEC;
}

int pms_binary_open(const char *path, struct pms_binary **result, pmustat_error *error)
{
	struct pms_binary *binary = calloc(1, sizeof(*binary));
	int ret;

	if (!binary)
		return pms_no_memory(error);
	binary->fd = -1;
	binary->path = pms_arena_strdup(&binary->arena, path);
	ret = binary->path ? pms_lazy_load("libdw.so.1", "libdw1", PMS_LIBDW_CALLS(PMS_LAZY_NAME),
					   &binary->lib, error)
			   : pms_no_memory(error);
	if (!ret)
		ret = load(binary, error);
	if (ret < 0)
		pms_binary_close(binary);
	else
		*result = binary;
	return ret;
}

void pms_binary_close(struct pms_binary *binary)
{
	if (!binary)
		return;
	if (binary->dwfl)
		binary->lib.dwfl_end(binary->dwfl);
	pms_close(binary->fd);
	pms_inlined_free(binary->inlined);
	free(binary->symbol);
	pms_arena_free(&binary->arena);
	free(binary);
}

struct pms_binary *pms_binary_twin(struct pms_binary *const *among, size_t count,
				   const struct pms_binary *binary)
{
	for (size_t i = 0; i < count; i++)
		if (pms_is_same_file(&among[i]->status, &binary->status))
			return among[i];
	return NULL;
}

const char *pms_binary_section_name(const struct pms_binary *binary, const GElf_Shdr *header)
{
	size_t names = 0;

	binary->lib.elf_getshdrstrndx(binary->elf, &names);
	return binary->lib.elf_strptr(binary->elf, names, header->sh_name) ?: "";
}

Elf_Scn *pms_binary_section(const struct pms_binary *binary, const char *name, uint64_t address,
			    GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = binary->lib.elf_nextscn(binary->elf, section)))
		if (binary->lib.gelf_getshdr(section, header) &&
		    (name ? !strcmp(pms_binary_section_name(binary, header), name)
			  : (header->sh_flags & SHF_EXECINSTR) &&
				     address - header->sh_addr < header->sh_size))
			break;
	return section;
}

const unsigned char *pms_binary_bytes(const struct pms_binary *binary, uint64_t address,
				      uint64_t size, uint64_t *offset)
{
	size_t count = 0, file_size = 0;
	const char *file = binary->lib.elf_rawfile(binary->elf, &file_size);
	GElf_Phdr segment;

	binary->lib.elf_getphdrnum(binary->elf, &count);
	for (size_t i = 0; file && i < count; i++) {
		if (!binary->lib.gelf_getphdr(binary->elf, (int)i, &segment) ||
		    segment.p_type != PT_LOAD || size > segment.p_filesz ||
		    address - segment.p_vaddr > segment.p_filesz - size)
			continue;
		*offset = segment.p_offset + (address - segment.p_vaddr);
		if (*offset <= file_size && size <= file_size - *offset)
			return (const unsigned char *)file + *offset;
	}
	return NULL;
}

static int32_t word_at(const struct pms_binary *binary, uint64_t address)
{
	uint64_t offset;
	const void *bytes = pms_binary_bytes(binary, address, sizeof(int32_t), &offset);
	int32_t word = 0;

	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return word;
}

/* .eh_frame_hdr lists the functions in order. Linkers write it in only one encoding (LSB 10.6). */
static bool find_unwind_entry(const struct pms_binary *binary, uint64_t address, uint64_t *start,
			      uint64_t *size)
{
	static const unsigned char usual[] = { 1, 0x1b, 0x03, 0x3b };
	uint64_t base, low = 0, high, entry;
	GElf_Shdr header;
	int32_t encoding;

	if (!pms_binary_section(binary, ".eh_frame_hdr", 0, &header))
		return false;
	base = header.sh_addr;
	encoding = word_at(binary, base);
	high = (uint32_t)word_at(binary, base + 8);
	if (memcmp(&encoding, usual, sizeof(usual)) != 0 || !high)
		return false;
	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		*(base + word_at(binary, base + 12 + 8 * middle) <= address ? &low : &high) =
			middle;
	}
	*start = base + word_at(binary, base + 12 + 8 * low);
	entry = base + word_at(binary, base + 16 + 8 * low);
	*size = (uint32_t)word_at(binary, entry + 12);
	return entry + 8 + word_at(binary, entry + 8) == *start && address - *start < *size;
}

bool pms_binary_extent(const struct pms_binary *binary, uint64_t address, uint64_t *start,
		       uint64_t *size)
{
	if (find_unwind_entry(binary, address, start, size))
		return true;
	for (size_t i = 0; i < binary->symbol_count; i++) {
		*start = binary->symbol[i].address;
		*size = binary->symbol[i].size;
		if (address - *start < *size)
			return true;
	}
	return false;
}

uint64_t pms_binary_slot_target(const struct pms_binary *binary, uint64_t slot)
{
	GElf_Shdr header;
	Elf_Scn *section = pms_binary_section(binary, ".rela.plt", 0, &header);
	Elf_Data *data = section ? binary->lib.elf_getdata(section, NULL) : NULL;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && binary->lib.gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == slot &&
		    binary->lib.gelf_getsym(
			    binary->lib.elf_getdata(
				    binary->lib.elf_getscn(binary->elf, header.sh_link), NULL),
			    (int)GELF_R_SYM(relocation.r_info), &symbol))
			return symbol.st_shndx != SHN_UNDEF &&
					       GELF_ST_TYPE(symbol.st_info) == STT_FUNC
				       ? symbol.st_value
				       : 0;
	return 0;
}

/* A note has three addresses: the probe's, .stapsdt.base's when it was linked, the semaphore's. */
int pms_binary_usdts(const struct pms_binary *binary, pms_usdt_visitor *visit, void *context)
{
	GElf_Shdr header;
	Elf_Scn *section = pms_binary_section(binary, ".note.stapsdt", 0, &header);
	Elf_Data *data = section ? binary->lib.elf_getdata(section, NULL) : NULL;
	bool based = pms_binary_section(binary, ".stapsdt.base", 0, &header);
	size_t at = 0, owner, body;
	GElf_Nhdr note;
	int ret = 0;

	while (!ret && data && (at = binary->lib.gelf_getnote(data, at, &note, &owner, &body))) {
		const char *start = (const char *)data->d_buf + body, *end = start + note.n_descsz;
		const char *provider, *name;
		uint64_t address[3], moved;

		if (note.n_type != NT_STAPSDT || note.n_descsz <= sizeof(address) || end[-1])
			continue;
		memcpy(address, start, sizeof(address));
		provider = start + sizeof(address);
		name = strchr(provider, '\0') + 1;
		moved = based ? header.sh_addr - address[1] : 0;
		if (name < end)
			ret = visit(context, provider, name, address[0] + moved,
				    address[2] ? address[2] + moved : 0);
	}
	return ret;
}
