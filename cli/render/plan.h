/* SPDX-License-Identifier: MIT */
/* What --plan shows. */
#ifndef CLI_RENDER_PLAN_H
#define CLI_RENDER_PLAN_H

#include "render/report.h"

/* Returns 0, or EXIT_OWN after a message. */
int render_plan(const struct report *report, pmustat_plan *plan);

#endif
