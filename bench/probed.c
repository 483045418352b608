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

/* Debian's bpftrace can put a probe only where a symbol begins. */
#ifdef RETURN_AT
__asm__(".globl probed_return\n.type probed_return, %function\n"
	".set probed_return, probed + " RETURN_AT "\n.size probed_return, 1");
#endif

int main(int argc, char **argv)
{
	long long start_ns = now_ns();

	for (long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0; calls > 0; calls--)
		probed();
	printf("probed: %lld %lld\n", start_ns, now_ns());
	return 0;
}
