// SPDX-License-Identifier: MIT
/* Output that is gathered in memory. */
#include "serve/page.h"

#include <errno.h>
#include <stdlib.h>

static int append(struct out *out, const char *data, size_t length)
{
	struct page *page = out->context;

	if (length > page->capacity - page->length) {
		size_t capacity = 2 * (page->length + length);
		char *grown = realloc(page->text, capacity);

		if (!grown)
			return -ENOMEM;
		page->text = grown;
		page->capacity = capacity;
	}
	memcpy(page->text + page->length, data, length);
	page->length += length;
	return 0;
}

void page_begin(struct page *page, struct out *out)
{
	page->length = 0;
	out_init(out, -1);
	out->drain = append;
	out->context = page;
}
