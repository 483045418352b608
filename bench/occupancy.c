// SPDX-License-Identifier: MIT
// occupancy MONITORS: print the ns of a leaf read, and of a whole-tree report for each monitor.
#include <pmustat/occupancy.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/clock.h"

#define MONITORS_MAX 10001
#define IDS 256
#define WORK 2000000

static struct pmustat_monitor monitors[MONITORS_MAX];
static struct pmustat_occupancy_record records[MONITORS_MAX];
static struct pmustat_occupancy_reading readings[MONITORS_MAX];
static struct pmustat_occupancy_id ids[IDS];
static struct pmustat_occupancy_sample samples[IDS];
static uint32_t free_ids[IDS];
static unsigned long reads;

static int read_id(void *context, uint32_t package, uint32_t id, uint32_t channel, uint64_t *value)
{
	(void)context;
	*value = package + id + channel;
	reads++;
	return 0;
}

static uint64_t frozen_clock(void *context)
{
	(void)context;
	return 0;
}

int main(int argc, char **argv)
{
	static const struct pmustat_occupancy_ops ops = { .read = read_id, .now_ns = frozen_clock };
	uint32_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0, rounds;
	struct pmustat_occupancy_package package;
	struct pmustat_monitor_tree tree;
	struct pmustat_occupancy occupancy = { &tree, 1,	IDS,  &package, records,
					       ids,   free_ids, &ops, NULL,	{ 0 } };
	double start, leaf;

	if (count < IDS || count >= MONITORS_MAX)
		return 2;
	pmustat_monitor_init(&tree, monitors, MONITORS_MAX);
	pmustat_occupancy_init(&occupancy);
	for (uint32_t i = 0; i < count; i++)
		pmustat_occupancy_start(&occupancy, pmustat_occupancy_add(&occupancy, i / 8),
					false);
	/* Leaves first, so that the one that is timed owns an id. */
	for (uint32_t monitor = count; monitor; monitor--)
		pmustat_occupancy_schedule(&occupancy, 0, monitor);

	start = now_ns();
	for (int i = 0; i < WORK; i++)
		pmustat_occupancy_read(&occupancy, 0, count, 0, readings);
	leaf = (now_ns() - start) / WORK;

	reads = 0;
	rounds = WORK / count;
	start = now_ns();
	for (uint32_t i = 0; i < rounds; i++)
		pmustat_occupancy_report(&occupancy, 0, 0, samples, readings);
	printf("%f %f %f\n", leaf, (now_ns() - start) / rounds / count,
	       (double)reads / rounds / IDS);
	return 0;
}
