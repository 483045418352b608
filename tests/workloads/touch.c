// SPDX-License-Identifier: MIT
/* touch PAGES [DELAY_MS]: fault that many fresh pages, after a delay. */
#include <unistd.h>

#include "touch.h"

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	if (argc > 2)
		usleep(strtoul(argv[2], NULL, 10) * 1000);
	touch_pages(strtoul(argv[1], NULL, 10));
	return 0;
}
