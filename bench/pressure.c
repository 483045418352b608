// SPDX-License-Identifier: MIT
/* pressure ROUNDS DIR...: read each cgroup's cpu.stat and pressure files, and do nothing else. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void read_files(const char *directory)
{
	static const char *const files[] = { "cpu.stat", "cpu.pressure", "memory.pressure",
					     "io.pressure" };
	char path[PATH_MAX], text[1024];

	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		int fd;

		snprintf(path, sizeof(path), "%s/%s", directory, files[i]);
		fd = open(path, O_RDONLY);
		if (fd < 0 || read(fd, text, sizeof(text)) <= 0)
			err(1, "%s", path);
		close(fd);
	}
}

int main(int argc, char **argv)
{
	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--)
		for (int i = 2; i < argc; i++)
			read_files(argv[i]);
	return 0;
}
