/* SPDX-License-Identifier: MIT */
/* The pieces of Prometheus's text format, version 0.0.4. */
#ifndef CLI_SERVE_SYNTAX_H
#define CLI_SERVE_SYNTAX_H

#include "common/out.h"

/* The HELP and TYPE lines. A name that ends in _total is a counter, any other a gauge. */
void out_family(struct out *out, const char *name, const char *help);

/*
 * @before and a quoted value, as in out_label(out, "{event=", name); nothing if the value is NULL
 * or empty. Control characters, and bytes that are not UTF-8, become the text \xNN.
 */
void out_label(struct out *out, const char *before, const char *value);

/* A family of one sample without labels, whose value is @value / 10^@decimals. */
void out_single(struct out *out, const char *name, const char *help, uint64_t value,
		unsigned int decimals);

#endif
