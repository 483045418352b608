// SPDX-License-Identifier: MIT
/* Falling back to user mode where this process may not count the kernel. */
#include "base/text.h"
#include "events/open.h"
#include "plan/steps.h"

#define USER_ONLY (PMS_EXCLUDE_KERNEL | PMS_EXCLUDE_HV)

/* This is cheap: the kernel checks the modes before it rejects the lack of a target. */
static bool is_denied(unsigned int flags)
{
	const struct pms_open nowhere = { .pid = -1, .cpu = -1, .group_fd = -1 };
	struct pms_encoding encoding = pms_user_dummy;

	encoding.flags = flags;
	return pms_try_encoding(&encoding, &nowhere) == -EACCES;
}

/* Returns 1 if @part is left with user mode, or 0, or -errno. */
static int fall_back(const pmustat_plan *plan, struct pms_part *part)
{
	struct pms_encoding encoding = part->encoding;

	if ((encoding.flags & (PMS_MODES_CHOSEN | PMS_EXCLUDE_KERNEL)) ||
	    pms_needs_kernel_mode(&encoding) || (part->pmu && part->pmu->uncore))
		return 0;
	/* Other PMUs may be missing, or unable to tell the modes apart. perf adds :u regardless. */
	if (!plan->options.as_perf && !pms_part_is_software(part) &&
	    !(part->pmu && part->pmu->core)) {
		int ret = part->has_no_pmu ? -ENOENT : pms_try_lenient(&encoding);

		if (ret < 0)
			return pms_is_exhaustion(ret) ? ret : 0;
	}
	part->encoding.flags |= USER_ONLY;
	return 1;
}

static int mark_user_only(pmustat_plan *plan, struct pms_event *event)
{
	struct pmustat_event_info *info = &event->info;
	const char *name = pms_arena_printf(&plan->arena, "%s%s", info->name,
					    pms_ends_with(info->name, "/") ? "u" : ":u");

	if (!name)
		return -ENOMEM;
	info->name = name;
	info->exclude_kernel = info->fell_back = true;
	event->reason = "user mode only; counting the kernel too needs CAP_PERFMON, or "
			"kernel.perf_event_paranoid at most 1";
	return 0;
}

int pms_plan_choose_modes(pmustat_plan *plan, pmustat_error *error)
{
	if (!is_denied(0) || is_denied(USER_ONLY))
		return 0;
	for (size_t i = 0; i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		for (struct pms_part *part = event->parts; part && !event->status;
		     part = part->next) {
			int ret = fall_back(plan, part);

			/* A clock runs in both modes whatever it is told. */
			if (ret > 0 && !event->info.exclude_kernel && !event->info.clock)
				ret = mark_user_only(plan, event);
			if (ret < 0) {
				part->encoding.flags &= ~USER_ONLY;
				return pms_fail_system(error, ret, "cannot try %s",
						       event->info.name);
			}
		}
	}
	return 0;
}
