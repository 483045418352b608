// SPDX-License-Identifier: MIT
/* A simulated program can write to the report too. Whatever is accepted has each label once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sources/simulator/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("report", 0);
	char path[32];

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	for (int by_program = 0; by_program < 2; by_program++) {
		struct pms_sim_report report = { 0 };
		int ret = pms_sim_report_read(&report, path, by_program, NULL);

		for (size_t i = 1; !ret && i < report.count; i++)
			if (strcmp(report.item[i - 1].label, report.item[i].label) >= 0)
				abort();
		pms_sim_report_free(&report);
	}
	close(fd);
	return 0;
}
