// SPDX-License-Identifier: MIT
/* Sampling a group's counters, and the whole machine's. */
#include "sources/resctrl/groups.h"

void pms_groups_sample(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++) {
		struct pms_resctrl_counter *counter = &group->counter[channel];
		bool was_faulty = counter->fault;
		uint64_t raw = 0;

		counter->fault =
			pms_resctrl_read(groups->fs, group->path, channel, &counter->fd, &raw);
		counter->recovered = was_faulty && !counter->fault;
		counter->reset = false;
		counter->bytes = 0;
		if (counter->fault)
			continue;
		if (pms_resctrl_is_level(groups->fs, channel)) {
			counter->bytes = raw;
			if (raw < counter->residue)
				counter->residue = raw;
		} else if (was_faulty || raw < counter->raw) {
			/* The kernel corrects for wraps, so a fall is never one. */
			counter->reset = true;
		} else {
			counter->bytes = raw - counter->raw;
		}
		counter->raw = raw;
	}
}

/*
 * A control group's figure includes its monitor groups, and silently leaves out any that gives no
 * number. When one comes back, or moves in from another control group, all its traffic since it was
 * made comes with it: that interval's difference is then too large by an unknown amount.
 */
static void check_member(const struct pms_resctrl_groups *groups,
			 const struct pms_resctrl_group *group, struct pms_tally *tally)
{
	const struct pms_resctrl_group *control = group->control;

	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++) {
		const struct pms_resctrl_counter *counter = &group->counter[channel];
		struct pms_resctrl_counter *whole = &group->control->counter[channel];

		tally[channel].caveats |= counter->fault;
		if (pms_resctrl_is_level(groups->fs, channel))
			continue;
		if (counter->reset)
			tally[channel].caveats |= PMS_CAVEAT_RESET;
		if (counter->recovered || (control->gained_member && groups->lost_any))
			whole->bytes = 0;
	}
}

static void add_control(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *control,
			struct pms_tally *tally)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++) {
		const struct pms_resctrl_counter *counter = &control->counter[channel];
		struct pms_tally part = { .bytes = counter->bytes,
					  .caveats = counter->fault,
					  .counted = !counter->fault };

		if (counter->reset)
			part.caveats |= PMS_CAVEAT_RESET;
		if (groups->lost_any && !pms_resctrl_is_level(groups->fs, channel))
			part.caveats |= PMS_CAVEAT_VANISHED;
		pms_tally_add(&tally[channel], &part);
	}
	control->gained_member = false;
}

/* Control groups are read before their members, so a member removed in between is noticed. */
void pms_groups_sample_machine(struct pms_resctrl_groups *groups, uint64_t elapsed_ns,
			       struct pms_tally *tally)
{
	for (size_t i = 0; i < groups->count; i++) {
		pms_groups_sample(groups, groups->group[i]);
		if (!pms_resctrl_is_control(groups->group[i]))
			check_member(groups, groups->group[i], tally);
	}
	for (size_t i = 0; i < groups->count; i++)
		if (pms_resctrl_is_control(groups->group[i]))
			add_control(groups, groups->group[i], tally);
	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++)
		if (tally[channel].counted)
			tally[channel].measured_ns += elapsed_ns;
	groups->lost_any = false;
}
