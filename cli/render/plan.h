/* SPDX-License-Identifier: MIT */
/* What --plan shows. */
#ifndef CLI_RENDER_PLAN_H
#define CLI_RENDER_PLAN_H

#include "render/report.h"

/* For struct format. */
int plan_as_table(const struct report *report, pmustat_plan *plan, pmustat_error *error);
int plan_as_separated(const struct report *report, pmustat_plan *plan, pmustat_error *error);
int plan_as_csv(const struct report *report, pmustat_plan *plan, pmustat_error *error);
int plan_as_json(const struct report *report, pmustat_plan *plan, pmustat_error *error);

#endif
