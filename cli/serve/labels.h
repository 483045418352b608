/* SPDX-License-Identifier: MIT */
/* The labels of a cgroup's series. */
#ifndef CLI_SERVE_LABELS_H
#define CLI_SERVE_LABELS_H

#include "common/names.h"
#include "common/out.h"

/* From the opening brace on, without the closing one. */
void out_cgroup_labels(struct out *out, const struct pmustat_row *row,
		       const struct workload *workload);

#endif
