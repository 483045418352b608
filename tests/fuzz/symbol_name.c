// SPDX-License-Identifier: MIT
/* Any text as a mangled Rust or C++ name. What is written ends within the room it was given. */
#include "input.h"
#include "probes/binary.h"
#include "probes/rust.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *linked = strndup((const char *)data, size);
	struct pms_symbol symbol = { .linked = linked };
	struct pms_arena arena = { 0 };

	for (size_t room = 1; linked && room <= 4096; room *= 8) {
		char *name = malloc(room);

		if (name && pms_rust_demangle(linked, name, room) && !memchr(name, 0, room))
			abort();
		free(name);
	}
	if (linked && !pms_demangle(&arena, &symbol) &&
	    strlen(symbol.name) > strlen(symbol.signature))
		abort();
	pms_arena_free(&arena);
	free(linked);
	return 0;
}
