/* SPDX-License-Identifier: MIT */
/* What top and serve, which watch cgroups until they are stopped, have in common. */
#ifndef CLI_COMMON_WATCHING_H
#define CLI_COMMON_WATCHING_H

#include "common/request.h"

/* Refuse whatever getopt_long() left over. These two return 0, or EXIT_OWN after a message. */
int refuse_operands(const char *verb, int argc, char **argv);

/* Without -G, watch the whole tree. */
int request_default_cgroup(struct request *request);

/* Raise the limit on descriptors, and catch_signals(). Returns its descriptor, or -1 after a
 * message. */
int begin_watching(void);

/* The signal waiting on that descriptor, if it asks to stop; otherwise 0. */
int take_stop_signal(int fd);

#endif
