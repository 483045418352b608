// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling branches by their encoding. In valgrind's own code, some are folded away. */
#include "simulator.h"

#if defined(VGA_amd64)
static Bool is_prefix(UChar byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 ||
	       byte == 0xf0 || byte == 0xf2 || byte == 0xf3;
}

/* Intel's manual, volume 2, appendix A. */
Bool sim_is_branch(const UChar *code, UInt length)
{
	while (length > 1 && is_prefix(*code))
		code++, length--;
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
#elif defined(VGA_arm64)
/* Arm's manual, C4.1: the group of branches, less its exceptions and system instructions. */
Bool sim_is_branch(const UChar *code, UInt length)
{
	return length == 4 && (code[3] & 0x1c) == 0x14 && (code[3] & 0xfe) != 0xd4;
}
#endif
