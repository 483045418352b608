/* SPDX-License-Identifier: MIT */
/* Finding a plan's events by what they count and by bundle, while metrics are being added. */
#ifndef LIB_PLAN_INDEX_H
#define LIB_PLAN_INDEX_H

#include "plan/plan.h"

struct pms_indexed_event {
	struct pms_event *event;
	struct pms_bucket *bucket;
	struct pms_indexed_event *next_in_bucket, *next_in_bundle; /* by column */
	struct pms_indexed_event *bundled_before;		   /* of its bucket */
};

#define PMS_ANY_BUNDLE (~0U)

/* Whether they count the same thing in the same way. */
bool pms_same_event(const struct pms_event *a, const struct pms_event *b);

/* Index the plan's new events, and make room for one more bundle. Returns 0 or -ENOMEM. */
int pms_event_index_update(pmustat_plan *plan);
void pms_event_index_free(struct pms_event_index *index);

/* The first that is the same as @wanted in @bundle, which may be 0 for none; or NULL. */
struct pms_indexed_event *pms_event_index_find(struct pms_event_index *index,
					       const struct pms_event *wanted, unsigned int bundle);

/* The first core event of @bundle. */
const struct pms_indexed_event *pms_event_index_bundle(const struct pms_event_index *index,
						       unsigned int bundle);

/* The newest bundled event in @wanted's bucket. Older ones follow through bundled_before. */
const struct pms_indexed_event *pms_event_index_last_bundled(struct pms_event_index *index,
							     const struct pms_event *wanted);

/* Record that the entry's event, a core one, has been given its bundle. */
void pms_event_index_join(struct pms_event_index *index, struct pms_indexed_event *entry);

#endif
