/* SPDX-License-Identifier: MIT */
/* A record as a file. Users keep these: every release must read every earlier version. */
#ifndef CLI_COMPARE_BASELINE_H
#define CLI_COMPARE_BASELINE_H

#include <stdio.h>

#include "common/out.h"
#include "compare/record.h"

#define BASELINE_FORMAT "pmustat-baseline"
/* Raise it only for a change that an older reader would misread; new keys need none. */
#define BASELINE_VERSION 2
/* Version 2 adds simulated values. A file without any is version 1, which every release reads. */
#define BASELINE_COUNTED_VERSION 1

/* These return 0, or EXIT_OWN after a message. Free the record either way. */
int baseline_load(const char *path, struct record *record);
int baseline_read(FILE *file, const char *name, struct record *record);

void baseline_write(struct out *out, const struct record *record);

#endif
