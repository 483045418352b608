// SPDX-License-Identifier: MIT
/*
 * In place of lib/tables/attached.c. The index is cut into pieces, each compressed alone, so that a
 * run unpacks little more than its own CPU's table. Every run needs the first, which is short.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "attachments.h"
#include "tables/attached.h"

/* As in build.py. */
#define FIRST_BYTES (32 << 10)
#define PIECE_BYTES (1 << 20)

struct piece {
	char name[48];
	size_t start, end, packed_bytes;
};

static struct piece piece_at(size_t number)
{
	struct piece piece = { .end = FIRST_BYTES + number * PIECE_BYTES };

	piece.start = number ? piece.end - PIECE_BYTES : 0;
	snprintf(piece.name, sizeof(piece.name), "tables.index.%02zu.zst", number);
	piece.packed_bytes = attachment_size(piece.name);
	return piece;
}

size_t pms_attached_room(void)
{
	struct piece piece = piece_at(0);

	for (size_t number = 1; piece.packed_bytes; number++)
		piece = piece_at(number);
	return piece.start;
}

static int unpack_piece(const struct piece *piece, char *index)
{
	void *packed = malloc(piece->packed_bytes);
	int ret = packed ? attachment_read(piece->name, packed) : -ENOMEM;

	if (!ret && ZSTD_isError(ZSTD_decompress(index + piece->start, piece->end - piece->start,
						 packed, piece->packed_bytes)))
		ret = -EBADMSG;
	free(packed);
	return ret;
}

int pms_attached_unpack(void *index, size_t offset, size_t size)
{
	for (size_t number = 0;; number++) {
		struct piece piece = piece_at(number);
		int ret;

		if (!piece.packed_bytes)
			return -EBADMSG;
		ret = piece.end > offset ? unpack_piece(&piece, index) : 0;
		if (ret < 0 || piece.end >= offset + size)
			return ret;
	}
}
