// SPDX-License-Identifier: MIT
/* What is special about Go programs. */
#include "probes/code.h"

/* Instructions: the stack check, and the block that grows the stack with its arguments saved. */
#define LONGEST_CHECK 8
#define LONGEST_GROWTH 128

bool pms_is_go(const struct pms_binary *binary)
{
	GElf_Shdr header;

	return pms_binary_section(binary, ".go.buildinfo", 0, &header) ||
	       pms_binary_section(binary, ".gopclntab", 0, &header);
}

#if defined(__x86_64__) || defined(__aarch64__)

/* Decode the instruction of @symbol at @address, and step past it. */
static int step(const struct pms_binary *binary, const struct pms_symbol *symbol, uint64_t *address,
		struct pms_instruction *now, pmustat_error *error)
{
	uint64_t at = *address - symbol->address, offset;
	const unsigned char *bytes =
		at < symbol->size ? pms_binary_bytes(binary, *address, symbol->size - at, &offset)
				  : NULL;
	int ret = bytes ? pms_decode(bytes, symbol->size - at, *address, now, error) : -EILSEQ;

	if (!ret)
		*address += now->length;
	return ret;
}

/* Whether the code at @address runs straight to a jump back to the start. */
static bool restarts(const struct pms_binary *binary, const struct pms_symbol *symbol,
		     uint64_t address)
{
	struct pms_instruction now;

	for (int i = 0; i < LONGEST_GROWTH && !step(binary, symbol, &address, &now, NULL); i++)
		if (now.kind != PMS_PLAIN && now.kind != PMS_EPILOGUE)
			return now.kind == PMS_JUMP && now.target == symbol->address;
	return false;
}

int pms_go_entry(const struct pms_binary *binary, const struct pms_symbol *symbol, uint64_t *entry,
		 pmustat_error *error)
{
	uint64_t address = symbol->address;
	struct pms_instruction now;
	int ret = 0;

	*entry = address;
	for (int i = 0; i < LONGEST_CHECK && !(ret = step(binary, symbol, &address, &now, error));
	     i++) {
		if (now.kind == PMS_PLAIN || now.kind == PMS_EPILOGUE)
			continue;
		if (now.kind != PMS_JUMP || !restarts(binary, symbol, now.target))
			break;
		*entry = address;
	}
	return ret == -EILSEQ ? 0 : ret;
}

#else

int pms_go_entry(const struct pms_binary *binary, const struct pms_symbol *symbol, uint64_t *entry,
		 pmustat_error *error)
{
	(void)symbol;
	(void)entry;
	return pms_fail(error, -EOPNOTSUPP,
			"%s is a Go program, whose calls can be counted only on x86-64 and arm64",
			binary->path);
}

#endif
