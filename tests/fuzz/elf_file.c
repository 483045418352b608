// SPDX-License-Identifier: MIT
/* Any bytes as a program to probe. Each way out of a function is an address in the file. */
#include "input.h"
#include "probes/code.h"

static int visit_usdt(void *context, const char *provider, const char *name, uint64_t address,
		      uint64_t semaphore)
{
	*(uint64_t *)context += strlen(provider) + strlen(name) + address + semaphore;
	return 0;
}

static void check_function(struct pms_binary *binary, const struct pms_symbol *symbol)
{
	struct pms_ways_out ways = { 0 };
	uint64_t offset, entry;

	if (!pms_go_entry(binary, symbol, &entry, NULL) && entry - symbol->address > symbol->size)
		abort();
	pms_binary_inlines(binary, symbol, symbol->name);
	pms_loops_to_start(binary, symbol, NULL);
	if (!pms_find_ways_out(binary, symbol, &ways, NULL))
		for (size_t i = 0; i < ways.count; i++)
			if (!pms_binary_bytes(binary, ways.item[i].address, 1, &offset))
				abort();
	free(ways.item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pms_binary *binary;
	struct pms_symbols found;
	uint64_t sum = 0;

	write_file("program", data, size);
	if (pms_binary_open("./program", &binary, NULL) < 0)
		return 0;
	pms_binary_usdts(binary, visit_usdt, &sum);
	if (!pms_binary_match(binary, "*", true, &found, NULL))
		for (size_t i = 0; i < found.count; i++)
			check_function(binary, found.symbol[i]);
	pms_binary_close(binary);
	/* This goes through the program's run path. */
	if (!pms_binary_find("libnowhere.so", &(struct pms_search){ "./program", 0 }, &binary,
			     NULL))
		abort();
	return 0;
}
