/* SPDX-License-Identifier: MIT */
/* What a metric's name does not say, which a baseline keeps beside its values. */
#ifndef CLI_COMPARE_DEFINITION_H
#define CLI_COMPARE_DEFINITION_H

#include "compare/record.h"

/* These return 0, or EXIT_OWN after a message. */

/* Set the definition and the digest of the series of the plan's metric @index. */
int define_metric(struct series *series, const pmustat_plan *plan, size_t index);

/* Fail if the baseline at @path has a formula that its own -M does not give. */
int check_formulas_are_saved(const struct record *baseline, const char *path);

#endif
