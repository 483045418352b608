// SPDX-License-Identifier: MIT
/* store N: write N times to the word at 0x10000000. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
	volatile uint64_t *word = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (argc != 2 || word == MAP_FAILED)
		return 2;
	for (uint64_t left = strtoull(argv[1], NULL, 10); left; left--)
		*word = left;
	return 0;
}
