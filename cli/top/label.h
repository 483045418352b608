/* SPDX-License-Identifier: MIT */
/* What a row is called, and which words find it. */
#ifndef CLI_TOP_LABEL_H
#define CLI_TOP_LABEL_H

#include "top/table.h"

#define LABEL_SIZE 1024
#define CRICTL_DIGITS 13

/*
 * Write a cgroup's label to @text, and return it. A @whole label stands alone; another says only
 * what its parent's does not. A container's id is cut where its runtime would cut it.
 */
const char *label_of(const struct node *node, bool whole, char text[LABEL_SIZE]);

/* Order two cgroups much as their labels would be, without the cost of writing those. */
int label_compare(const struct node *a, const struct node *b, bool whole);

/* Whether @wanted is in its path, its workload's names or its pod's UID, in any letter case. */
bool label_matches(const struct node *node, const char *wanted);

#endif
