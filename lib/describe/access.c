// SPDX-License-Identifier: MIT
/* Trying each kind of access. */
#include "describe/access.h"

#include <sched.h>

void pms_access_find(pmustat_host *host, struct pms_access *access)
{
	*access = (struct pms_access){ 0 };
	/* Widest first: each kind includes those below it. */
	for (int kind = PMS_ACCESS_KINDS; !host->sysroot && kind--;) {
		struct pms_part part = { .encoding = { .type = PERF_TYPE_SOFTWARE,
						       .config = { PERF_COUNT_SW_DUMMY } } };
		struct pms_open how = pms_own_thread;
		int ret;

		if (kind == PMS_ACCESS_USER)
			part.encoding.flags = PMS_EXCLUDE_KERNEL | PMS_EXCLUDE_HV;
		if (kind == PMS_ACCESS_CPUS) {
			how.pid = -1;
			how.cpu = sched_getcpu();
		}
		ret = pms_try_encoding(&part.encoding, &how);
		if (!ret)
			return;
		access->status[kind] =
			pms_explain_refusal(host, &part, &how, ret, &access->reason[kind]);
	}
}
