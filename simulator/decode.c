// SPDX-License-Identifier: GPL-2.0-or-later
/* What an instruction's encoding says of it, where valgrind's translation would mislead. */
#include "simulator.h"

#if defined(VGA_amd64)
static Bool is_prefix(UChar byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 ||
	       byte == 0xf0 || byte == 0xf2 || byte == 0xf3;
}

static const UChar *skip_prefixes(const UChar *code, UInt *length)
{
	while (*length > 1 && is_prefix(*code))
		code++, --*length;
	return code;
}

/* Intel's manual, volume 2, appendix A. */
Bool sim_is_branch(const UChar *code, UInt length)
{
	code = skip_prefixes(code, &length);
	switch (*code) {
	case 0x70 ... 0x7f: /* Jcc */
	case 0xe0 ... 0xe3: /* LOOP, JRCXZ */
	case 0xc2 ... 0xc3: /* RET */
	case 0xe8 ... 0xeb: /* CALL, JMP */
		return True;
	case 0x0f: /* Jcc */
		return length > 1 && (code[1] & 0xf0) == 0x80;
	case 0xff: /* CALL and JMP through a pointer are /2 to /5 */
		return length > 1 && (code[1] >> 3 & 7) >= 2 && (code[1] >> 3 & 7) <= 5;
	default:
		return False;
	}
}

/* valgrind runs BT, BTS, BTR and BTC of two registers on a copy that it puts on the stack. */
UInt sim_false_accesses(const UChar *code, UInt length)
{
	code = skip_prefixes(code, &length);
	return length == 3 && code[0] == 0x0f && (code[1] & 0xe7) == 0xa3 && code[2] >= 0xc0
		       ? 1 << SIM_LOADS | 1 << SIM_STORES
		       : 0;
}
#elif defined(VGA_arm64)
/* Arm's manual, C4.1: the group of branches, less its exceptions and system instructions. */
Bool sim_is_branch(const UChar *code, UInt length)
{
	return length == 4 && (code[3] & 0x1c) == 0x14 && (code[3] & 0xfe) != 0xd4;
}

/* valgrind is told to run exclusive stores as a load and a swap. CASP has a like encoding. */
UInt sim_false_accesses(const UChar *code, UInt length)
{
	UInt word = length == 4 ? *(const UInt *)code : 0;

	return (word & 0x3fc00000) == 0x08000000 && (word & 0x80200000) != 0x00200000
		       ? 1 << SIM_LOADS
		       : 0;
}
#endif
