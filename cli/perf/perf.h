/* SPDX-License-Identifier: MIT */
/* Standing in for perf 6.12. */
#ifndef CLI_PERF_PERF_H
#define CLI_PERF_PERF_H

#include <stdbool.h>

/* perf's own exit statuses. */
#define PERF_EXIT_LACKS_EVENT 1 /* that a metric of -M needs */
#define PERF_EXIT_USAGE 129
#define PERF_EXIT_INVALID 234 /* options that contradict each other, or an unknown metric */
#define PERF_EXIT_FAILURE 255

/* What a verb returns, having done nothing, if its arguments are for the real perf. */
#define PERF_NOT_OURS (-1)

/* As in verbs.h. */
int perf_stat(int argc, char **argv);
int perf_list(int argc, char **argv);

#endif
