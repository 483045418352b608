// SPDX-License-Identifier: MIT
/* Any text as a mangled Rust name. What is written ends within the room that it was given. */
#include "input.h"
#include "probes/rust.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *linked = strndup((const char *)data, size);

	for (size_t room = 1; linked && room <= 4096; room *= 8) {
		char *name = malloc(room);

		if (name && pms_rust_demangle(linked, name, room) && !memchr(name, 0, room))
			abort();
		free(name);
	}
	free(linked);
	return 0;
}
