/* SPDX-License-Identifier: MIT */
/* Turning a vendor's formula into perf's language, a word at a time. */
#ifndef LIB_TABLES_FORMULA_H
#define LIB_TABLES_FORMULA_H

#include "tables/builder.h"

#define PMS_WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* Writes what @word stands for. Returns how many characters of @rest, which follows, it took too.
 */
typedef size_t pms_word_writer(void *context, const char *word, const char *rest);

/* Add @formula to @text as a string, with each word that is no number written by @write. */
pms_string pms_rewrite_formula(struct pms_buffer *text, const char *formula, pms_word_writer *write,
			       void *context);

#endif
