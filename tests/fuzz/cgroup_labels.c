// SPDX-License-Identifier: MIT
/* Any path gives labels that fit their fields, and that stay inside their quotes. */
// fuzz-arguments: cli/serve/syntax.c
#include <stdlib.h>

#include "common/identity.h"
#include "serve/syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_quoting(const char *value)
{
	static struct out out;
	size_t at = 1;

	out_init(&out, -1);
	out_label(&out, "", value);
	for (; at + 1 < out.used; at++) {
		if (out.buffer[at] == '"' || (unsigned char)out.buffer[at] < ' ')
			abort();
		if (out.buffer[at] == '\\' && !strchr("\\\"", out.buffer[++at]))
			abort();
	}
	if (*value && at + 1 != out.used)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *path = strndup((const char *)data, size < 4096 ? size : 4096);
	struct identity identity;

	if (!path)
		return 0;
	identify(path, &identity);
	if (!strstr(path, identity.unit) || !strstr(path, identity.container_id) ||
	    identity.pod_uid[strspn(identity.pod_uid, "0123456789abcdef-")])
		abort();
	check_quoting(path);
	free(path);
	return 0;
}
