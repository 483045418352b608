// SPDX-License-Identifier: MIT
/* Why the kernel refused an event, in words that a person can act on. */
#include <string.h>

#include "base/text.h"
#include "events/open.h"
#include "host/policy.h"

static bool is_on(const struct pms_part *part, const char *pmu)
{
	return part->pmu && !strcmp(part->pmu->name, pmu);
}

/* Intel's AnyThread bit counts for the core's other thread too. */
static bool counts_any_thread(const struct pms_part *part)
{
	const struct pms_format *any;

	return part->pmu && part->pmu->intel && !pms_pmu_format(part->pmu, "any", &any) &&
	       (part->encoding.config[any->word] & any->mask);
}

static const char *why_denied(pmustat_host *host, const struct pms_part *part,
			      const struct pms_open *how)
{
	bool whole_cpu = how->pid < 0 || how->cgroup;
	bool per_task_imc = is_on(part, "thread_imc") || is_on(part, "trace_imc");
	bool whole_core = !whole_cpu && counts_any_thread(part);
	int needed = whole_cpu || whole_core			 ? 0
		     : part->encoding.flags & PMS_EXCLUDE_KERNEL ? 2
								 : 1;
	struct pms_open self = { .cpu = -1, .group_fd = -1 }, other = self;
	int own_fd = pms_open_encoding(&pms_user_dummy, &self), other_fd, paranoid;

	pms_paranoid(host, &paranoid);
	other.pid = whole_cpu ? 0 : how->pid;
	other_fd = pms_open_encoding(&pms_user_dummy, &other);
	pms_close(own_fd);
	pms_close(other_fd);
	if (own_fd < 0 && pms_seccomp_blocks())
		return "a seccomp filter blocks perf_event_open; in a container, add CAP_PERFMON or "
		       "allow that call in its profile";
	if (own_fd < 0 && paranoid >= 3 && per_task_imc)
		return pms_reason(host, "%s needs root while kernel.perf_event_paranoid is %d",
				  part->pmu->name, paranoid);
	if (per_task_imc && !pms_is_privileged())
		return pms_reason(host,
				  "%s needs CAP_PERFMON or root, whatever "
				  "kernel.perf_event_paranoid is",
				  part->pmu->name);
	if (own_fd < 0 && paranoid >= 3)
		return pms_reason(host,
				  "kernel.perf_event_paranoid is %d, which allows no counting "
				  "without CAP_SYS_ADMIN; run as root, or set it to 2%s",
				  paranoid,
				  needed || pms_is_privileged() ? "" : " and grant CAP_PERFMON");
	if (own_fd >= 0 && other_fd < 0)
		return "counting another user's process needs CAP_PERFMON or CAP_SYS_PTRACE";
	if (paranoid > needed)
		return pms_reason(host,
				  "counting %s needs CAP_PERFMON, or kernel.perf_event_paranoid at "
				  "most %d (it is %d)",
				  whole_cpu    ? "whole CPUs"
				  : whole_core ? "both threads of a core"
					       : "in the kernel",
				  needed, paranoid);
	return pms_is_privileged() ? "the kernel or a security module forbids this event"
				   : "this event needs CAP_PERFMON or root";
}

static const char *why_no_breakpoint(int code)
{
	if (code != -ENOSPC)
		return "the CPU cannot watch that: the length must be 1, 2, 4 or 8, the address a "
		       "multiple of it, and on x86 reads cannot be watched without writes";
#if defined(__x86_64__) || defined(__i386__)
	return "x86 has only four (4) hardware breakpoints, and all are in use";
#else
	return "all of this CPU's hardware breakpoints are in use";
#endif
}

static const char *why_unsupported(pmustat_host *host, const struct pms_part *part,
				   const struct pms_open *how, int code)
{
	const struct pms_encoding *encoding = &part->encoding;
	const char *pmu = part->pmu ? part->pmu->name : "the kernel", *cause, *remedy;

	if (encoding->type == PERF_TYPE_BREAKPOINT && code != -ENOENT)
		return why_no_breakpoint(code);
	if (!part->pmu && !pms_part_is_software(part)) {
		pms_why_no_pmu(host, &cause, &remedy);
		return pms_reason(host, "%s; %s", cause, remedy);
	}
	if (pms_pmu_is_offline(part->pmu))
		return pms_reason(host, "%s has no CPU that is online", pmu);
	if (code == -ENOENT)
		return pms_reason(host, "%s has no such event", pmu);
	if (code == -EINVAL && is_on(part, "thread_imc") && (how->pid < 0 || how->cgroup))
		return "thread_imc counts only tasks; give a command or -p, or use core_imc";
	if (code == -ENXIO && part->pmu && part->pmu->intel)
		return "it needs a register for off-core, front-end or latency events, and the "
		       "hypervisor hides those; have it pass them through, or use bare metal";
	if (code == -E2BIG && encoding->config[4])
		return "config4 needs Linux 6.19 or later";
	if (code == -E2BIG && encoding->config[3])
		return "config3 needs Linux 6.3 or later";
	if ((code == -EINVAL || code == -EOPNOTSUPP) && encoding->flags)
		return pms_reason(host, "%s refuses this event, or its modifiers", pmu);
	return pms_reason(host, "%s refuses this event: %s", pmu, strerror(-code));
}

enum pmustat_status pms_explain_refusal(pmustat_host *host, const struct pms_part *part,
					const struct pms_open *how, int code, const char **reason)
{
	bool no_pmu = !part->pmu && !pms_part_is_software(part) && host->pmus && host->pmus->count;

	/* No privilege would help where sysfs shows that there is no PMU. */
	if (!no_pmu &&
	    (code == -EACCES || code == -EPERM || (code == -ENOSYS && pms_seccomp_blocks()))) {
		*reason = why_denied(host, part, how);
		return PMUSTAT_DENIED;
	}
	if (code == -EBUSY) {
		*reason =
			part->pmu && pms_ends_with(part->pmu->name, "_imc")
				? "core_imc, thread_imc and trace_imc exclude one another, and another of them is in use"
				: "another program has this PMU to itself";
		return PMUSTAT_NOT_COUNTED;
	}
	*reason = code == -ENOSYS && !no_pmu ? "this kernel was built without perf events"
					     : why_unsupported(host, part, how, code);
	return PMUSTAT_UNSUPPORTED;
}

enum pmustat_status pms_explain_alone(pmustat_host *host, const struct pms_part *part,
				      const char **reason)
{
	struct pms_encoding encoding = part->encoding;
	int ret = part->missing ? -ENOENT : pms_try_lenient(&encoding);

	*reason = NULL;
	return ret ? pms_explain_refusal(host, part, &pms_own_thread, ret, reason) : PMUSTAT_EXACT;
}
