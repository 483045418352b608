// SPDX-License-Identifier: MIT
/*
 * A tree of processes and threads with known counts. It obeys its words in order:
 *
 *   store ADDRESS N, touch N, loop N, nap N, spin MS     writes, faults, loops, sleeps, CPU time
 *   keep N                                               faults whose pages stay until the exit
 *   fork { ... }, vfork { exec ... }, thread { ... }     a new task, which obeys those words
 *   exec PROGRAM                                         a copy of this, which obeys the rest
 *   wait, join                                           for its children; for its threads
 *   setsid, cgroup DIRECTORY, no-zombies, signal, die, leave
 *   tell FD, await FD, outlast PID                       write a byte; wait for one; for an exit
 *   gather                                               wait for all descendants but the late ones
 *   late                                                 be one of those
 *   survive                                              wait for the first process to exit
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "loop.h"
#include "touch.h"

/* Each process writes its pid to this pipe, and holds it open. The last is the first's pidfd. */
enum {
	ROLL_READ = 100,
	ROLL_WRITE,
	FIRST
};

#define MOST_THREADS 16

static void require(int condition, const char *what)
{
	if (!condition) {
		perror(what);
		_exit(99);
	}
}

static long number(char ***word)
{
	return strtol(*(*word)++, NULL, 0);
}

static void store(long address, long count)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	volatile int *place = (volatile int *)address;

	/* It fails if the page is there already. */
	(void)!mmap((void *)place, getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	while (count--)
		*place = 1;
}

static void keep(long pages)
{
	size_t size = pages * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "keep");
	madvise(memory, size, MADV_NOHUGEPAGE);
	memset(memory, 1, size);
}

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void await_readable(int fd)
{
	while (fd >= 0 && poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1) < 0)
		;
}

static void outlast(int pid)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	await_readable(fd);
	close(fd);
}

static void gather(void)
{
	int pids[256], count = 0;

	close(ROLL_WRITE);
	while (count < 256 && read(ROLL_READ, &pids[count], sizeof(int)) == sizeof(int))
		count++;
	while (count--)
		outlast(pids[count]);
}

static void join_cgroup(const char *directory)
{
	int folder = open(directory, O_PATH), fd = openat(folder, "cgroup.procs", O_WRONLY);

	require(write(fd, "0", 1) == 1, directory);
	close(fd);
	close(folder);
}

static char **after_block(char **word)
{
	for (int depth = 0;; word++) {
		depth += !strcmp(*word, "{") - !strcmp(*word, "}");
		if (!depth)
			return word + 1;
	}
}

static void ignore(int number)
{
	(void)number;
}

static int work(const char *verb, char ***word)
{
	long count;

	if (!strcmp(verb, "store")) {
		count = number(word);
		store(count, number(word));
	} else if (!strcmp(verb, "touch")) {
		touch_pages(number(word));
	} else if (!strcmp(verb, "keep")) {
		keep(number(word));
	} else if (!strcmp(verb, "loop")) {
		loop(number(word));
	} else if (!strcmp(verb, "nap")) {
		for (count = number(word); count--;)
			usleep(200);
	} else if (!strcmp(verb, "spin")) {
		for (count = cpu_us() + 1000 * number(word); cpu_us() < count;)
			loop(10000);
	} else {
		return 0;
	}
	return 1;
}

static void act(const char *verb, char ***word)
{
	char byte = 0;

	if (!strcmp(verb, "wait"))
		while (wait(NULL) > 0)
			;
	else if (!strcmp(verb, "setsid"))
		setsid();
	else if (!strcmp(verb, "cgroup"))
		join_cgroup(*(*word)++);
	else if (!strcmp(verb, "no-zombies"))
		signal(SIGCHLD, SIG_IGN);
	else if (!strcmp(verb, "signal"))
		require(signal(SIGUSR1, ignore) != SIG_ERR && !raise(SIGUSR1), verb);
	else if (!strcmp(verb, "die"))
		raise(SIGKILL);
	else if (!strcmp(verb, "leave"))
		pthread_exit(NULL);
	else if (!strcmp(verb, "tell"))
		require(write((int)number(word), &byte, 1) == 1, verb);
	else if (!strcmp(verb, "await"))
		await_readable((int)number(word));
	else if (!strcmp(verb, "outlast"))
		outlast((int)number(word));
	else if (!strcmp(verb, "gather"))
		gather();
	else if (!strcmp(verb, "survive"))
		await_readable(FIRST);
	else
		require(0, verb);
}

static void *obey(void *words);

/* NOLINTNEXTLINE(misc-no-recursion) */
static void start_process(char **block)
{
	int pid = fork();

	require(pid >= 0, "fork");
	if (pid)
		return;
	pid = getpid();
	if (!strcmp(*block, "late")) {
		close(ROLL_WRITE);
		block++;
	} else {
		(void)!write(ROLL_WRITE, &pid, sizeof(pid));
	}
	obey(block);
	_exit(0);
}

/* glibc makes it with vfork. */
static void spawn(char **block)
{
	int pid;

	require(!posix_spawn(&pid, block[1], NULL, NULL, block + 1, environ), block[1]);
	(void)!write(ROLL_WRITE, &pid, sizeof(pid));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void *obey(void *words)
{
	pthread_t thread[MOST_THREADS];
	char **word = words;
	int threads = 0;

	while (*word && strcmp(*word, "}") != 0) {
		const char *verb = *word++;

		if (!strcmp(verb, "fork"))
			start_process(word + 1);
		else if (!strcmp(verb, "vfork"))
			spawn(word + 1);
		else if (!strcmp(verb, "thread"))
			require(threads < MOST_THREADS &&
					!pthread_create(&thread[threads++], NULL, obey, word + 1),
				verb);
		else if (!strcmp(verb, "exec"))
			require(!execv(*word, word), *word);
		else if (!strcmp(verb, "join"))
			while (threads)
				pthread_join(thread[--threads], NULL);
		else if (!work(verb, &word))
			act(verb, &word);
		if (*word && !strcmp(*word, "{"))
			word = after_block(word);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int roll[2];

	(void)argc;
	alarm(120);
	if (fcntl(ROLL_READ, F_GETFD) < 0) {
		require(!pipe2(roll, O_CLOEXEC) && dup2(roll[0], ROLL_READ) >= 0 &&
				dup2(roll[1], ROLL_WRITE) >= 0 &&
				dup2((int)syscall(SYS_pidfd_open, getpid(), 0), FIRST) >= 0,
			"pipe");
		close(roll[1]);
	}
	obey(argv + 1);
	return 0;
}
