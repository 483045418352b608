// SPDX-License-Identifier: MIT
/* Single instructions of each architecture. */
#include <string.h>

#include "probes/code.h"

#ifdef __x86_64__
#include <Zydis/Zydis.h>
#include <pthread.h>

#define ZYDIS_CALLS(X) X(ZydisDecoderInit) X(ZydisDecoderDecodeInstruction)

static struct {
	ZYDIS_CALLS(PMS_LAZY_FIELD)
} zydis;
static ZydisDecoder decoder;
static pmustat_error failure;

static void load(void)
{
	if (!pms_lazy_load(PMS_ZYDIS_SONAME, "libzydis4.0", ZYDIS_CALLS(PMS_LAZY_NAME), &zydis,
			   &failure))
		zydis.ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

/*
 * Linux refuses the lock and segment prefixes, traps and port access (arch/x86/kernel/uprobes.c).
 * It takes some VEX and EVEX instructions for jumps or nops, which would change the program.
 */
bool pms_can_probe(const struct pms_binary *binary, uint64_t address)
{
	static const char refused[] = "\xf0\x26\x2e\x36\x3e\xc4\xc5\x62\xcc\xcd\xcf\xf1\xf4\xfa\xfb"
				      "\x6c\x6d\x6e\x6f\xe4\xe5\xe6\xe7\xec\xed\xee\xef";
	const unsigned char *byte;
	uint64_t offset;

	while ((byte = pms_binary_bytes(binary, address++, 1, &offset)) && *byte &&
	       strchr("\x64\x65\x66\x67\xf2\xf3", *byte))
		;
	return byte && !memchr(refused, *byte, sizeof(refused) - 1);
}

bool pms_is_emulated(const struct pms_binary *binary, uint64_t address)
{
	uint64_t offset;
	const unsigned char *byte = pms_binary_bytes(binary, address, 2, &offset);

	return byte && ((byte[*byte == 0x41] & 0xf8) == 0x50 || *byte == 0x90 || *byte == 0xe8 ||
			*byte == 0xe9 || *byte == 0xeb);
}

/* [endbr64] [bnd] jmp *SLOT(%rip) */
uint64_t pms_plt_slot(const struct pms_binary *binary, uint64_t address)
{
	uint64_t offset;
	const unsigned char *start = pms_binary_bytes(binary, address, 11, &offset), *at = start;
	int32_t distance;

	if (!start)
		return 0;
	at += memcmp(at, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4;
	at += *at == 0xf2;
	memcpy(&distance, at + 2, sizeof(distance));
	return at[0] == 0xff && at[1] == 0x25 ? address + (at + 6 - start) + distance : 0;
}

int pms_decode(const unsigned char *bytes, size_t size, uint64_t address,
	       struct pms_instruction *instruction, pmustat_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	ZydisDecodedInstruction decoded;
	bool direct, relative;

	pthread_once(&once, load);
	if (failure.code && error)
		*error = failure;
	if (failure.code)
		return failure.code;
	if (!ZYAN_SUCCESS(
		    zydis.ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
		return -EILSEQ;
	direct = decoded.raw.imm[0].is_relative;
	relative = !direct && (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE);
	address += decoded.length;
	*instruction = (struct pms_instruction){ .length = decoded.length, .leaves = relative };
	if (decoded.mnemonic == ZYDIS_MNEMONIC_RET) {
		instruction->kind = PMS_RETURN;
	} else if (decoded.meta.category == ZYDIS_CATEGORY_COND_BR ||
		   decoded.mnemonic == ZYDIS_MNEMONIC_JMP) {
		if (direct || decoded.mnemonic == ZYDIS_MNEMONIC_JMP)
			instruction->kind = direct ? PMS_JUMP : PMS_INDIRECT_JUMP;
		instruction->target = direct ? address + decoded.raw.imm[0].value.s : 0;
	} else if (decoded.mnemonic == ZYDIS_MNEMONIC_POP ||
		   decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE ||
		   (decoded.mnemonic == ZYDIS_MNEMONIC_ADD && decoded.raw.modrm.mod == 3 &&
		    decoded.raw.modrm.rm == 4 && !decoded.raw.rex.B)) {
		instruction->kind = PMS_EPILOGUE;
	} else if (relative) {
		instruction->target = address + decoded.raw.disp.value;
	}
	return 0;
}

#elif defined(__aarch64__)
#include <endian.h>

/* The encodings are those of the Arm ARM, C4.1. */
static uint32_t word_of(const unsigned char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

/* Linux refuses exclusives, traps, most system instructions, and branches that authenticate. */
bool pms_can_probe(const struct pms_binary *binary, uint64_t address)
{
	uint64_t offset;
	const unsigned char *bytes = pms_binary_bytes(binary, address, 4, &offset);
	uint32_t word = bytes ? word_of(bytes) : 0;
	bool hint = (word & 0xfffff01f) == 0xd503201f, wait = hint && (word >> 5 & 0x7f) - 1 < 5;

	return word && !wait && (word & 0x3f800000) != 0x08000000 &&
	       (word & 0xff000000) != 0xd4000000 && (hint || (word & 0xffe00000) != 0xd5000000) &&
	       (word & 0xfe1ff800) != 0xd61f0800;
}

/* Branches, and instructions that use the program counter. */
bool pms_is_emulated(const struct pms_binary *binary, uint64_t address)
{
	uint64_t offset;
	const unsigned char *bytes = pms_binary_bytes(binary, address, 4, &offset);
	uint32_t word = bytes ? word_of(bytes) : 0;

	return (word & 0x1f000000) == 0x10000000 ||
	       ((word & 0x1c000000) == 0x14000000 && (word & 0xfe000000) != 0xd4000000);
}

static int64_t displacement(uint32_t word, int low, int bits)
{
	return (int64_t)((int32_t)(word << (32 - low - bits)) >> (32 - bits)) * 4;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
uint64_t pms_plt_slot(const struct pms_binary *binary, uint64_t address)
{
	uint64_t offset;
	const unsigned char *bytes = pms_binary_bytes(binary, address, 8, &offset);
	uint32_t page = bytes ? word_of(bytes) : 0, load = bytes ? word_of(bytes + 4) : 0;

	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	return (address & ~UINT64_C(0xfff)) +
	       (displacement(page, 5, 19) + (page >> 29 & 3)) * 4096 +
	       (uint64_t)(load >> 10 & 0xfff) * 8;
}

int pms_decode(const unsigned char *bytes, size_t size, uint64_t address,
	       struct pms_instruction *instruction, pmustat_error *error)
{
	uint32_t word = size < 4 ? 0 : word_of(bytes);

	(void)error;
	*instruction = (struct pms_instruction){ .kind = PMS_JUMP, .length = 4 };
	if ((word & 0xfc000000) == 0x14000000)
		instruction->target = address + displacement(word, 0, 26);
	else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		instruction->target = address + displacement(word, 5, 19);
	else if ((word & 0x7e000000) == 0x36000000)
		instruction->target = address + displacement(word, 5, 14);
	else if ((word & 0xfffff000) == 0xd65f0000)
		instruction->kind = PMS_RETURN;
	else
		instruction->kind =
			(word & 0xfefff000) == 0xd61f0000 ? PMS_INDIRECT_JUMP : PMS_PLAIN;
	/* Tail calls go through x16 or x17. */
	instruction->leaves = (word >> 6 & 0xf) == 8;
	return size < 4 ? -EILSEQ : 0;
}

#else

bool pms_can_probe(const struct pms_binary *binary, uint64_t address)
{
	uint64_t offset;

	return pms_binary_bytes(binary, address, 1, &offset);
}

#endif
