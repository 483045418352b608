/* SPDX-License-Identifier: MIT */
/* A known number of page faults. */
#ifndef TESTS_WORKLOADS_TOUCH_H
#define TESTS_WORKLOADS_TOUCH_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under ASan, checking each page would fault its shadow in too. */
__attribute__((no_sanitize_address)) static inline void touch_pages(size_t pages)
{
	size_t page = getpagesize(), size = (pages + 1) * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap((void *)memory, size);
}

#endif
