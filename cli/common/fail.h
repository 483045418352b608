/* SPDX-License-Identifier: MIT */
/* Telling the user what went wrong. Each call writes to stderr and returns EXIT_OWN. */
#ifndef CLI_COMMON_FAIL_H
#define CLI_COMMON_FAIL_H

#include <pmustat/pmustat.h>

#define EXIT_OWN 125

__attribute__((format(printf, 1, 2))) int fail(const char *format, ...);

/* The message and the remedy. With @input, the text that the offset refers to, points at it. */
int fail_with(const pmustat_error *error, const char *input);

/* Flush @out, which writes to @what; 0, or EXIT_OWN if anything could not be written. */
struct out;
int finish_output(struct out *out, const char *what);

/* Write a help text to stdout; as finish_output(). */
int print_text(const char *text);

#endif
