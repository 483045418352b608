/* SPDX-License-Identifier: MIT */
/* A made-up machine in the current directory, and planning events on it. */
#ifndef TESTS_FUZZ_MACHINE_H
#define TESTS_FUZZ_MACHINE_H

#include <pmustat/pmustat.h>

#include "input.h"

#define MACHINE "machine/sys/bus/event_source/devices/"

static const char *const machine_files[][2] = {
	{ "cpu/type", "4" },
	{ "cpu/cpus", "0-3" },
	{ "cpu/format/event", "config:0-7,32-35" },
	{ "cpu/format/long", "config1:0" },
	{ "cpu/events/loads", "event=0x1cd,long" },
	{ "cpu/events/slots", "config=0x400" },
	{ "cpu/events/ask", "event=?" },
	{ "cpu/caps/slots", "0x8" },
	{ "little/type", "10" },
	{ "little/cpus", "4-7" },
	{ "uncore_box_0/type", "20" },
	{ "uncore_box_0/cpumask", "0" },
	{ "uncore_box_0/events/reads", "config=1" },
	{ "uncore_box_0/events/reads.scale", "6.1e-5" },
	{ "uncore_box_0/events/reads.unit", "MiB" },
};

#define MACHINE_FILES (sizeof(machine_files) / sizeof(*machine_files))

static void write_machine_file(size_t index, const void *data, size_t size)
{
	char path[256];

	snprintf(path, sizeof(path), MACHINE "%s", machine_files[index][0]);
	write_file(path, data, size);
}

static void restore_machine_file(size_t index)
{
	write_machine_file(index, machine_files[index][1], strlen(machine_files[index][1]));
}

static pmustat_host *open_machine(void)
{
	struct pmustat_host_options options = { .size = sizeof(options), .sysroot = "machine" };
	pmustat_host *host;

	if (pmustat_host_open(&options, &host, NULL) < 0)
		abort();
	return host;
}

static int ignore_assignment(void *context, const struct pmustat_assignment *assignment)
{
	(void)context;
	return assignment->counters > 2;
}

/* A failure must add nothing, and point into the text. */
static void plan_events(pmustat_host *host, const char *text)
{
	pmustat_error error;
	pmustat_plan *plan;

	if (pmustat_plan_new(host, NULL, &plan, NULL) < 0)
		abort();
	if (pmustat_plan_add_events(plan, text, &error) < 0
		    ? pmustat_plan_event_count(plan) || error.offset < 0 ||
			      (size_t)error.offset > strlen(text)
		    : pmustat_plan_assignments(plan, ignore_assignment, NULL, NULL) > 0)
		abort();
	pmustat_plan_free(plan);
}

int LLVMFuzzerInitialize(int *argc, char ***argv);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	setenv("PMUSTAT_TABLES", "", 1);
	for (size_t i = 0; i < MACHINE_FILES; i++)
		restore_machine_file(i);
	return 0;
}

#endif
