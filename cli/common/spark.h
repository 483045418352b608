/* SPDX-License-Identifier: MIT */
/* The cells of a picture that is one line high. */
#ifndef CLI_COMMON_SPARK_H
#define CLI_COMMON_SPARK_H

#include <langinfo.h>
#include <locale.h>
#include <stdbool.h>
#include <string.h>

#define SPARK_LEVELS 8

/* It sets the process's LC_CTYPE. */
static inline bool locale_is_unicode(void)
{
	return setlocale(LC_CTYPE, "") && !strcmp(nl_langinfo(CODESET), "UTF-8");
}

/* @level is from 0, a blank, to SPARK_LEVELS. */
static inline const char *spark_cell(size_t level, bool unicode)
{
	static const char blocks[][4] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char marks[][4] = { " ", ".", ".", ":", ":", "+", "+", "#", "#" };

	return (unicode ? blocks : marks)[level];
}

#endif
