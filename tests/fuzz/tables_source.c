// SPDX-License-Identifier: MIT
/* Vendors' files. The input is a mapfile, a line "===", and a JSON file that it may lead to. */
#include <stdlib.h>
#include <string.h>

#include "host/cpuid.h"
#include "tables/index.h"
#include "tables/mapfile.h"

#define DIVIDER "\n===\n"
#define STANDARD "[{\"EventName\":\"STD\",\"EventCode\":\"0x11\"}]"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is imported must be read back. */
static void read_back(const struct pms_buffer *bytes)
{
	struct pms_index index;
	struct pms_table table;

	if (pms_index_open(&index, bytes->data, bytes->size) < 0)
		abort();
	for (size_t i = 0; i < index.head->rows; i++) {
		pms_cpuid_matches(index.strings + index.row[i].pattern, "Vendor-6-8F-4");
		if (pms_index_table(&index, index.row[i].model, &table) < 0)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	const char *json = size ? memmem(text, size, DIVIDER, strlen(DIVIDER)) : NULL;
	struct pms_tree tree = { .root = "/nonexistent" };
	struct pms_buffer bytes = { 0 };
	pmustat_error error;

	if (!json)
		return 0;
	/* Arm's files need no mapfile. */
	if (json > text)
		pms_tree_add(&tree, PMS_MAPFILE, text, json - text, NULL);
	json += strlen(DIVIDER);
	pms_tree_add(&tree, "a/e.json", json, text + size - json, NULL);
	pms_tree_add(&tree, "standard.json", STANDARD, strlen(STANDARD), NULL);
	pms_tree_sort(&tree);
	if (!pms_index_build(&tree, &bytes, &error))
		read_back(&bytes);
	free(bytes.data);
	pms_tree_free(&tree);
	return 0;
}
