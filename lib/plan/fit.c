// SPDX-License-Identifier: MIT
/* Asking the allocator, and then the kernel, whether events fit. */
#include "plan/fit.h"

#include "plan/counters.h"

static bool is_on_core(const struct pms_part *part)
{
	return part->pmu && part->pmu->core;
}

bool pms_is_core_event(const struct pms_event *event)
{
	return event->parts && is_on_core(event->parts);
}

void pms_load_clear(struct pms_load *load)
{
	load->count = 0;
	load->overfull = false;
}

static void add_part(struct pms_load *load, struct pms_part *part)
{
	if (!is_on_core(part))
		return;
	if (load->count < PMS_COUNT(load->part))
		load->part[load->count++] = part;
	else
		load->overfull = true;
}

void pms_load_add(struct pms_load *load, const struct pms_event *event)
{
	for (struct pms_part *part = event->parts; part && is_on_core(part); part = part->next)
		add_part(load, part);
}

void pms_load_add_group(struct pms_load *load, const struct pms_group *group)
{
	for (struct pms_part *part = group->leader; part; part = part->next_in_group)
		add_part(load, part);
}

void pms_load_add_bundle(struct pms_load *load, const pmustat_plan *plan, unsigned int bundle)
{
	for (size_t i = 0; i < plan->events.count; i++)
		if (plan->events.event[i]->bundle == bundle)
			pms_load_add(load, plan->events.event[i]);
}

bool pms_cannot_open(struct pms_part *part)
{
	return part->missing || (is_on_core(part) && !part->pmu->host->sysroot &&
				 !pms_needs_slots(part) && !pms_trial_opens(part));
}

unsigned int pms_group_rank(struct pms_part *part)
{
	if (!is_on_core(part))
		return 3;
	return pms_is_slots(part) ? 0 : pms_needs_slots(part) || pms_demand(part).paired ? 1 : 2;
}

bool pms_load_mixes_modes(const struct pms_load *load)
{
	const struct pms_part *first = NULL;

	for (size_t i = 0; i < load->count; i++) {
		const struct pms_part *part = load->part[i];

		if (!pms_is_slots(part) && !pms_needs_slots(part))
			continue;
		if (first && pms_modes(part) != pms_modes(first))
			return true;
		first = part;
	}
	return false;
}

const struct pms_extra_register *pms_load_lacks_register(const struct pms_load *load,
							 const struct pms_pmu *pmu)
{
	struct {
		const struct pms_extra_register *kind;
		uint64_t value;
	} used[PMS_COUNT(load->part)], *next = used;

	for (size_t i = 0; i < load->count; i++) {
		unsigned int others = 0;
		bool shared = false;

		if (load->part[i]->pmu != pmu ||
		    !(next->kind = pms_extra_register(load->part[i], &next->value)))
			continue;
		for (ptrdiff_t j = 0; j < next - used; j++) {
			others += used[j].kind == next->kind;
			shared |= used[j].kind == next->kind && used[j].value == next->value;
		}
		if (!shared && others == next->kind->count)
			return next->kind;
		next += !shared;
	}
	return NULL;
}

/* The parts of a load that are on one PMU, in the order of a group. */
struct candidate {
	struct pms_pmu *pmu;
	struct pmustat_demand demand[PMUSTAT_COUNTERS_MAX];
	struct pms_encoding encoding[PMUSTAT_COUNTERS_MAX + 1];
	size_t demands, encodings;
	bool pinned;   /* all of them are */
	uint64_t hash; /* of the set */
};

static uint64_t hash_encoding(const struct pms_encoding *encoding)
{
	/* The encoding of cycles is all zeros, and must still change the sum for a set. */
	uint64_t hash = ~((uint64_t)encoding->type << 32 | encoding->flags);

	for (size_t i = 0; i < PMS_COUNT(encoding->config); i++) {
		hash = (hash * UINT64_C(0x9e3779b97f4a7c15)) ^ encoding->config[i];
		hash ^= hash >> 29;
	}
	return hash;
}

static void add_candidate(struct candidate *group, struct pms_part *part)
{
	/* Where the kernel can be asked, the allocator only rules out what cannot fit. */
	group->demand[group->demands++] =
		part->pmu->host->sysroot ? pms_demand(part) : pms_loosest_demand(part);
	group->encoding[group->encodings++] = part->encoding;
	group->pinned &= !!(part->encoding.flags & PMS_PINNED);
	group->hash += hash_encoding(&part->encoding);
}

static bool make_candidate(const struct pms_load *load, struct pms_pmu *pmu,
			   struct candidate *group)
{
	bool has_slots = false;

	group->pmu = pmu;
	group->demands = group->encodings = group->hash = 0;
	group->pinned = true;
	group->encoding[0] = (struct pms_encoding){ 0 };
	for (unsigned int rank = 0; rank < PMS_GROUP_RANKS; rank++) {
		for (size_t i = 0; i < load->count; i++) {
			struct pms_part *part = load->part[i];

			if (part->pmu != pmu || pms_group_rank(part) != rank ||
			    pms_cannot_open(part))
				continue;
			if (group->demands == PMUSTAT_COUNTERS_MAX)
				return false;
			/* The plan will give top-down events their leader. */
			if (!has_slots && pms_needs_slots(part)) {
				group->encoding[group->encodings++] = group->encoding[0];
				group->encoding[0] = part->encoding;
				group->encoding[0].config[0] = PMS_INTEL_SLOTS;
				has_slots = true;
			}
			has_slots |= rank == 0;
			add_candidate(group, part);
		}
	}
	return true;
}

/* Layouts ask about the same sets again and again. An entry is a hash, with the answer in bit 0. */
static bool runs(pmustat_plan *plan, const struct candidate *group)
{
	bool pinned = group->pinned || plan->pinned_trials;
	uint64_t key = (group->hash + pinned) << 2 | 2;
	uint64_t *entry = &plan->trials[(key >> 32) % PMS_COUNT(plan->trials)];

	if ((*entry & ~UINT64_C(1)) != key)
		*entry =
			key | pms_trial_runs(group->pmu, group->encoding, group->encodings, pinned);
	return *entry & 1;
}

static bool allocates(const struct candidate *group, unsigned int general, uint64_t fixed_taken)
{
	struct pmustat_counters counters = { .general = pmustat_counters_first(general),
					     .fixed = PMS_FIXED_COUNTERS & ~fixed_taken };

	return pmustat_allocate(&counters, group->demand, group->demands, NULL);
}

static bool fits_on(pmustat_plan *plan, const struct pms_load *load, struct pms_pmu *pmu,
		    bool pinned)
{
	const struct pmustat_plan_options *options = &plan->options;
	bool live = !plan->host->sysroot;
	struct pms_counter_use use;
	struct candidate group;

	if (!make_candidate(load, pmu, &group) || pms_load_mixes_modes(load))
		return false;
	if (!group.demands)
		return true;
	group.pinned |= pinned;
	if (live && group.pinned)
		return (!options->counters || allocates(&group, options->counters, 0)) &&
		       runs(plan, &group);
	/* Until something fails to fit, there is no need to know how many counters there are. */
	if (live && !options->counters && !options->spare && options->meters <= 1 &&
	    !plan->pinned_trials && !pms_plan_pmu(plan, pmu)->probed && runs(plan, &group))
		return true;
	use = pms_plan_counters(plan, pmu);
	return allocates(&group, use.free, use.fixed_taken) &&
	       (live ? runs(plan, &group) : !pms_load_lacks_register(load, pmu));
}

static struct pms_pmu *overfull_pmu(pmustat_plan *plan, const struct pms_load *load, bool pinned)
{
	if (load->overfull)
		return load->part[0]->pmu;
	for (size_t i = 0; i < load->count; i++) {
		struct pms_pmu *pmu = load->part[i]->pmu;
		size_t first = 0;

		while (load->part[first]->pmu != pmu)
			first++;
		if (first == i && !fits_on(plan, load, pmu, pinned))
			return pmu;
	}
	return NULL;
}

struct pms_pmu *pms_overfull_pmu(pmustat_plan *plan, const struct pms_load *load)
{
	return overfull_pmu(plan, load, false);
}

struct pms_pmu *pms_overfull_pmu_if_pinned(pmustat_plan *plan, const struct pms_load *load)
{
	return overfull_pmu(plan, load, true);
}
