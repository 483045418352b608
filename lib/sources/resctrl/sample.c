// SPDX-License-Identifier: MIT
/* Sampling a group's counters, and the whole machine's. */
#include <sys/param.h>

#include "base/clock.h"
#include "sources/resctrl/mbm_event.h"

/*
 * An AMD counter that was Unavailable starts again from 0. Linux before 6.18, unless it has the
 * backport, takes that for a wrap and adds about 2^50 bytes. No L3 moves 16 TB a second.
 */
#define FALSE_WRAP_BYTES (UINT64_C(1) << 48)
#define MOST_BYTES_PER_NS 16000

static void read_group(const struct pms_resctrl *fs, struct pms_resctrl_group *group)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(fs); channel++) {
		struct pms_resctrl_counter *counter = &group->counter[channel];

		counter->was_faulty = counter->fault;
		counter->fault =
			pms_resctrl_read(fs, group->path, channel, &counter->fd, &counter->reading);
	}
}

/* The kernel's total carries on across a fault, so the last number is still the baseline. */
static void count_traffic(struct pms_resctrl_counter *counter, uint64_t elapsed_ns)
{
	bool came_back = counter->before_fall && counter->reading >= counter->before_fall;
	uint64_t baseline = came_back ? counter->before_fall : counter->raw;
	uint64_t bytes = counter->reading - baseline;

	/* The kernel corrects for wraps, so a fall is never one. */
	counter->before_fall = counter->reading < baseline ? baseline : 0;
	if (counter->before_fall || (counter->was_faulty && !counter->has_baseline) ||
	    (bytes >= FALSE_WRAP_BYTES && bytes / MOST_BYTES_PER_NS > elapsed_ns)) {
		counter->caveats = PMS_CAVEAT_RESET;
		return;
	}
	counter->bytes = bytes;
	if (counter->was_faulty || came_back)
		counter->caveats = PMS_CAVEAT_RESUMED;
}

/* A new group's traffic starts at 0, but its energy goes on from that of its id's last user. */
static void update(const struct pms_resctrl *fs, size_t channel,
		   struct pms_resctrl_counter *counter, uint64_t elapsed_ns)
{
	counter->bytes = counter->caveats = 0;
	if (counter->fault == PMS_CAVEAT_UNASSIGNED) {
		/* A counter starts from 0 when it is assigned. */
		counter->raw = 0;
		counter->has_baseline = true;
	}
	if (counter->fault)
		return;
	if (pms_resctrl_is_level(fs, channel)) {
		counter->bytes = counter->reading;
		counter->residue = MIN(counter->residue, counter->reading);
	} else if (pms_resctrl_is_energy(fs, channel) && !counter->has_baseline) {
		counter->caveats = PMS_CAVEAT_NEW_GROUP;
	} else {
		count_traffic(counter, elapsed_ns);
	}
	counter->raw = counter->reading;
	counter->has_baseline = true;
}

static uint64_t take_elapsed_ns(struct pms_resctrl_group *group)
{
	uint64_t before_ns = group->sampled_ns;

	group->sampled_ns = pms_now_ns();
	return group->sampled_ns - before_ns;
}

void pms_groups_sample(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group)
{
	uint64_t elapsed_ns = take_elapsed_ns(group);

	read_group(groups->fs, group);
	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++)
		update(groups->fs, channel, &group->counter[channel], elapsed_ns);
}

/*
 * A control group's figure includes all that its monitor groups have ever counted, and silently
 * leaves out any that gives no number. Its baseline follows, so that only new traffic is counted.
 */
static void update_member(const struct pms_resctrl *fs, struct pms_resctrl_group *group,
			  struct pms_tally *tally)
{
	uint64_t elapsed_ns = take_elapsed_ns(group);

	for (size_t channel = 0; channel < pms_resctrl_channels(fs); channel++) {
		struct pms_resctrl_counter *counter = &group->counter[channel];
		struct pms_resctrl_counter *whole = &group->control->counter[channel];
		uint64_t included = counter->was_faulty ? 0 : counter->raw;

		/* The change may have come just after the control group was read. */
		if (counter->was_faulty != !!counter->fault)
			whole->fault = pms_resctrl_read(fs, group->control->path, channel,
							&whole->fd, &whole->reading);
		update(fs, channel, counter, elapsed_ns);
		tally[channel].caveats |= counter->fault | counter->caveats;
		if (!counter->fault)
			whole->raw += counter->raw - counter->bytes;
		whole->raw -= MIN(included, whole->raw);
	}
}

static void update_control(const struct pms_resctrl_groups *groups,
			   struct pms_resctrl_group *control, struct pms_tally *tally)
{
	uint64_t elapsed_ns = take_elapsed_ns(control);

	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++) {
		struct pms_resctrl_counter *counter = &control->counter[channel];
		bool level = pms_resctrl_is_level(groups->fs, channel);

		update(groups->fs, channel, counter, elapsed_ns);
		if (groups->lost_any && !level) {
			counter->caveats |= PMS_CAVEAT_VANISHED;
			counter->before_fall = 0;
			/* It may have been moved here, with all its earlier traffic. */
			if (control->gained_member)
				counter->bytes = 0;
		}
		pms_tally_add(&tally[channel],
			      &(struct pms_tally){ .bytes = counter->bytes,
						   .caveats = counter->fault | counter->caveats,
						   .counted = !counter->fault });
	}
	pms_mbm_check_control(groups->fs, control, tally);
	control->gained_member = false;
}

/* Control groups are read before their members, so a member removed in between is noticed. */
void pms_groups_sample_machine(struct pms_resctrl_groups *groups, uint64_t elapsed_ns,
			       struct pms_tally *tally)
{
	for (size_t i = 0; i < groups->count; i++) {
		read_group(groups->fs, groups->group[i]);
		if (!pms_resctrl_is_control(groups->group[i]))
			update_member(groups->fs, groups->group[i], tally);
	}
	for (size_t i = 0; i < groups->count; i++)
		if (pms_resctrl_is_control(groups->group[i]))
			update_control(groups, groups->group[i], tally);
	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++)
		if (tally[channel].counted)
			tally[channel].measured_ns += elapsed_ns;
	groups->lost_any = false;
}
