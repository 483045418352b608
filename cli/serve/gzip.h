/* SPDX-License-Identifier: MIT */
/* Compressed answers. */
#ifndef CLI_SERVE_GZIP_H
#define CLI_SERVE_GZIP_H

#include "serve/page.h"

/* Whether this value of Accept-Encoding, which may be NULL, asks for gzip. */
bool accepts_gzip(const char *codings);

/* Fill @packed with @plain. If memory runs out, returns false and leaves @packed empty. */
bool gzip_page(const struct page *plain, struct page *packed);

#endif
