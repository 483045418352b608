// SPDX-License-Identifier: MIT
/* loop N: run 2N instructions, and a start-up that depends only on the number of digits in N. */
#include "loop.h"

int main(int argc, char **argv)
{
	unsigned long iterations = 0;

	/* What strtoul() costs depends on the digits' values. */
	for (const char *digit = argc == 2 ? argv[1] : ""; *digit; digit++)
		iterations = iterations * 10 + (*digit - '0');
	if (!iterations)
		return 2;
	loop(iterations);
	return 0;
}
