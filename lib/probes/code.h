/* SPDX-License-Identifier: MIT */
/* What a probe needs to know of machine code. */
#ifndef LIB_PROBES_CODE_H
#define LIB_PROBES_CODE_H

#include "probes/binary.h"

/* Whether the kernel can run the instruction at @address under a probe. It fails silently if not.
 */
bool pms_can_probe(const struct pms_binary *binary, uint64_t address);

/* Whether it emulates that instruction, which is far cheaper than stepping through it. */
bool pms_is_emulated(const struct pms_binary *binary, uint64_t address);

#define PMS_UNSAFE_PROBE "it begins with an instruction that the kernel cannot probe safely"

enum pms_way {
	PMS_WAY_RETURN,
	PMS_WAY_LOOP,	 /* a jump back to the start of the same function */
	PMS_WAY_TAIL,	 /* a jump to other code, whose ways out are listed too */
	PMS_WAY_UNKNOWN, /* a jump that cannot be followed, such as to another library */
};

struct pms_ways_out {
	struct pms_way_out {
		enum pms_way way;
		uint64_t address, target;
	} * item; /* malloc-ed */
	size_t count, capacity;
};

/*
 * Replace @ways with the instructions at which a call of @symbol may end, through its tail calls
 * too. -EILSEQ, with no message, if its code cannot be told from data for sure.
 */
int pms_find_ways_out(const struct pms_binary *binary, const struct pms_symbol *symbol,
		      struct pms_ways_out *ways, pmustat_error *error);

/* Whether @symbol has a jump to its own first instruction. Returns 1, 0 or -errno. */
int pms_loops_to_start(const struct pms_binary *binary, const struct pms_symbol *symbol,
		       pmustat_error *error);

/* go.c */
bool pms_is_go(const struct pms_binary *binary);

/*
 * A Go function starts again whenever its stack has had to grow, or it has been preempted there.
 * Give the first instruction that each call of @symbol reaches once.
 */
int pms_go_entry(const struct pms_binary *binary, const struct pms_symbol *symbol, uint64_t *entry,
		 pmustat_error *error);

/* decode.c */
struct pms_instruction {
	enum {
		PMS_PLAIN,
		PMS_EPILOGUE, /* restores the caller's registers or stack */
		PMS_RETURN,
		PMS_JUMP,
		PMS_INDIRECT_JUMP,
	} kind;
	unsigned int length;
	uint64_t target; /* of a jump; of another, the address that it refers to, or 0 */
	bool leaves;	 /* an indirect jump that is a tail call wherever it stands */
};

/* The GOT slot that the PLT entry at @address jumps through; or 0. */
uint64_t pms_plt_slot(const struct pms_binary *binary, uint64_t address);

/* -EILSEQ, with no message, if the @size bytes begin with no instruction. */
int pms_decode(const unsigned char *bytes, size_t size, uint64_t address,
	       struct pms_instruction *instruction, pmustat_error *error);

#endif
