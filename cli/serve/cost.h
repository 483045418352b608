/* SPDX-License-Identifier: MIT */
/* What the exporter itself costs. */
#ifndef CLI_SERVE_COST_H
#define CLI_SERVE_COST_H

#include "common/out.h"

/* The process_ series that every Prometheus client has. What cannot be read is left out. */
void expose_cost(struct out *out, uint64_t start_time_ns);

#endif
