/* SPDX-License-Identifier: MIT */
/* Arenas, for what lives as long as its owner, and growing arrays. */
#ifndef LIB_BASE_MEMORY_H
#define LIB_BASE_MEMORY_H

#include "base/error.h"

#define PMS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* All zero is an empty arena. Each call returns NULL when memory runs out. */
struct pms_arena {
	struct pms_arena_block *blocks;
	char *next;
	size_t left;
};

/* Zeroed room for @count items. */
void *pms_arena_alloc(struct pms_arena *arena, size_t count, size_t size);
char *pms_arena_strndup(struct pms_arena *arena, const char *text, size_t length);
char *pms_arena_strdup(struct pms_arena *arena, const char *text);
PMS_PRINTF(2, 3) char *pms_arena_printf(struct pms_arena *arena, const char *format, ...);
void pms_arena_free(struct pms_arena *arena);

/*
 * Make the malloc-ed array whose pointer is at @array hold at least @needed items; new room is
 * zeroed. Returns 0 or -ENOMEM.
 */
int pms_grow(void *array, size_t *capacity, size_t needed, size_t size);

#endif
