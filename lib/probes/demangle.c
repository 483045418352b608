// SPDX-License-Identifier: MIT
/* The names of C++ and Rust functions, as their authors wrote them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/binary.h"
#include "probes/rust.h"

static char *(*cxa_demangle)(const char *name, char *buffer, size_t *size, int *status);

/* Without the library, no C++ program runs here either, and names stay mangled. */
static void load(void)
{
	pms_lazy_load("libstdc++.so.6", "libstdc++6", "__cxa_demangle\0", &cxa_demangle, NULL);
}

static void erase(char *start, const char *end)
{
	memmove(start, end, strlen(end) + 1);
}

/* Leave "ns::f<int>" of "void ns::f[abi:cxx11]<int>(int) const". Only templates have a type. */
static void shorten(char *name)
{
	char *at = strrchr(name, ')');
	int depth = 0;

	for (; at && at > name && (depth += (*at == ')') - (*at == '(')); at--)
		;
	if (at && at > name)
		*at = '\0';
	while ((at = strstr(name, "[abi:")) && strchr(at, ']'))
		erase(at, strchr(at, ']') + 1);
	if (!pms_ends_with(name, ">") || strstr(name, "operator"))
		return;
	depth = 0;
	for (at = strchr(name, '\0') - 1; at > name && (depth || *at != ' '); at--)
		depth += (*at == '>' || *at == ')') - (*at == '<' || *at == '(');
	if (at > name)
		erase(name, at + 1);
}

int pms_demangle(struct pms_arena *arena, struct pms_symbol *symbol)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char rust[1024], *text = NULL, *name;
	int status = 0;

	symbol->name = symbol->signature = symbol->linked;
	if (pms_rust_demangle(symbol->linked, rust, sizeof(rust))) {
		symbol->name = symbol->signature = pms_arena_strdup(arena, rust);
		return symbol->name ? 0 : -ENOMEM;
	}
	if (pms_starts_with(symbol->linked, "_Z") && !pthread_once(&once, load) && cxa_demangle)
		text = cxa_demangle(symbol->linked, NULL, NULL, &status);
	if (!text)
		return status == -1 ? -ENOMEM : 0;
	symbol->signature = pms_arena_strdup(arena, text);
	symbol->name = name = pms_arena_strdup(arena, text);
	free(text);
	if (!name || !symbol->signature)
		return -ENOMEM;
	shorten(name);
	return 0;
}
