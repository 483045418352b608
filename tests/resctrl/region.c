// SPDX-License-Identifier: MIT
// Count a region of one thread through the library, which must leave no group behind.
// With an argument, a child comes and goes in the region.
#include <inttypes.h>
#include <pmustat/pmustat.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int charge(int units)
{
	FILE *fake = fopen("/sys/kernel/debug/fake_rdt", "we");

	return !fake || fprintf(fake, "charge %d 0 2 %d", getpid(), units) < 0 || fclose(fake);
}

static int charge_in_child(int units)
{
	int status;

	if (!fork())
		_exit(charge(units));
	return wait(&status) < 0 || status;
}

int main(int argc, char **argv)
{
	pmustat_meter *meter;
	pmustat_value value[2];
	pmustat_error error;

	(void)argv;
	if (pmustat_open("mbm_total_bytes,task-clock", &meter, &error) < 0) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	if (charge(1) || pmustat_start(meter) || charge(20) || (argc > 1 && charge_in_child(5)) ||
	    pmustat_stop(meter, value, 2))
		return 1;
	pmustat_close(meter);
	printf("%" PRIu64 " %s %s\n", value[0].count, pmustat_status_name(value[0].status),
	       pmustat_status_name(value[1].status));
	return 0;
}
