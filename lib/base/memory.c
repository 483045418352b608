// SPDX-License-Identifier: MIT
/* Arenas and arrays. */
#include "base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_SIZE 8192

struct pms_arena_block {
	struct pms_arena_block *next;
	max_align_t data[];
};

static void *add_block(struct pms_arena *arena, size_t size)
{
	struct pms_arena_block *block = malloc(sizeof(*block) + size);

	if (!block)
		return NULL;
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *pms_arena_alloc(struct pms_arena *arena, size_t count, size_t size)
{
	size_t bytes;
	char *room;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		return NULL;
	bytes = ((bytes ? bytes : 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (bytes > BLOCK_SIZE / 4) {
		room = add_block(arena, bytes);
		return room ? memset(room, 0, bytes) : NULL;
	}
	if (bytes > arena->left) {
		/* Most arenas stay small, and each page that the heap grows by is a fault. */
		size_t block = arena->next ? BLOCK_SIZE : BLOCK_SIZE / 4;

		room = add_block(arena, block);
		if (!room)
			return NULL;
		arena->next = room;
		arena->left = block;
	}
	room = arena->next;
	arena->next += bytes;
	arena->left -= bytes;
	return memset(room, 0, bytes);
}

char *pms_arena_strndup(struct pms_arena *arena, const char *text, size_t length)
{
	char *copy = pms_arena_alloc(arena, length + 1, 1);

	return copy ? memcpy(copy, text, length) : NULL;
}

char *pms_arena_strdup(struct pms_arena *arena, const char *text)
{
	return pms_arena_strndup(arena, text, strlen(text));
}

char *pms_arena_printf(struct pms_arena *arena, const char *format, ...)
{
	va_list arguments;
	char *text, *copy;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return NULL;
	copy = pms_arena_strndup(arena, text, length);
	free(text);
	return copy;
}

void pms_arena_free(struct pms_arena *arena)
{
	while (arena->blocks) {
		struct pms_arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct pms_arena){ 0 };
}

int pms_grow(void *array, size_t *capacity, size_t needed, size_t size)
{
	size_t grown = *capacity ? *capacity * 2 : 8;
	char *items;

	if (needed <= *capacity)
		return 0;
	if (grown < needed)
		grown = needed;
	memcpy(&items, array, sizeof(items));
	items = reallocarray(items, grown, size);
	if (!items)
		return -ENOMEM;
	memset(items + *capacity * size, 0, (grown - *capacity) * size);
	memcpy(array, &items, sizeof(items));
	*capacity = grown;
	return 0;
}

int pms_compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int pms_compare_ids(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

size_t pms_lower_bound(const void *key, const void *array, size_t count, size_t size,
		       int (*compare)(const void *key, const void *item))
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (compare(key, (const char *)array + middle * size) > 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
