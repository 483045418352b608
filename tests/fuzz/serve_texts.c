// SPDX-License-Identifier: MIT
/* Any bytes as a client's Accept-Encoding, and as the file of --bearer-token-file. */
// fuzz-arguments: cli/serve/access.c cli/serve/gzip.c cli/serve/page.c
// fuzz-arguments: -levent -levent_openssl -lssl -lcrypto -lz
#include "input.h"
#include "serve/access.h"
#include "serve/gzip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct access access = { .path[ACCESS_TOKEN] = "token" };
	char *text = strndup((const char *)data, size);

	if (accepts_gzip(text) && !strcasestr(text, "gzip"))
		abort();
	/* A token that is empty, or cut short at a NUL, would let in more clients than it should.
	 */
	write_file("token", data, size);
	if (!access_load(&access) && (strlen(text) != size || !text[strspn(text, " \t\r\n")]))
		abort();
	access_free(&access);
	free(text);
	return 0;
}
