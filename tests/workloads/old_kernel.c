// SPDX-License-Identifier: MIT
/*
 * old_kernel COMMAND...: run it without the system calls that Linux has gained since 5.0, such as
 * pidfd_open, fsopen, clone3, close_range and openat2. They are numbered from 424 everywhere.
 */
#include <limits.h>

#include "refuse.h"

#define FIRST_NEW_CALL 424

int main(int argc, char **argv)
{
	(void)argc;
	return exec_refusing(FIRST_NEW_CALL, UINT_MAX, ENOSYS, argv + 1);
}
