/* SPDX-License-Identifier: MIT */
/* Whether events that open also count. */
#ifndef LIB_DESCRIBE_COUNTING_H
#define LIB_DESCRIBE_COUNTING_H

#include "host/check.h"
#include "host/pmu.h"

void pms_check_counting(struct pms_checker *checker, const struct pms_pmus *pmus);

#endif
