/* SPDX-License-Identifier: MIT */
/* The time that a plan's groups will get beside other programs. */
#ifndef LIB_DESCRIBE_SHARES_H
#define LIB_DESCRIBE_SHARES_H

#include "plan/plan.h"

/* By group, in @arena. NULL if memory runs out. It may take half a second. */
double *pms_expected_shares(const pmustat_plan *plan, struct pms_arena *arena);

#endif
