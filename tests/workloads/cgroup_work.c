// SPDX-License-Identifier: MIT
/*
 * Known amounts of work in given cgroups, which are named by their directories.
 *
 *   visit HOME ROUNDS PAGES DIR...   in each round join each DIR, fault PAGES pages, and go HOME
 *   churn HOME COUNT PAGES DIR       make, visit and remove COUNT cgroups below DIR
 *   compute HOME ROUNDS LOOPS DIR... like visit, but run 2 * LOOPS instructions
 *   rally ROUNDS CPU DIR CPU DIR...  processes, one for each CPU and DIR, wake each other in turn
 *
 * The first two print the faults taken away from HOME; rally prints nanoseconds per turn.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "loop.h"

static long number(const char *text)
{
	return strtol(text, NULL, 10);
}

static void join(const char *directory)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, "0", 1) != 1)
		err(1, "%s", path);
	close(fd);
}

static long faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static void fault(long pages)
{
	long size = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, (pages + 1) * size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise((void *)memory, (pages + 1) * size, MADV_NOHUGEPAGE);
	for (long page = 0; page < pages; page++)
		memory[page * size] = 1;
	munmap((void *)memory, (pages + 1) * size);
}

static void compute(long loops)
{
	loop(loops);
}

static long visit(const char *home, const char *directory, void (*work)(long), long amount)
{
	long before = faults();

	join(directory);
	work(amount);
	join(home);
	return faults() - before;
}

static long churn(const char *home, long count, long pages, const char *parent)
{
	char directory[PATH_MAX - 32];
	long total = 0;

	for (long i = 0; i < count; i++) {
		snprintf(directory, sizeof(directory), "%s/brief%ld", parent, i);
		if (mkdir(directory, 0755))
			err(1, "%s", directory);
		total += visit(home, directory, fault, pages);
		if (rmdir(directory))
			err(1, "%s", directory);
	}
	return total;
}

static void play(long rounds, char **place, int from, int to)
{
	cpu_set_t cpus;
	char ball;

	CPU_ZERO(&cpus);
	CPU_SET(number(place[0]), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %s", place[0]);
	join(place[1]);
	while (rounds--)
		if (read(from, &ball, 1) != 1 || write(to, &ball, 1) != 1)
			errx(1, "the ball is lost");
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The ball goes through a ring of pipes; the first round, in which players arrive, is not timed. */
static int rally(long rounds, long players, char **places)
{
	int first[2], from, status;
	double start = 0;
	char ball = 0;

	if (pipe(first))
		err(1, "pipe");
	from = first[0];
	for (long i = 1; i < players; i++) {
		int next[2];
		pid_t child = pipe(next) ? -1 : fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			close(first[1]);
			play(rounds + 1, places + 2 * i, from, next[1]);
			_exit(0);
		}
		close(from);
		close(next[1]);
		from = next[0];
	}
	play(0, places, -1, -1);
	for (long round = 0; round <= rounds; round++) {
		if (write(first[1], &ball, 1) != 1 || read(from, &ball, 1) != 1)
			errx(1, "the ball is lost");
		start = round ? start : now_ns();
	}
	printf("%.1f\n", (now_ns() - start) / (double)(rounds * players));
	while (wait(&status) > 0)
		if (status)
			return 1;
	return 0;
}

int main(int argc, char **argv)
{
	void (*work)(long) = argc > 1 && !strcmp(argv[1], "compute") ? compute : fault;
	long total = 0;

	if (argc > 6 && !strcmp(argv[1], "rally"))
		return rally(number(argv[2]), (argc - 3) / 2, argv + 3);
	if (argc < 6)
		errx(2, "too few arguments");

	/* Fault in this program's own code and stack. */
	visit(argv[2], argv[2], work, 1);
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");

	if (!strcmp(argv[1], "churn"))
		total = churn(argv[2], number(argv[3]), number(argv[4]), argv[5]);
	else
		for (long round = number(argv[3]); round; round--)
			for (int i = 5; i < argc; i++)
				total += visit(argv[2], argv[i], work, number(argv[4]));
	printf("%ld\n", total);
	return 0;
}
