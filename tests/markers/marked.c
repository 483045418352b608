// SPDX-License-Identifier: MIT
/*
 * marked STEP...: run a script of markers and known work.
 *
 *	+NAME -NAME	begin, end		N	N page faults
 *	loop=N		2N instructions		wait	read a byte from stdin
 *	threads=N	N threads in turn run the rest; forks=N does so with processes
 *	team=N		an OpenMP team runs the rest; repeat=N runs it N times
 *	uid=N		become this user	close	make descriptors 3 to 15 stdout
 *	closeall	close every descriptor but stdio
 *	check		write a byte to each of those
 *	names=N		enter N regions		memory	print the KiB that are in use
 *	fork=N		take the next N steps; a child that was forked before them runs the rest
 *	=COMMAND	send it to --control on stdout, and read the answer from stdin
 */
#include <pmustat/markers.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "../workloads/loop.h"
#include "../workloads/touch.h"

static void *run(void *steps);

static void print_memory(void)
{
	FILE *file = fopen("/proc/self/status", "r");
	char line[256];

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, "VmRSS:", 6))
			printf("%ld\n", strtol(line + 6, NULL, 10));
	if (file)
		fclose(file);
}

static void in_thread(char **steps)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, steps) || pthread_join(thread, NULL))
		abort();
}

static void in_child(char **steps)
{
	if (!fork()) {
		run(steps);
		_exit(0);
	}
	wait(NULL);
}

static void in_later_child(char **steps, long first)
{
	int go[2];
	char byte;

	if (pipe(go) < 0)
		abort();
	if (!fork()) {
		if (read(go[0], &byte, 1) == 1)
			run(steps + first);
		_exit(0);
	}
	steps[first] = NULL;
	run(steps);
	if (write(go[1], "", 1) == 1)
		wait(NULL);
}

static void enter_names(long count)
{
	while (count--) {
		char name[32];

		snprintf(name, sizeof(name), "r%ld", count);
		PMUSTAT_SCOPE(name);
	}
}

static void control(const char *command)
{
	char answer[5];

	if (dprintf(1, "%s\n", command) < 0 || read(0, answer, sizeof(answer)) < 0)
		abort();
}

static void take_step(const char *word, long number)
{
	if (*word == '+')
		PMUSTAT_BEGIN(word + 1);
	else if (*word == '-')
		PMUSTAT_END(word + 1);
	else if (*word == '=')
		control(word + 1);
	else if (*word <= '9')
		touch_pages(strtol(word, NULL, 10));
	else if (!strncmp(word, "loop=", 5))
		loop(number);
	else if (!strncmp(word, "names=", 6))
		enter_names(number);
	else if (!strcmp(word, "memory"))
		print_memory();
	else if (!strcmp(word, "wait"))
		getchar();
	else if (!strcmp(word, "close"))
		for (int fd = 3; fd < 16; fd++)
			dup2(1, fd);
	else if (!strcmp(word, "closeall"))
		for (int fd = 3; fd < 1024; fd++)
			close(fd);
	else if (!strcmp(word, "check"))
		for (int fd = 3; fd < 16; fd++)
			dprintf(fd, ".");
	else if (setuid(number) < 0)
		abort();
}

static void *run(void *steps)
{
	for (char **step = steps; *step; step++) {
		long number = strtol(strchr(*step, '=') ? strchr(*step, '=') + 1 : "0", NULL, 10);

		if (!strncmp(*step, "threads=", 8)) {
			while (number--)
				in_thread(step + 1);
		} else if (!strncmp(*step, "forks=", 6)) {
			while (number--)
				in_child(step + 1);
		} else if (!strncmp(*step, "repeat=", 7)) {
			while (number--)
				run(step + 1);
		} else if (!strncmp(*step, "team=", 5)) {
#pragma omp parallel num_threads(number)
			run(step + 1);
		} else if (!strncmp(*step, "fork=", 5)) {
			in_later_child(step + 1, number);
		} else {
			take_step(*step, number);
			continue;
		}
		break;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	(void)argc;
	touch_pages(1);
	run(argv + 1);
	return 0;
}
