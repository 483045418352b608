// SPDX-License-Identifier: MIT
/* visit N PROCS HOME: join a cgroup, take exactly N page faults in it, and go to another. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool visit(int there, int home, volatile char *memory, size_t size, size_t page)
{
	if (write(there, "0", 1) != 1)
		return false;
	for (size_t at = 0; at < size; at += page)
		memory[at] = 1;
	return write(home, "0", 1) == 1;
}

int main(int argc, char **argv)
{
	size_t page = sysconf(_SC_PAGESIZE), size;
	int there, home;
	char *memory;

	if (argc != 4)
		return 2;
	size = strtoul(argv[1], NULL, 10) * page;
	there = open(argv[2], O_WRONLY | O_CLOEXEC);
	home = open(argv[3], O_WRONLY | O_CLOEXEC);
	/* Locking takes every other fault beforehand. */
	if (there < 0 || home < 0 || mlockall(MCL_CURRENT) < 0)
		return 1;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return 1;
	madvise(memory, size, MADV_NOHUGEPAGE);
	return !visit(there, home, memory, size, page);
}
