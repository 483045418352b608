// SPDX-License-Identifier: MIT
/* Walking the words of a formula. */
#include "tables/formula.h"

#include <stdio.h>
#include <string.h>

pms_string pms_rewrite_formula(struct pms_buffer *text, const char *formula, pms_word_writer *write,
			       void *context)
{
	pms_string start = text->size;

	if (!formula || !*formula)
		return 0;
	for (size_t length; *formula; formula += length) {
		char word[128];

		length = strspn(formula, PMS_WORD);
		/* A word that starts with a digit is a number, such as 1e9. */
		if (length && length < sizeof(word) && !strchr("0123456789.", *formula)) {
			snprintf(word, sizeof(word), "%.*s", (int)length, formula);
			length += write(context, word, formula + length);
		} else {
			length += !length;
			pms_buffer_add(text, formula, length);
		}
	}
	pms_buffer_add(text, "", 1);
	return start;
}
