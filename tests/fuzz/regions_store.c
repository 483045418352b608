// SPDX-License-Identifier: MIT
/* A marked program may overwrite its store. The first byte is the newest node, in lines. */
#include "input.h"
#include "sources/regions/view.h"

#define LINE 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static pmustat_plan *plan;
	static pmustat_host *host;
	struct pms_store store = { 0 };
	size_t column = 0;
	struct pms_view view = { .store = &store, .column_of = &column };
	pmustat_value value;

	if (!size || size > 256 * (size_t)LINE)
		return 0;
	if (!plan && (pmustat_host_open(NULL, &host, NULL) < 0 ||
		      pmustat_plan_new(host, NULL, &plan, NULL) < 0 ||
		      pmustat_plan_add_events(plan, "page-faults", NULL) < 0))
		abort();
	view.plan = plan;
	if (pms_store_create(&store, 0, NULL, NULL) < 0)
		abort();
	pms_store_set_columns(&store, 1);
	/* With little room, a list that runs in a circle is soon found to. */
	store.size = 512 * (size_t)LINE;
	memcpy(pms_store_at(&store, store.header->used), data + 1, size - 1);
	store.header->newest_node = data[0] * LINE;
	if (pms_view_update(&view, size % 2 ? PMS_CALLS_ARE_CUT : PMS_CALLS_NEVER_END) < 0)
		abort();
	for (const struct pms_region *each = &view.root; (each = pms_region_next(each));) {
		value = (pmustat_value){ 0 };
		pms_view_values(&view, each, each->words, &value);
		if (view.damaged && value.status == PMUSTAT_EXACT)
			abort();
	}
	pms_view_free(&view);
	pms_store_close(&store);
	return 0;
}
