// SPDX-License-Identifier: MIT
/* gzip, by zlib. */
#include "serve/gzip.h"

#include <stdlib.h>
#include <strings.h>
#include <zlib.h>

#define WITH_GZIP_HEADER 16
#define MEMORY_LEVEL 8

/* RFC 9110, 12.5.3: a list of CODING[;q=WEIGHT], in which a weight of 0 refuses the coding. */
bool accepts_gzip(const char *codings)
{
	for (const char *at = codings; at; at = strchr(at, ',')) {
		size_t length;

		at += strspn(at, ", \t");
		length = strcspn(at, ",; \t");
		if (length != strlen("gzip") || strncasecmp(at, "gzip", length) != 0)
			continue;
		at += length + strspn(at + length, "; \t");
		return strncasecmp(at, "q=", 2) != 0 || strtod(at + 2, NULL) > 0;
	}
	return false;
}

bool gzip_page(const struct page *plain, struct page *packed)
{
	z_stream stream = { .next_in = (Bytef *)plain->text, .avail_in = plain->length };
	char chunk[1 << 14];
	struct out out;
	int ret = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
			       MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	page_begin(packed, &out);
	while (ret == Z_OK) {
		stream.next_out = (Bytef *)chunk;
		stream.avail_out = sizeof(chunk);
		ret = deflate(&stream, Z_FINISH);
		out_bytes(&out, chunk, sizeof(chunk) - stream.avail_out);
	}
	deflateEnd(&stream);
	if (out_flush(&out) < 0 || ret != Z_STREAM_END)
		packed->length = 0;
	return packed->length;
}
