// SPDX-License-Identifier: MIT
/* A view's regions as a meter's subjects. */
#include <stdlib.h>
#include <string.h>

#include "host/host.h"
#include "sources/regions/view.h"

struct listing {
	struct pms_subject *subject;
	struct pms_view_row *row;
	size_t count;
	size_t last_at[PMUSTAT_REGION_DEPTH + 1]; /* by depth */
};

static struct pms_subject *add_row(struct listing *listing, const struct pms_region *region,
				   const uint64_t *words)
{
	struct pms_subject *subject = &listing->subject[listing->count];

	*subject = (struct pms_subject){
		.key = region->index,
		.index = region->index,
		.label = region->path,
		.label_length = strlen(region->path),
		.name_offset = region->name - region->path,
		.parent = region->depth ? listing->last_at[region->depth - 1] : PMUSTAT_NO_ROW,
		.depth = region->depth,
		.has_calls = words != NULL,
		.calls = words ? words[0] : 0,
	};
	listing->row[listing->count] = (struct pms_view_row){ words ? region : NULL, words };
	listing->last_at[region->depth] = listing->count++;
	return subject;
}

static void list_sums(const struct pms_view *view, struct listing *listing, size_t least_paths)
{
	bool headed = false;

	for (const struct pms_region *region = &view->root; (region = pms_region_next(region));)
		add_row(listing, region, region->words);
	for (const struct pms_region *region = &view->any; (region = pms_region_next(region));) {
		/* A name may have other parents among the regions that were too deep. */
		if (region->paths < least_paths && !view->too_deep)
			continue;
		if (!headed)
			add_row(listing, &view->any, NULL);
		headed = true;
		add_row(listing, region, region->words);
	}
}

/* Threads in the order of their first marker, and those that were folded together last. */
static int compare_shares(const void *a, const void *b)
{
	const struct pms_share *x = *(struct pms_share *const *)a;
	const struct pms_share *y = *(struct pms_share *const *)b;

	return PMS_ORDER(x->owner - 1, y->owner - 1) ?: PMS_ORDER(x->region->row, y->region->row);
}

static int list_threads(const struct pms_view *view, struct listing *listing)
{
	struct pms_share **shares = calloc(view->index_count, sizeof(struct pms_share *));
	size_t count = 0, order = 0;

	if (!shares)
		return -ENOMEM;
	for (struct pms_region *region = pms_region_next(&view->root); region;
	     region = pms_region_next(region)) {
		region->row = order++;
		shares[count++] = &region->exited;
		for (struct pms_share *share = region->shares; share; share = share->next)
			if (share->owner)
				shares[count++] = share;
	}
	qsort(shares, count, sizeof(struct pms_share *), compare_shares);
	/* A share that was not used is listed only to hold those inside it. */
	for (size_t i = count, needed_depth = 0; i--;) {
		if (shares[i]->used || shares[i]->region->depth < needed_depth)
			needed_depth = shares[i]->region->depth;
		else
			shares[i] = NULL;
	}
	for (size_t i = 0; i < count; i++) {
		const struct pms_share *share = shares[i];
		struct pms_subject *subject;

		if (!share)
			continue;
		subject = add_row(listing, share->region, share->words);
		subject->index = share->index;
		subject->key = share->owner >> 32 << 32 | share->index;
		subject->tid = (int)(uint32_t)share->owner;
		subject->thread = share->owner ? pms_reason(view->plan->host, "%s", share->thread)
					       : "(exited)";
	}
	free(shares);
	return 0;
}

/* What a slot's last owner had counted goes to the threads that have exited. */
static int list_folds(const struct pms_view *view, struct pms_scope *scope)
{
	int ret = 0;

	scope->fold_count = 0;
	for (const struct pms_region *region = &view->root; (region = pms_region_next(region));) {
		const size_t exited = region->exited.index;

		for (const struct pms_share *share = region->shares; !ret && share;
		     share = share->next)
			if (share->changed_hands)
				ret = pms_append(
					scope->fold, scope->fold_count, scope->fold_capacity,
					((struct pms_fold){ share->index, exited, exited }));
	}
	return ret;
}

int pms_view_list(struct pms_view *view, struct pms_scope *scope, bool threads, size_t least_paths,
		  struct pms_view_row **rows)
{
	struct listing listing = {
		.row = calloc(view->index_count, sizeof(*listing.row)),
		.subject = pms_scope_list(scope, PMUSTAT_ROW_REGION, view->index_count),
	};
	int ret = listing.row && listing.subject ? 0 : -ENOMEM;

	if (!ret && threads)
		ret = list_threads(view, &listing) ?: list_folds(view, scope);
	else if (!ret)
		list_sums(view, &listing, least_paths);
	scope->subject_count = listing.count;
	*rows = listing.row;
	return ret;
}
