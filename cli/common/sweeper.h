/* SPDX-License-Identifier: MIT */
/* A process that removes pmustat's probes from tracefs if pmustat is killed. */
#ifndef CLI_COMMON_SWEEPER_H
#define CLI_COMMON_SWEEPER_H

#include <pmustat/pmustat.h>

/* Before the first probe and the first command. Returns a descriptor, or 0 if it cannot start. */
int sweeper_start(pmustat_host *host);

/* After the host is closed. Waits until it has gone. */
void sweeper_stop(int fd);

#endif
