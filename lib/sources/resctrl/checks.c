// SPDX-License-Identifier: MIT
/* What `list` and `info` say about resctrl. Nothing here changes it. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "sources/resctrl/mbm_event.h"
#include "sources/resctrl/resctrl.h"

int pms_resctrl_offers(pmustat_host *host, enum pms_event_kind kind, const char **reason)
{
	enum pmustat_status status;
	struct pms_resctrl fs;
	pmustat_error error;
	int ret = pms_resctrl_open(&fs, host, &error);

	if (ret < 0) {
		status = pms_resctrl_status(ret);
		*reason = pms_reason_from(host, &error);
	} else {
		status = pms_resctrl_has(&fs, kind, reason);
	}
	pms_resctrl_close(&fs);
	return pms_transient(ret) ? ret : (int)status;
}

static void check_features(struct pms_checker *checker, const struct pms_resctrl *fs)
{
	char names[64] = "no known event";
	size_t length = 0;

	for (int kind = PMS_EVENT_OCCUPANCY; kind <= PMS_EVENT_LOCAL_BYTES; kind++)
		if (fs->features >> kind & 1)
			length += snprintf(names + length, sizeof(names) - length, "%s%s",
					   length ? ", " : "", pms_resctrl_event_name(kind));
	pms_check(checker, "resctrl", length, length ? NULL : PMS_RESCTRL_ENABLE, "%s on %zu %s%s",
		  names, fs->domain_count, fs->domain[0].node < 0 ? "L3 domain" : "sub-NUMA node",
		  fs->domain_count == 1 ? "" : "s");
}

static void check_counters(struct pms_checker *checker, const struct pms_resctrl_groups *groups)
{
	struct pms_mbm_counters counters;
	bool ok;

	if (pms_check_failed(checker, pms_mbm_counters_read(&counters, groups), PMS_RESCTRL_PATH) ||
	    !counters.all)
		return;
	ok = counters.free >= MAX(__builtin_popcount(counters.needed), 1);
	pms_check(checker, "resctrl-counters", ok,
		  ok ? NULL : "release some in a group's mbm_L3_assignments",
		  "%" PRId64 " of %" PRId64 " bandwidth counters in use",
		  counters.all - counters.free, counters.all);
}

static void check_ids(struct pms_checker *checker, struct pms_resctrl *fs)
{
	struct pms_resctrl_groups groups = { .fs = fs };
	const char *remedy = NULL;
	int ret = pms_groups_refresh(&groups);

	if (pms_check_failed(checker, ret, PMS_RESCTRL_PATH) || ret < 0)
		remedy = "check that " PMS_RESCTRL_PATH " can be read";
	else if (pms_groups_any_orphan(&groups))
		remedy = "a killed pmustat left groups; as root, pmustat -a -e llc_occupancy true "
			 "removes them";
	else if (groups.count >= fs->id_count)
		remedy = "remove unused groups from " PMS_RESCTRL_PATH;
	else if (fs->live && !fs->threshold_bytes && fs->features >> PMS_EVENT_OCCUPANCY & 1)
		remedy =
			"freed ids are never reused while info/L3_MON/max_threshold_occupancy is 0; "
			"raise it";
	pms_check(checker, "resctrl-ids", !remedy, remedy, "%zu of %" PRIu64 " monitor ids in use",
		  groups.count, fs->id_count);
	check_counters(checker, &groups);
	pms_groups_close(&groups);
}

static void check_access(struct pms_checker *checker, const struct pms_resctrl *fs)
{
	const char *reason = "monitor groups can be made, for commands, processes and cgroups";
	bool ok = pms_resctrl_writable(fs, &reason) == PMUSTAT_EXACT;

	pms_check(checker, "resctrl-groups", ok, ok ? NULL : "run as root, on a writable mount",
		  "%s", reason);
}

void pms_resctrl_checks(struct pms_checker *checker)
{
	struct pms_resctrl fs;
	pmustat_error error;

	if (pms_resctrl_open(&fs, checker->host, &error) < 0) {
		pms_check_error(checker, "resctrl", &error);
	} else {
		check_features(checker, &fs);
		check_ids(checker, &fs);
		if (fs.live)
			check_access(checker, &fs);
	}
	pms_resctrl_close(&fs);
}
