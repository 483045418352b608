// SPDX-License-Identifier: MIT
/* Top-down's tree. The plan has it parent first, one kind of core after another. */
#include "render/topdown.h"

#include <ctype.h>
#include <stdio.h>

#define BAR_WIDTH 40
/* Shares that add up to more than this cannot all be right. */
#define TOTAL_LIMIT 110
/* On AMD, the slots that the core's other thread took belong to none of the four. */
#define TOTAL_FLOOR 40
#define DEEPER_THRESHOLD 10

/* The thresholds, in percent, are Intel's. They serve where the vendor gives none. */
static const struct kind {
	const char *name, *words;
	double threshold;
	const char *verdict;
} kinds[] = {
	{ "frontend_bound", "the front end", 15,
	  "the largest share is front-end stalls: look at code size and layout" },
	{ "bad_speculation", "discarded work", 15,
	  "the largest share is discarded work: look at mispredicted branches" },
	{ "backend_bound", "the back end", 20,
	  "the largest share is back-end stalls: look at cache misses and long-latency operations" },
	{ "retiring", "the amount of useful work", 70,
	  "the largest share is useful work: to go faster, run fewer instructions" },
}, *const retiring = &kinds[3];

static const struct kind *kind_of(const struct pmustat_metric_info *share)
{
	const struct kind *kind = kinds;

	while (kind < retiring && strcmp(kind->name, share->name) != 0)
		kind++;
	return kind;
}

static bool is_over(const struct pmustat_metric_info *info,
		    const struct pmustat_metric_value *value)
{
	if (value->absent || value->implausible || !pmustat_status_has_number(value->status))
		return false;
	if (value->threshold)
		return value->threshold == PMUSTAT_THRESHOLD_EXCEEDED;
	return value->value > (info->topdown_parent ? DEEPER_THRESHOLD : kind_of(info)->threshold);
}

/* The first metric after @index that is not below it. */
static size_t skip_children(const pmustat_plan *plan, size_t index)
{
	unsigned int level = pmustat_plan_metric(plan, index)->topdown_level;
	const struct pmustat_metric_info *next;

	while ((next = pmustat_plan_metric(plan, ++index)) && next->topdown_level > level)
		;
	return index;
}

bool next_metric(struct metric_walk *walk)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(walk->snapshot);
	const struct pmustat_metric_info *next;

	if (!walk->info || !walk->info->topdown_level || walk->ends_topdown)
		walk->tree_start = walk->next;
	walk->index = walk->next++;
	walk->info = pmustat_plan_metric(plan, walk->index);
	walk->ends_topdown = false;
	if (!walk->info)
		return false;
	pmustat_snapshot_metric(walk->snapshot, walk->row, walk->index, false, &walk->value);
	if (!walk->info->topdown_level)
		return true;
	if (!is_over(walk->info, &walk->value))
		walk->next = skip_children(plan, walk->index);
	next = pmustat_plan_metric(plan, walk->next);
	walk->ends_topdown = !next || !next->topdown_level ||
			     (!next->topdown_parent &&
			      next->pmu != pmustat_plan_metric(plan, walk->tree_start)->pmu);
	return true;
}

/* Make @largest the largest child of @parent that is over its threshold; false if there is none. */
static bool find_largest(const struct metric_walk *tree, const struct pmustat_metric_info *parent,
			 struct metric_walk *largest)
{
	struct metric_walk each = { .snapshot = tree->snapshot,
				    .row = tree->row,
				    .next = tree->tree_start };
	bool found = false;
	double most = 0;

	while (!each.ends_topdown && next_metric(&each)) {
		/* Useful work is the bottleneck only if no stall is. */
		double size = !parent && kind_of(each.info) == retiring ? 0 : each.value.value;

		if (each.info->topdown_parent == parent && is_over(each.info, &each.value) &&
		    (!found || size > most)) {
			found = true;
			most = size;
			*largest = each;
		}
	}
	return found;
}

/* tma_dram_bound is "dram bound", and backend_bound_by_memory below backend_bound is "memory". */
static void name_in_words(const struct pmustat_metric_info *info, char *words, size_t size)
{
	const char *const prefixes[] = { "tma", info->topdown_parent->name, "by", "from" };
	const char *name = info->name;

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])) &&
		    name[strlen(prefixes[i])] == '_')
			name += strlen(prefixes[i]) + 1;
	snprintf(words, size, "%s", name);
	for (char *at = words; *at; at++)
		*at = (char)(*at == '_' ? ' ' : tolower((unsigned char)*at));
}

static void name_share(struct conclusion *conclusion, const struct metric_walk *share)
{
	enum pmustat_status above =
		conclusion->info.topdown_parent ? conclusion->value.status : PMUSTAT_EXACT;
	const char *reason = pmustat_status_is_worse(above, share->value.status)
				     ? conclusion->value.reason
				     : share->value.reason;

	conclusion->info.topdown_parent = share->info;
	conclusion->value = (struct pmustat_metric_value){
		.value = share->value.value,
		.status = pmustat_status_worse(above, share->value.status),
		.reason = reason,
		.measured = share->value.measured,
	};
}

static void follow_largest(const struct metric_walk *tree, struct conclusion *conclusion)
{
	char *text = conclusion->text, words[40];
	struct metric_walk share;

	if (!find_largest(tree, NULL, &share)) {
		snprintf(text, sizeof(conclusion->text),
			 "There is no clear bottleneck: every share is within its threshold.");
		return;
	}
	snprintf(text, sizeof(conclusion->text), "The bottleneck is %s (%.0f%% of the slots)",
		 kind_of(share.info)->words, share.value.value);
	name_share(conclusion, &share);
	while (find_largest(tree, conclusion->info.topdown_parent, &share)) {
		name_in_words(share.info, words, sizeof(words));
		snprintf(text + strlen(text), sizeof(conclusion->text) - strlen(text),
			 ", %s %s (%.0f%%)",
			 share.info->topdown_level == 2 ? "in particular" : "and within that",
			 words, share.value.value);
		name_share(conclusion, &share);
	}
	snprintf(text + strlen(text), sizeof(conclusion->text) - strlen(text), ".");
}

bool topdown_conclude(const struct metric_walk *walk, struct conclusion *conclusion)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(walk->snapshot);
	struct metric_walk each = { .snapshot = walk->snapshot,
				    .row = walk->row,
				    .next = walk->tree_start },
			   largest = { 0 };
	bool implausible = false, deep = false;
	const char *text = NULL;
	double total = 0;

	while (!each.ends_topdown && next_metric(&each)) {
		if (each.info->topdown_parent)
			continue;
		if (each.value.absent || !pmustat_status_has_number(each.value.status))
			return false;
		deep |= skip_children(plan, each.index) > each.index + 1;
		implausible |= each.value.implausible;
		total += each.value.value;
		if (!largest.info || each.value.value > largest.value.value)
			largest = each;
	}
	if (!largest.info)
		return false;
	conclusion->info = (struct pmustat_metric_info){ .name = "bottleneck",
							 .unit = "%",
							 .pmu = largest.info->pmu };
	conclusion->value = (struct pmustat_metric_value){ .status = PMUSTAT_NOT_COUNTED };
	if (implausible) {
		text = "no conclusion: a share is implausible";
	} else if (total > TOTAL_LIMIT || total < TOTAL_FLOOR) {
		text = "no conclusion: the shares do not add up to about 100%";
	} else if (deep) {
		follow_largest(walk, conclusion);
	} else {
		text = kind_of(largest.info)->verdict;
		name_share(conclusion, &largest);
	}
	if (text)
		snprintf(conclusion->text, sizeof(conclusion->text), "%s", text);
	return true;
}

void topdown_guide(const pmustat_plan *plan, size_t index, char guide[TOPDOWN_GUIDE_SIZE])
{
	size_t level = pmustat_plan_metric(plan, index)->topdown_level;
	const struct pmustat_metric_info *later;

	*guide = '\0';
	if (level < 2 || 3 * level > TOPDOWN_GUIDE_SIZE)
		return;
	snprintf(guide, TOPDOWN_GUIDE_SIZE, "%*s`- ", (int)(3 * (level - 2)), "");
	/* A line goes on down to each later sibling of this metric or of an ancestor. */
	while ((later = pmustat_plan_metric(plan, ++index)) && later->topdown_level > 1) {
		if (later->topdown_level <= level) {
			level = later->topdown_level;
			guide[3 * (level - 2)] = '|';
		}
	}
}

void out_bar(struct out *out, double percent)
{
	out_text(out, "  |");
	for (int i = 0; i < BAR_WIDTH; i++)
		out_char(out, (i + 0.5) * 100 / BAR_WIDTH <= percent ? '#' : ' ');
	out_char(out, '|');
}
