// SPDX-License-Identifier: MIT
/* The host's name, clock and load. */
#include "top/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* In a container, this process's host name is the container's. */
static void read_host(struct machine *machine, const char *root)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/etc/hostname", root ?: "");
	file = root ? fopen(path, "re") : NULL;
	if (!file || fscanf(file, "%255s", machine->host) != 1)
		gethostname(machine->host, sizeof(machine->host) - 1);
	if (file)
		fclose(file);
}

void machine_read(struct machine *machine, const char *root)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	time_t now = time(NULL);
	double load[3];

	if (!*machine->host)
		read_host(machine, root);
	localtime_r(&now, &machine->time);
	*machine->load = '\0';
	if (getloadavg(load, 3) != 3)
		return;
	snprintf(machine->load, sizeof(machine->load), "load %.2f %.2f %.2f on %ld CPU%s", load[0],
		 load[1], load[2], cpus, cpus == 1 ? "" : "s");
	machine->overloaded = load[0] > (double)cpus;
}
