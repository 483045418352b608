// SPDX-License-Identifier: MIT
/* What stands in the way of counting, found by trying. */
#include "describe/access.h"
#include "describe/counting.h"
#include "host/policy.h"
#include "host/tracefs.h"
#include "plan/trial.h"
#include "sources/cgroup/cgroup.h"
#include "sources/imc/imc.h"
#include "sources/resctrl/resctrl.h"
#include "tables/tables.h"

static void check_pmus(struct pms_checker *checker, const struct pms_pmus *pmus)
{
	const char *cause, *remedy;

	if (pmus->core_count) {
		pms_check(checker, "pmu", true, NULL, "%s%s", pmus->core[0]->name,
			  pmus->core_count > 1 ? ", and another kind of core" : "");
	} else {
		pms_why_no_pmu(checker->host, &cause, &remedy);
		pms_check(checker, "pmu", false, remedy, "%s, so only software events count",
			  cause);
	}
	for (size_t i = 0; i < pmus->count; i++)
		if (!pms_check_failed(checker, pms_pmu_load(&pmus->pmu[i]), "/" PMS_PMU_DIR) &&
		    pmus->pmu[i].problem)
			pms_check(checker, "sysfs", false,
				  "report this, with `pmustat info --capture FILE`", "%s",
				  pmus->pmu[i].problem);
}

static void check_paranoia(struct pms_checker *checker, const struct pms_access *access)
{
	static const char *const allowed[] = { "nothing", "only their own tasks, in user mode",
					       "only their own tasks", "anything" };
	pmustat_host *host = checker->host;
	int paranoid, kinds = 0;

	pms_check_failed(checker, pms_paranoid(host, &paranoid), "kernel.perf_event_paranoid");
	while (kinds < PMS_ACCESS_KINDS && !access->status[kinds])
		kinds++;
	if (paranoid == PMS_PARANOID_UNKNOWN) {
		if (!host->sysroot)
			pms_check(
				checker, "paranoid", kinds == PMS_ACCESS_KINDS,
				kinds < PMS_ACCESS_KINDS ? access->reason[kinds] : NULL,
				"kernel.perf_event_paranoid cannot be read; this user may count %s",
				allowed[kinds]);
		return;
	}
	if (host->sysroot)
		kinds = paranoid <= 0 ? 3 : paranoid < 3 ? 3 - paranoid : 0;
	pms_check(checker, "paranoid", kinds == PMS_ACCESS_KINDS,
		  kinds == PMS_ACCESS_KINDS ? NULL
		  : host->sysroot ? "grant CAP_PERFMON, or lower kernel.perf_event_paranoid"
				  : access->reason[kinds],
		  "kernel.perf_event_paranoid is %d; %s may count %s", paranoid,
		  host->sysroot ? "ordinary users" : "this user", allowed[kinds]);
}

static void check_seccomp(struct pms_checker *checker)
{
	bool blocked = pms_seccomp_blocks();

	pms_check(
		checker, "seccomp", !blocked,
		blocked ? "in a container, add CAP_PERFMON or allow perf_event_open in its seccomp profile"
			: NULL,
		blocked ? "a seccomp filter blocks perf_event_open"
			: "no filter blocks perf_event_open");
}

static unsigned int count_taken(struct pms_counter_use use)
{
	return use.total - use.free + __builtin_popcountll(use.fixed_taken);
}

/* Returns whether the watchdog holds a counter. */
static bool check_watchdog(struct pms_checker *checker, const struct pms_pmus *pmus)
{
	int on = pms_nmi_watchdog_is_on(checker->host);
	bool held = on > 0 && (checker->host->sysroot ||
			       count_taken(pms_trial_counters(pmus->core[0], true)));

	pms_check_failed(checker, on, "kernel.nmi_watchdog");
	pms_check(checker, "nmi-watchdog", !held,
		  held ? "free it with `sysctl kernel.nmi_watchdog=0`" : NULL,
		  held ? "the NMI watchdog holds a counter" : "no counter is held by it");
	return held;
}

static void check_counters(struct pms_checker *checker, struct pms_pmu *pmu, bool watchdog)
{
	struct pms_counter_use use = pms_trial_counters(pmu, false);
	bool ok = count_taken(use) <= watchdog;

	if (use.total)
		pms_check(
			checker, "counters", ok,
			ok ? NULL
			   : "to get them all, stop the programs that count whole CPUs or cgroups, "
			     "such as perf stat -a or an exporter",
			"%s has %u general counters; %u of them and %d fixed are taken", pmu->name,
			use.total, use.total - use.free, __builtin_popcountll(use.fixed_taken));
}

static void check_sharing(struct pms_checker *checker, const struct pms_pmus *pmus)
{
	bool watchdog = check_watchdog(checker, pmus);

	for (size_t i = 0; !checker->host->sysroot && i < pmus->core_count; i++)
		check_counters(checker, pmus->core[i], watchdog);
}

static void check_tracepoints(struct pms_checker *checker)
{
	int fd = pms_tracefs(checker->host);
	const char *reason = NULL;

	if (fd < 0 && !pms_check_failed(checker, fd, "tracefs"))
		pms_tracefs_refusal(checker->host, fd, &reason);
	pms_check(checker, "tracepoints", fd >= 0, reason, "tracefs %s be read",
		  fd >= 0 ? "can" : "cannot");
}

int pmustat_host_checks(pmustat_host *host, pmustat_check_visitor *visit, void *context,
			pmustat_error *error)
{
	struct pms_checker checker = {
		.host = host, .visit = visit, .context = context, .error = error
	};
	struct pms_access access;
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(host, &pmus, error);

	if (ret < 0)
		return ret;
	pms_access_find(host, &access);
	check_pmus(&checker, pmus);
	check_paranoia(&checker, &access);
	if (!host->sysroot)
		check_seccomp(&checker);
	if (!access.status[PMS_ACCESS_USER] && pmus->core_count)
		check_sharing(&checker, pmus);
	if (!access.status[PMS_ACCESS_USER] && !host->sysroot)
		pms_check_counting(&checker, pmus);
	check_tracepoints(&checker);
	pms_cgroup_checks(&checker);
	pms_resctrl_checks(&checker);
	pms_imc_checks(&checker);
	pms_vendor_checks(&checker);
	return checker.result;
}
