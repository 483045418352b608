// SPDX-License-Identifier: MIT
/* Link with pmustat-markers. Run it alone, and then as `pmustat --regions -- ./markers`. */
#include <pmustat/markers.h>
#include <stdlib.h>

static void fill(size_t size)
{
	PMUSTAT_SCOPE("fill");
	volatile char *memory = malloc(size);

	for (size_t i = 0; memory && i < size; i += 64)
		memory[i] = 1;
	free((void *)memory);
}

int main(void)
{
	PMUSTAT_BEGIN("load");
	fill(1 << 20);
	PMUSTAT_END("load");

	for (int i = 0; i < 10; i++) {
		PMUSTAT_SCOPE("request");
		fill(40 << 20);
	}
	return 0;
}
