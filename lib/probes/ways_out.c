// SPDX-License-Identifier: MIT
/*
 * Where a function ends. The kernel's return probe would be simpler, but it replaces the return
 * address on the stack, which breaks C++ exceptions, backtraces, coroutines and dlsym(RTLD_NEXT).
 * A probe on each return instruction changes nothing that the program can see.
 */
#include <stdlib.h>
#include <string.h>

#include "probes/code.h"

/* Of one function: its own code, its cold parts, and the functions that it tail-calls. */
#define MOST_PIECES 64

enum {
	STARTS = 1,
	JUMPED_TO = 2
};

struct piece {
	uint64_t start, size;
};

struct search {
	const struct pms_binary *binary;
	struct pms_ways_out *ways;
	pmustat_error *error;
	struct piece piece[MOST_PIECES];
	size_t pieces;
};

static int add_way(struct search *search, enum pms_way way, uint64_t address, uint64_t target)
{
	struct pms_ways_out *ways = search->ways;

	if (!pms_can_probe(search->binary, address))
		return way == PMS_WAY_RETURN || way == PMS_WAY_LOOP ? -EILSEQ : 0;
	if (pms_grow(&ways->item, &ways->capacity, ways->count + 1, sizeof(*ways->item)) < 0)
		return pms_no_memory(search->error);
	ways->item[ways->count++] = (struct pms_way_out){ way, address, target };
	return 0;
}

/* Returns false if the code at @target will not be searched. */
static bool follow(struct search *search, uint64_t target)
{
	struct piece *next = &search->piece[search->pieces];

	for (const struct piece *piece = search->piece; piece < next; piece++)
		if (target - piece->start < piece->size)
			return true;
	if (search->pieces == MOST_PIECES ||
	    !pms_binary_extent(search->binary, target, &next->start, &next->size))
		return false;
	search->pieces++;
	return true;
}

/* A library calls its own public functions through the PLT too. */
static int add_jump_out(struct search *search, uint64_t address, uint64_t target)
{
	const struct pms_binary *binary = search->binary;
	GElf_Shdr header;

	if (!pms_binary_section(binary, NULL, target, &header))
		target = 0;
	else if (strstr(pms_binary_section_name(binary, &header), "plt"))
		target = pms_binary_slot_target(binary, pms_plt_slot(binary, target));
	return add_way(search, target && follow(search, target) ? PMS_WAY_TAIL : PMS_WAY_UNKNOWN,
		       address, target);
}

/*
 * A probe in data would change it. So the whole piece must decode, its jumps must land on
 * instructions, and it may refer to its own inside only if that can be for a computed goto.
 */
static int scan(struct search *search, struct piece piece, const unsigned char *bytes,
		unsigned char *marks)
{
	struct pms_instruction now;
	bool in_epilogue = false;
	bool refers_inside = false, computes = false;
	int ret = 0;

	for (uint64_t at = 0; !ret && at < piece.size; at += now.length) {
		uint64_t address = piece.start + at, inside;

		ret = pms_decode(bytes + at, piece.size - at, address, &now, search->error);
		if (ret < 0)
			return ret;
		marks[at] |= STARTS;
		inside = now.target - piece.start;
		computes |= now.kind == PMS_INDIRECT_JUMP;
		if (now.kind == PMS_RETURN)
			ret = add_way(search, PMS_WAY_RETURN, address, 0);
		else if (now.kind == PMS_INDIRECT_JUMP && (now.leaves || in_epilogue))
			ret = add_way(search, PMS_WAY_UNKNOWN, address, 0);
		else if (now.kind != PMS_JUMP)
			refers_inside |= now.target && inside && inside < piece.size;
		else if (!inside)
			ret = add_way(search, PMS_WAY_LOOP, address, now.target);
		else if (inside >= piece.size)
			ret = add_jump_out(search, address, now.target);
		else
			marks[inside] |= JUMPED_TO;
		if (now.kind != PMS_PLAIN)
			in_epilogue = now.kind == PMS_EPILOGUE;
	}
	/* glibc jumps over lock prefixes. */
	for (uint64_t at = 1; !ret && at < piece.size; at++)
		if (marks[at] == JUMPED_TO && bytes[at - 1] != 0xf0)
			ret = -EILSEQ;
	return !ret && refers_inside && !computes ? -EILSEQ : ret;
}

static bool find_first_piece(const struct pms_binary *binary, const struct pms_symbol *symbol,
			     struct piece *piece)
{
	*piece = (struct piece){ symbol->address, symbol->size };
	return symbol->size ||
	       pms_binary_extent(binary, symbol->address, &piece->start, &piece->size);
}

int pms_find_ways_out(const struct pms_binary *binary, const struct pms_symbol *symbol,
		      struct pms_ways_out *ways, pmustat_error *error)
{
	struct search search = { binary, ways, error, .pieces = 1 };

	ways->count = 0;
	if (!find_first_piece(binary, symbol, search.piece))
		return -EILSEQ;
	for (size_t i = 0; i < search.pieces; i++) {
		struct piece piece = search.piece[i];
		size_t before = ways->count, pieces = search.pieces;
		uint64_t offset;
		const unsigned char *bytes =
			pms_binary_bytes(binary, piece.start, piece.size, &offset);
		unsigned char *marks = bytes ? calloc(piece.size, 1) : NULL;
		int ret = !bytes  ? -EILSEQ
			  : marks ? scan(&search, piece, bytes, marks)
				  : pms_no_memory(error);

		free(marks);
		if (ret < 0 && (ret != -EILSEQ || !i))
			return ret;
		/* A call that ends in such a piece is seen not to have returned. */
		if (ret < 0) {
			ways->count = before;
			search.pieces = pieces;
		}
	}
	return 0;
}

/* Unlike the search above, this puts no probe anywhere, and so reads on as far as it can decode. */
int pms_loops_to_start(const struct pms_binary *binary, const struct pms_symbol *symbol,
		       pmustat_error *error)
{
	struct pms_instruction now;
	const unsigned char *bytes;
	struct piece piece;
	uint64_t offset;
	int ret = 0;

	if (!find_first_piece(binary, symbol, &piece))
		return 0;
	bytes = pms_binary_bytes(binary, piece.start, piece.size, &offset);
	for (uint64_t at = 0; bytes && at < piece.size; at += now.length) {
		ret = pms_decode(bytes + at, piece.size - at, piece.start + at, &now, error);
		if (ret < 0)
			break;
		if (now.kind == PMS_JUMP && now.target == symbol->address)
			return 1;
	}
	return ret == -EILSEQ ? 0 : ret;
}
