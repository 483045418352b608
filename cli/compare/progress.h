/* SPDX-License-Identifier: MIT */
/* A progress bar on a terminal. */
#ifndef CLI_COMPARE_PROGRESS_H
#define CLI_COMPARE_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

/* Does nothing unless stderr is a terminal. Call it only between runs, which it would disturb. */
void progress_show(const char *stage, size_t done, size_t total, bool is_estimate,
		   double elapsed_s);
void progress_clear(void);

#endif
