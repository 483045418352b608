/* SPDX-License-Identifier: MIT */
/* Cgroups as a tree, for people to read. */
#ifndef CLI_RENDER_TREE_H
#define CLI_RENDER_TREE_H

#include "render/report.h"

/*
 * Write the body of a table whose rows are cgroups, with events and metrics, and with its own
 * column headings and time. The caller writes the title, and the reasons below it.
 */
void render_tree(const struct report *report, const pmustat_snapshot *snapshot);

#endif
