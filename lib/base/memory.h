/* SPDX-License-Identifier: MIT */
/* Arenas, for what lives as long as its owner, and arrays that grow and are sorted. */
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

/* Add an item at the end of such an array, and yield the same. The item must not use @count. */
#define pms_append(array, count, capacity, ...)                                     \
	(pms_grow(&(array), &(capacity), (count) + 1, sizeof(__typeof__(*(array)))) \
		 ?: ((array)[(count)++] = (__VA_ARGS__), 0))

/* For tdestroy(), where the tree does not own its items. */
static inline void pms_free_nothing(void *item)
{
	(void)item;
}

/* -1, 0 or 1, for a comparison function. */
#define PMS_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* These order items that are, or begin with, a pointer to a string; and an int from -1 up. */
int pms_compare_strings(const void *a, const void *b);
int pms_compare_ids(const void *a, const void *b);

/* As bsearch(), but returns the index of the first item that is not before @key, or @count. */
size_t pms_lower_bound(const void *key, const void *array, size_t count, size_t size,
		       int (*compare)(const void *key, const void *item));

#endif
