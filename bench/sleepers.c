// SPDX-License-Identifier: MIT
/* sleepers N: start N threads that sleep, say so, and exit when the input ends. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_BYTES 0x20000

static void *sleeper(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_attr_t attr;
	pthread_t thread;

	if (argc != 2 || pthread_attr_init(&attr) || pthread_attr_setstacksize(&attr, STACK_BYTES))
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		if (pthread_create(&thread, &attr, sleeper, NULL))
			return 1;
	puts("ready");
	fflush(stdout);
	getchar();
	return 0;
}
