/* SPDX-License-Identifier: MIT */
/* Why a cgroup waits, in words. */
#ifndef CLI_TOP_DIAGNOSIS_H
#define CLI_TOP_DIAGNOSIS_H

#include "top/label.h"

#define DIAGNOSIS_SIZE (LABEL_SIZE + 128)

/* Describe the longest of a cgroup's waits, unless all are mild. Returns how bad it is. */
enum severity diagnose(const struct table *table, struct node *node, char text[DIAGNOSIS_SIZE]);

#endif
