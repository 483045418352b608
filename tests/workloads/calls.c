// SPDX-License-Identifier: MIT
/* calls SCENE N: functions whose numbers of calls, page faults and instructions are known. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<execinfo.h>)
#include <execinfo.h>
#else
#define backtrace(frames, size) ((void)(frames), -1) /* musl has none */
#endif

#include "loop.h"
#include "touch.h"

#ifdef __clang__
#define APART __attribute__((noinline, used)) static
#else
#define APART __attribute__((noipa, used)) static
#endif
/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static long size;
static jmp_buf landing;

APART void inner(void)
{
	touch_pages(size);
	STAY();
}

APART void outer(void)
{
	touch_pages(2 * size);
	inner();
	inner();
	STAY();
}

/* NOLINTBEGIN(misc-no-recursion) */
APART void recursive(int depth)
{
	touch_pages(size);
	if (depth > 1)
		recursive(depth - 1);
	STAY();
}

APART void pong(int depth);

APART void ping(int depth)
{
	touch_pages(size);
	pong(depth);
	STAY();
}

APART void pong(int depth)
{
	touch_pages(2 * size);
	if (depth > 1)
		ping(depth - 1);
	STAY();
}
/* NOLINTEND(misc-no-recursion) */

/* Sleeps, and moves to the next CPU, between its pages. */
APART void wander(void)
{
	cpu_set_t allowed, one;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int step = 0, cpu = 0; step < 10; step++) {
		do
			cpu = (cpu + 1) % CPU_SETSIZE;
		while (!CPU_ISSET(cpu, &allowed));
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		touch_pages(size);
		usleep(1000);
	}
	STAY();
}

APART void jumps(void)
{
	touch_pages(size);
	longjmp(landing, 1);
}

APART void quits(void)
{
	touch_pages(size);
	exit(3);
}

APART int traces(void)
{
	void *frames[64];

	return backtrace(frames, 64);
}

APART void spins(void)
{
	loop(size);
	STAY();
}

APART void spins_twice(void)
{
	spins();
	loop(size);
	STAY();
}

APART void empty(void)
{
	STAY();
}

static void *work(void *unused)
{
	outer();
	touch_pages(size);
	return unused;
}

static void threads(void)
{
	pthread_t thread[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&thread[i], NULL, work, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(thread[i], NULL);
}

/* The children share one CPU and take turns, and one after another they exit. */
static void forks(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int child = 1; child <= 8; child++) {
		if (fork())
			continue;
		for (int i = 0; i < child; i++) {
			sched_yield();
			inner();
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

static void nested(void)
{
	for (int i = 0; i < 3; i++)
		work(NULL);
	inner();
}

static void recursion(void)
{
	recursive(100);
	ping(5);
}

static void deep(void)
{
	ping(100);
}

static void long_jump(void)
{
	for (volatile int i = 0; i < 3; i++) {
		if (!setjmp(landing))
			jumps();
		touch_pages(10 * size);
	}
	inner();
}

static void trace(void)
{
	printf("%d frames\n", traces());
}

static void spin(void)
{
	for (int i = 0; i < 10; i++) {
		spins_twice();
		loop(size);
	}
}

static void many(void)
{
	for (long i = 0; i < size; i++)
		empty();
}

static void allocate(void)
{
	for (long i = 0; i < size; i++) {
		void *volatile block = malloc(i + 1);

		free(block);
	}
}

/* Does the work once for each line of its input, and answers it. */
static void serve(void)
{
	char line[16];

	do
		dprintf(STDOUT_FILENO, "ready\n");
	while (fgets(line, sizeof(line), stdin) && (threads(), true));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "nested", nested },	  { "recursion", recursion }, { "deep", deep },
		{ "wander", wander },	  { "threads", threads },     { "forks", forks },
		{ "longjmp", long_jump }, { "exit", quits },	      { "trace", trace },
		{ "spin", spin },	  { "many", many },	      { "malloc", allocate },
		{ "serve", serve },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		size = strtol(argv[2], NULL, 10);
		scenes[i].play();
		return 0;
	}
	return 2;
}
