// SPDX-License-Identifier: MIT
/* The record of the first failure that says nothing about the machine. */
#include "base/mishap.h"

#include "base/error.h"

/* With any other model, the first use in a thread may allocate, and abort if it cannot. */
static _Thread_local pmustat_error *heeding __attribute__((tls_model("initial-exec")));

int pms_mishap(int code, const char *path)
{
	bool descriptors = code == -EMFILE || code == -ENFILE;

	if (!heeding || heeding->code || !(descriptors || code == -ENOMEM || code == -EIO))
		return code;
	if (!path)
		return pms_fail(heeding, code, "out of memory");
	pms_error_set(heeding, code, true, "cannot read %s", path);
	if (descriptors)
		pms_remedy(heeding, "raise the limit on open files (ulimit -n)");
	return code;
}

pmustat_error *pms_mishap_heed(pmustat_error *record)
{
	pmustat_error *outer = heeding;

	heeding = record;
	return outer;
}

int pms_mishap_judge(const pmustat_error *record, int ret, pmustat_error *error)
{
	if (!record->code)
		return ret;
	if (error)
		*error = *record;
	return record->code;
}
