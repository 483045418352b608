// SPDX-License-Identifier: MIT
/* Finding the group of each member, and the strays: other threads that are in our groups. */
#include "sources/resctrl/tracker.h"

/* Asking about one thread costs as much as the kernel's walk past about this many. */
#define WALKED_PER_QUESTION 1000
#define FEW_QUESTIONS 64

struct survey {
	struct pms_tracker *tracker;
	struct pms_resctrl_group *group;
	size_t questions_left;
};

static int note_thread(void *context, int tid)
{
	const struct survey *survey = context;
	struct pms_members *strays = &survey->tracker->strays;
	struct pms_member *member = pms_members_find(&survey->tracker->members, tid);

	if (member) {
		member->group = survey->group;
	} else if (survey->group->own) {
		if (pms_members_add(strays, tid, PMS_ROOT) < 0)
			return -ENOMEM;
		strays->member[strays->count - 1].group = survey->group;
	}
	return 0;
}

/*
 * The lists are read after the members were, so a member that inherited a foreign group is seen to
 * be in it. Monitor groups follow their control group, whose list has their threads too.
 */
static int read_lists(struct survey *survey)
{
	struct pms_resctrl_groups *groups = &survey->tracker->groups;
	int ret = 0;

	for (size_t i = 0; !ret && i < groups->count; i++) {
		survey->group = groups->group[i];
		if (survey->group != groups->root)
			ret = pms_groups_threads(groups, survey->group, note_thread, survey);
	}
	return ret;
}

static int ask(struct survey *survey, int tid)
{
	int ret;

	if (!survey->questions_left--)
		return -E2BIG;
	ret = pms_groups_locate(&survey->tracker->groups, tid, &survey->group);
	if (ret < 0)
		return ret == -ESRCH ? 0 : ret;
	return note_thread(survey, tid);
}

static bool is_new(const struct pms_quiet *quiet, int tid)
{
	return tid > quiet->old_pid && tid <= quiet->last_pid;
}

/* Nobody has moved a thread, so ask only about those that are new, have come or have gone. */
static int recall(struct survey *survey)
{
	struct pms_tracker *tracker = survey->tracker;
	const struct pms_quiet *quiet = &tracker->quiet;
	int ret = (size_t)(quiet->last_pid - quiet->old_pid) > survey->questions_left ? -E2BIG : 0;

	for (int tid = quiet->old_pid + 1; !ret && tid <= quiet->last_pid; tid++)
		ret = ask(survey, tid);
	for (size_t i = 0; !ret && i < tracker->members.count; i++) {
		struct pms_member *member = &tracker->members.member[i];
		const struct pms_member *known = pms_members_find(&tracker->known, member->tid);

		if (member->tid && !is_new(quiet, member->tid)) {
			if (known)
				member->group = known->group;
			else
				ret = ask(survey, member->tid);
		}
	}
	for (size_t i = 0; !ret && i < tracker->known.count; i++) {
		int tid = tracker->known.member[i].tid;

		if (tid && !is_new(quiet, tid) && !pms_members_find(&tracker->members, tid))
			ret = ask(survey, tid);
	}
	return ret;
}

static void start_afresh(struct pms_tracker *tracker)
{
	for (size_t i = 0; i < tracker->members.count; i++)
		tracker->members.member[i].group = tracker->groups.root;
	tracker->strays.count = 0;
}

int pms_survey(struct pms_tracker *tracker)
{
	struct survey survey = {
		.tracker = tracker,
		.questions_left = FEW_QUESTIONS + tracker->members.count * tracker->groups.count /
							  WALKED_PER_QUESTION,
	};
	bool may_recall = tracker->only_forks && tracker->known_at == tracker->groups.forgotten;

	tracker->only_forks = false;
	pms_members_sort(&tracker->members);
	start_afresh(tracker);
	if (may_recall && !recall(&survey))
		return 0;
	start_afresh(tracker);
	return read_lists(&survey);
}

int pms_survey_remember(struct pms_tracker *tracker)
{
	struct pms_members *known = &tracker->known;

	known->count = 0;
	tracker->known_at = tracker->groups.forgotten;
	if (!tracker->quiet.open || !tracker->members.count)
		return 0;
	if (pms_grow(&known->member, &known->capacity, tracker->members.count,
		     sizeof(*known->member)) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < tracker->members.count; i++)
		if (tracker->members.member[i].tid >= 0)
			known->member[known->count++] = tracker->members.member[i];
	return 0;
}
