// SPDX-License-Identifier: MIT
/* The memory of a record. */
#include "compare/record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/fail.h"

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		fail("out of memory");
	return memory;
}

int set_text(char **field, const char *text)
{
	char *copy = text ? strdup(text) : NULL;

	if (text && !copy)
		return fail("out of memory");
	free(*field);
	*field = copy;
	return 0;
}

/*
 * What a child inherits counts towards its peak memory even after its exec, and slows its start.
 * Values are kept out of the children, so that late runs are measured just like early ones.
 */
int series_reserve(struct series *series, size_t room)
{
	size_t size = room * sizeof(*series->value);
	void *memory;

	if (!room)
		return 0;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return fail("out of memory");
	madvise(memory, size, MADV_DONTFORK);
	series->value = memory;
	series->room = room;
	return 0;
}

void functions_free(struct functions *functions)
{
	for (size_t i = 0; i < functions->count; i++)
		free(functions->function[i].name);
	free(functions->function);
	*functions = (struct functions){ 0 };
}

static void result_free(struct result *result)
{
	for (size_t i = 0; i < result->unseen_count; i++)
		free(result->unseen[i].reason);
	free(result->unseen);
	for (size_t i = 0; i < result->series_count; i++) {
		struct series *series = &result->series[i];

		free(series->name);
		free(series->unit);
		free(series->definition);
		free(series->digest);
		free(series->label_kind);
		free(series->reason);
		functions_free(&series->functions);
		if (series->value)
			munmap(series->value, series->room * sizeof(*series->value));
	}
	free(result->series);
	free(result->command);
}

static void names_free(struct names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->name[i]);
	free(names->name);
}

void record_free(struct record *record)
{
	for (size_t i = 0; i < record->result_count; i++)
		result_free(&record->result[i]);
	free(record->result);
	names_free(&record->events);
	names_free(&record->metrics);
	free(record->machine);
	free(record->date);
	free(record->simulator);
	*record = (struct record){ 0 };
}
