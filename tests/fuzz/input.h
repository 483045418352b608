/* SPDX-License-Identifier: MIT */
/* An input as a file, and as lines of text. */
#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* This makes the folders of @path too. */
static inline void write_file(const char *path, const void *data, size_t size)
{
	char *folder = strdup(path);
	FILE *file;

	for (char *slash = folder; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(folder, 0755);
	}
	free(folder);
	file = fopen(path, "w");
	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		abort();
}

/* Cut the next line off *@rest; "" after the last. */
static inline const char *next_line(char **rest)
{
	return strsep(rest, "\n") ?: "";
}

#endif
