// SPDX-License-Identifier: MIT
/*
 * library pmustat|papi|libperf|bare|careful: print the ns that it takes, from nothing, to have four
 * software events counting, and then the ns that one read of all four takes.
 */
#include <linux/perf_event.h>
#include <papi.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <pmustat/pmustat.h>

#include "clock.h"

#define EVENTS 4
#define BATCHES 40
#define READS 500
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static pmustat_meter *meter;
static int papi_set = PAPI_NULL;
static struct perf_evsel *evsels[EVENTS];
static int leader = -1;

static struct perf_event_attr attribute(int event, unsigned int read_format)
{
	static const int configs[EVENTS] = { PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS,
					     PERF_COUNT_SW_CONTEXT_SWITCHES,
					     PERF_COUNT_SW_CPU_MIGRATIONS };

	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = configs[event],
					 .read_format = read_format,
					 .disabled = 1 };
}

static int ours_start(void)
{
	return pmustat_open("task-clock,page-faults,context-switches,cpu-migrations", &meter,
			    NULL) ||
	       pmustat_start(meter);
}

static int ours_read(void)
{
	pmustat_value values[EVENTS];

	return pmustat_read(meter, values, EVENTS);
}

static int papi_start(void)
{
	static const char *const names[EVENTS] = { "perf::TASK-CLOCK", "perf::PAGE-FAULTS",
						   "perf::CONTEXT-SWITCHES",
						   "perf::CPU-MIGRATIONS" };

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
	    PAPI_create_eventset(&papi_set))
		return -1;
	for (int i = 0; i < EVENTS; i++)
		if (PAPI_add_named_event(papi_set, names[i]))
			return -1;
	return PAPI_start(papi_set);
}

static int papi_read(void)
{
	long long values[EVENTS];

	return PAPI_read(papi_set, values);
}

static int libperf_start(void)
{
	struct perf_thread_map *self = perf_thread_map__new_dummy();

	if (!self)
		return -1;
	perf_thread_map__set_pid(self, 0, 0);
	for (int i = 0; i < EVENTS; i++) {
		struct perf_event_attr attr = attribute(i, TIMES);

		evsels[i] = perf_evsel__new(&attr);
		if (!evsels[i] || perf_evsel__open(evsels[i], NULL, self) ||
		    perf_evsel__enable(evsels[i]))
			return -1;
	}
	return 0;
}

static int libperf_read(void)
{
	struct perf_counts_values values;
	int ret = 0;

	for (int i = 0; i < EVENTS; i++)
		ret |= perf_evsel__read(evsels[i], 0, 0, &values);
	return ret;
}

static int bare_start(void)
{
	for (int i = 0; i < EVENTS; i++) {
		struct perf_event_attr attr = attribute(i, TIMES | PERF_FORMAT_GROUP);
		int fd;

		attr.disabled = i == 0;
		fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
		if (fd < 0)
			return -1;
		if (i == 0)
			leader = fd;
	}
	return ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
}

static int bare_read(void)
{
	uint64_t words[3 + EVENTS];

	return read(leader, words, sizeof(words)) != sizeof(words);
}

/* The least for a handle on the heap that notices a fork, and whose opening and start both zero it.
 */
static int careful_start(void)
{
	static char **volatile handle;
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	handle = malloc(sizeof(*handle));
	if (!handle || page == MAP_FAILED || madvise(page, 1, MADV_WIPEONFORK) < 0)
		return -1;
	*handle = page;
	*page = 1;
	if (bare_start() || bare_read())
		return -1;
	return bare_read();
}

static const struct library {
	const char *name;
	int (*start)(void);
	int (*read)(void);
} libraries[] = {
	{ "pmustat", ours_start, ours_read },	    { "papi", papi_start, papi_read },
	{ "libperf", libperf_start, libperf_read }, { "bare", bare_start, bare_read },
	{ "careful", careful_start, bare_read },
};

static int measure(const struct library *library)
{
	long long start_ns, best_ns = 0, before = now_ns();
	int ret = library->start();

	start_ns = now_ns() - before;
	/* The quickest batch is the one that nothing interrupted. */
	for (int batch = 0; batch < BATCHES && !ret; batch++) {
		long long batch_ns;

		before = now_ns();
		for (int i = 0; i < READS; i++)
			ret |= library->read();
		batch_ns = now_ns() - before;
		if (!best_ns || batch_ns < best_ns)
			best_ns = batch_ns;
	}
	printf("%lld %f\n", start_ns, (double)best_ns / READS);
	return ret != 0;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(libraries) / sizeof(*libraries); i++)
		if (!strcmp(argv[1], libraries[i].name))
			return measure(&libraries[i]);
	return 2;
}
