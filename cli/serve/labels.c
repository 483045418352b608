// SPDX-License-Identifier: MIT
/* A cgroup's path, id, identity and names as labels. */
#include "serve/labels.h"

#include "common/number.h"
#include "serve/syntax.h"

/* The id tells a cgroup from an earlier one of the same name, so no series ever falls. */
void out_cgroup_labels(struct out *out, const struct pmustat_row *row,
		       const struct workload *workload)
{
	const struct identity *identity = &workload->identity;

	out_label(out, "{cgroup=", row->cgroup);
	out_text(out, ",cgroup_id=\"");
	out_u64(out, row->cgroup_id);
	out_text(out, "\",depth=\"");
	out_u64(out, identity->depth);
	out_char(out, '"');
	out_label(out, ",kind=", identity->kind);
	out_label(out, ",unit=", identity->unit);
	out_label(out, ",pod_uid=", identity->pod_uid);
	out_label(out, ",container_id=", identity->container_id);
	out_label(out, ",namespace=", workload->namespace);
	out_label(out, ",pod=", workload->pod);
	out_label(out, ",container=", workload->container);
}
