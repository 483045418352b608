// SPDX-License-Identifier: MIT
/* probed N: call a short function N times, and print when that began and ended. */
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"

void probed(void);

/* Like most functions, it saves a register and makes a call. */
__attribute__((noinline)) void probed(void)
{
	(void)lrand48();
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	long long start_ns = now_ns();

	for (long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0; calls > 0; calls--)
		probed();
	printf("probed: %lld %lld\n", start_ns, now_ns());
	return 0;
}
