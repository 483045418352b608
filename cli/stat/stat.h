/* SPDX-License-Identifier: MIT */
/* The steps of stat after its options. Each returns 0, or an exit status after a message. */
#ifndef CLI_STAT_STAT_H
#define CLI_STAT_STAT_H

#include "stat/run.h"

int stat_plan(struct stat_options *options);

/* Run, count and report. How the command ended is in the session. */
int stat_count(struct session *session);

#endif
