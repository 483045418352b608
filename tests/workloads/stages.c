// SPDX-License-Identifier: MIT
/*
 * stages PARSE EMIT [relay]: loop that often in parse() and in emit(), two instructions a turn.
 * With "relay", parse() also runs in a thread and on both sides of a fork, and then the child
 * executes "stages PARSE EMIT": five of parse() and two of emit() in all.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

static __attribute__((noinline)) void *parse(void *turns)
{
	loop(*(unsigned long *)turns);
	return NULL;
}

static __attribute__((noinline)) void emit(unsigned long turns)
{
	loop(turns);
}

int main(int argc, char **argv)
{
	unsigned long turns = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
	pthread_t thread;
	int child, status;

	if (!turns)
		return 2;
	parse(&turns);
	emit(strtoul(argv[2], NULL, 10));
	if (argc == 3)
		return 0;
	if (pthread_create(&thread, NULL, parse, &turns) || pthread_join(thread, NULL))
		return 1;
	child = fork();
	parse(&turns);
	if (!child)
		execlp(argv[0], argv[0], argv[1], argv[2], NULL);
	return wait(&status) != child || status;
}
