// SPDX-License-Identifier: MIT
/*
 * A prefork server: four workers serve 30 requests each, and every third request throws. Three
 * workers are then killed: while idle, or with an argument one of them inside a request.
 */
#include <csignal>
#include <pmustat/pmustat.hpp>
#include <sys/wait.h>

#include <sys/mman.h>
#include <unistd.h>

static void touch(std::size_t pages)
{
	std::size_t page = getpagesize();
	auto *memory = static_cast<volatile char *>(
		mmap(nullptr, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	for (std::size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
}

static void parse(int request)
{
	PMUSTAT_SCOPE("parse");
	touch(10);
	if (request % 3 == 0)
		throw std::runtime_error("bad request");
}

static void serve(int request)
{
	try {
		PMUSTAT_SCOPE("request");
		touch(5);
		parse(request);
		PMUSTAT_SCOPE("reply");
		touch(20);
	} catch (const std::runtime_error &) {
	}
}

static void work(int worker, bool dies_in_request)
{
	{
		/* A child's first use of any code or heap is a fault too. */
		PMUSTAT_SCOPE("warm-up");
		serve(0);
		serve(1);
	}
	for (int request = 0; request < 30; request++)
		serve(request);
	if (worker == 2 && dies_in_request)
		PMUSTAT_BEGIN("request");
	if (worker < 3)
		raise(SIGKILL);
	_exit(0);
}

int main(int argc, char **)
{
	for (int worker = 0; worker < 4; worker++)
		if (!fork())
			work(worker, argc > 1);
	while (wait(nullptr) > 0)
		;
}
