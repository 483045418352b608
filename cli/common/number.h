/* SPDX-License-Identifier: MIT */
/* Numbers as text, several times faster than printf. */
#ifndef CLI_COMMON_NUMBER_H
#define CLI_COMMON_NUMBER_H

#include "common/out.h"

/* Room for any result of the format_ calls, which return its length and end it with a NUL. */
#define NUMBER_SIZE 448

size_t format_u64(char *text, uint64_t value);

/* @value / 10^@decimals, exactly, with that many decimals (at most 9). */
size_t format_decimal(char *text, uint64_t value, unsigned int decimals);

/* A finite @value, rounded to @decimals (at most 9). */
size_t format_fixed(char *text, double value, unsigned int decimals);

/* A finite @value with at least six significant digits, as a JSON number. */
size_t format_significant(char *text, double value);

/* Put commas between the thousands of a formatted number, in place. */
size_t group_thousands(char *text);

void out_u64(struct out *out, uint64_t value);
void out_decimal(struct out *out, uint64_t value, unsigned int decimals);
void out_fixed(struct out *out, double value, unsigned int decimals);

#endif
