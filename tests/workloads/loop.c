// SPDX-License-Identifier: MIT
/* loop N: run 2N instructions, and a start-up that depends only on the number of digits in N. */
#include <stdlib.h>

#include "loop.h"

int main(int argc, char **argv)
{
	unsigned long iterations = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;

	if (!iterations)
		return 2;
	loop(iterations);
	return 0;
}
