// SPDX-License-Identifier: MIT
/* Prints the faults of an OpenMP team for the thread and for the process, and then an error. */
#include <iostream>
#include <pmustat/pmustat.hpp>
#include <sys/mman.h>
#include <unistd.h>

static void run_team(int threads)
{
	(void)threads;
#pragma omp parallel num_threads(threads)
	{
		std::size_t size = std::size_t(500) * getpagesize();
		void *memory = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		madvise(memory, size, MADV_NOHUGEPAGE);
		std::memset(memory, 1, size);
	}
}

static void count_team()
{
	/* One worker is older than the meters, and two are younger. */
	run_team(2);
	pmustat::meter first("page-faults"), process("page-faults", pmustat::target::process);
	pmustat::meter thread(std::move(first));

	thread.start();
	run_team(4);
	for (pmustat::meter *meter : { &thread, &process }) {
		pmustat_value value = meter->read()[0];

		std::cout << value.count << ' ' << pmustat_status_name(value.status) << '\n';
	}
}

int main()
{
	try {
		count_team();
		pmustat::meter("page-fautls");
	} catch (const std::exception &error) {
		std::cout << error.what() << '\n';
	}
}
