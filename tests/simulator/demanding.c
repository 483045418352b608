// SPDX-License-Identifier: MIT
/* demanding NEED VALUE: asks for what valgrind limits or changes, and then prints "done". */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static int use_stack(size_t mib)
{
	volatile char array[mib << 20];

	array[0] = 0;
	return array[0];
}

static int raise_stack_limit(size_t mib)
{
	struct rlimit limit;

	getrlimit(RLIMIT_STACK, &limit);
	limit.rlim_cur = mib << 20;
	return setrlimit(RLIMIT_STACK, &limit);
}

static void *stay(void *unused)
{
	pause();
	return unused;
}

/* The first thread is one of @count. */
static int have_threads(size_t count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	while (--count)
		if (pthread_create(&thread, &small, stay, NULL))
			return 1;
	return 0;
}

/* Neighbours differ in their protection, and so stay apart. */
static int have_mappings(size_t count)
{
	size_t page = getpagesize();
	char *area = mmap(NULL, count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 0; i < count; i += 2)
		if (mprotect(area + i * page, page, PROT_READ))
			return 1;
	return 0;
}

static int meet(const char *need, const char *value)
{
	size_t count = strtoul(value, NULL, 10);
	char path[64];

	if (!strcmp(need, "stack"))
		return use_stack(count);
	if (!strcmp(need, "raise"))
		return raise_stack_limit(count + 1) || use_stack(count);
	if (!strcmp(need, "threads"))
		return have_threads(count);
	if (!strcmp(need, "mappings"))
		return have_mappings(count);
	snprintf(path, sizeof(path), "/proc/%d/exe", getpid());
	return execl(strcmp(value, "by-pid") ? value : path, "again", NULL);
}

int main(int argc, char **argv)
{
	if (argc > 2 ? meet(argv[1], argv[2]) : strcmp(argv[0], "again") != 0)
		return 1;
	return puts("done") < 0;
}
