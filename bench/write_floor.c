// SPDX-License-Identifier: MIT
/* write_floor BYTES -I MS: the least that an interval takes. Wake, and write that much to stderr.
 */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char buffer[65536];

	memset(buffer, '\n', sizeof(buffer));
	while (argc == 4 && !poll(NULL, 0, (int)strtol(argv[3], NULL, 10))) {
		for (size_t left = strtoul(argv[1], NULL, 10), size; left; left -= size) {
			size = left < sizeof(buffer) ? left : sizeof(buffer);
			if (write(STDERR_FILENO, buffer, size) < 0)
				return 1;
		}
	}
	return 2;
}
