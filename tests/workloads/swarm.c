// SPDX-License-Identifier: MIT
/* swarm N: start N processes, some at a time, each of which writes once to 0x10000000. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define AT_ONCE 200
#define STACK_SIZE 4096

static int store(void *place)
{
	*(volatile int *)place = 1;
	return 0;
}

int main(int argc, char **argv)
{
	static char stacks[AT_ONCE][STACK_SIZE] __attribute__((aligned(16)));
	void *place = mmap((void *)0x10000000, 1, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (argc != 2 || place == MAP_FAILED)
		return 2;
	for (long left = strtol(argv[1], NULL, 0); left > 0;) {
		for (int i = 0; i < AT_ONCE && left > 0; i++, left--)
			if (clone(store, stacks[i] + STACK_SIZE, CLONE_VM | SIGCHLD, place) < 0)
				return 1;
		while (wait(NULL) > 0)
			;
	}
	return 0;
}
