// SPDX-License-Identifier: MIT
// Saying where the cgroups are, how they would be counted, and why.
#include <sched.h>

#include "sources/cgroup/cgroup.h"
#include "sources/cgroup/counters.h"
#include "sources/cgroup/methods.h"

#define METHOD "cgroup counting"

static void check_fallback(struct pms_checker *checker, const struct pms_cgroup_mount *mount,
			   const pmustat_error *no_bpf)
{
	int fd = pms_cgroup_mount_open(checker->host, mount);
	int ret = fd < 0 ? fd : pms_cgroup_try_event(fd, sched_getcpu());

	pms_close(fd);
	if (!ret)
		pms_check(
			checker, METHOD, false, no_bpf->remedy,
			"by per-cgroup perf events, which cost more and can miss a new cgroup's first "
			"moments, because %s",
			no_bpf->message);
	else if (ret == -ENOENT)
		pms_check(checker, METHOD, false, no_bpf->remedy, "not possible: %s, and %s",
			  no_bpf->message, PMS_NO_CONTROLLER);
	else
		pms_check(checker, METHOD, false, no_bpf->remedy,
			  "not possible: %s, and per-cgroup perf events are refused",
			  no_bpf->message);
}

static void check_method(struct pms_checker *checker, const struct pms_cgroup_mount *mount)
{
	pmustat_error error;
	int ret = pms_bpf_suits(mount, &error);

#if PMS_HAVE_BPF
	if (!ret)
		ret = pms_bpf_probe(&error);
#endif
	if (ret < 0)
		check_fallback(checker, mount, &error);
	else if (ret)
		pms_check(checker, METHOD, true, NULL, "by BPF");
	else
		pms_check(
			checker, METHOD, true, NULL,
			"by BPF; this kernel refuses bpf_perf_event_read_value, so a clock in each "
			"group times multiplexed events");
}

void pms_cgroup_checks(struct pms_checker *checker)
{
	struct pms_arena arena = { 0 };
	struct pms_cgroup_mount *mount;
	pmustat_error error;

	if (pms_cgroup_mounts(checker->host, &arena, &mount, &error) < 0) {
		pms_check_error(checker, "cgroups", &error);
	} else {
		pms_check(checker, "cgroups", true, NULL, "%s at %s",
			  mount->v1 ? "cgroup v1 (perf_event)" : "cgroup2", mount->point);
		/* Only the running kernel can be asked. */
		if (!checker->host->sysroot)
			check_method(checker, mount);
	}
	pms_arena_free(&arena);
}
