/* SPDX-License-Identifier: MIT */
/* Output that is gathered in memory. */
#ifndef CLI_SERVE_PAGE_H
#define CLI_SERVE_PAGE_H

#include "common/out.h"

/* Start from all zero, and free() the text at the end. */
struct page {
	char *text;
	size_t length, capacity;
};

/* Empty @page, and make @out fill it. Its memory is kept: fresh pages cost more than the text. */
void page_begin(struct page *page, struct out *out);

#endif
