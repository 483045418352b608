// SPDX-License-Identifier: MIT
/* What only a caller of the library can see: a plan after a failure, and a cgroup's own share. */

#include "../core/check.h"
#include "meter/snapshot.h"

static pmustat_host *host;
static pmustat_plan *plan;

static int set_up(UNUSED_STATE)
{
	return pmustat_host_open(NULL, &host, NULL) || pmustat_plan_new(host, NULL, &plan, NULL);
}

static int tear_down(UNUSED_STATE)
{
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return 0;
}

static void failed_request_leaves_nothing_behind(UNUSED_STATE)
{
	pmustat_error error;

	assert_int_equal(pmustat_plan_add_metrics(plan, "a=faults,b=1+", &error), -EINVAL);
	assert_int_equal(error.offset, 13);
	assert_int_equal(pmustat_plan_add_metrics(plan, "a=faults,b=b+c,c=b", NULL), -ELOOP);
	assert_int_equal(pmustat_plan_metric_count(plan), 0);
	assert_int_equal(pmustat_plan_event_count(plan), 0);

	assert_int_equal(pmustat_plan_add_metrics(plan, "a=cs", NULL), 0);
	assert_int_equal(pmustat_plan_add_metrics(plan, "b=2*a", NULL), 0);
	assert_int_equal(pmustat_plan_event_count(plan), 1);
	assert_string_equal(pmustat_plan_metric(plan, 1)->name, "b");
	assert_null(pmustat_plan_metric(plan, 2));
	assert_int_equal(pmustat_plan_finish(plan, NULL), 0);
	assert_true(pmustat_plan_add_metrics(plan, "ipc", NULL) < 0);
}

static void own_share_keeps_the_whole_duration(UNUSED_STATE)
{
	struct pmustat_metric_value value;
	pmustat_snapshot *snapshot;

	assert_int_equal(pmustat_plan_add_metrics(plan, "rate=faults/duration_time", NULL), 0);
	assert_int_equal(pmustat_plan_finish(plan, NULL), 0);
	snapshot = pms_snapshot_new(plan, 3, 0);
	assert_non_null(snapshot);
	for (size_t row = 0; row < 3; row++)
		*pms_grid_at(&snapshot->grid, row, 1) = (pmustat_value){ .count = 2000000000 };
	*pms_grid_at(&snapshot->grid, 0, 0) = (pmustat_value){ .count = 100, .self = 30 };
	*pms_grid_at(&snapshot->grid, 1, 0) = (pmustat_value){ .status = PMUSTAT_IN_ANCESTOR };

	pmustat_snapshot_metric(snapshot, 0, 0, false, &value);
	assert_float_equal(value.value, 50, 0);
	pmustat_snapshot_metric(snapshot, 0, 0, true, &value);
	assert_float_equal(value.value, 15, 0);
	pmustat_snapshot_metric(snapshot, 1, 0, false, &value);
	assert_int_equal(value.status, PMUSTAT_IN_ANCESTOR);
	/* Row 2 has no count of faults, and there is no row 3. */
	for (size_t row = 2; row < 4; row++) {
		pmustat_snapshot_metric(snapshot, row, 0, false, &value);
		assert_true(value.absent);
	}
	pmustat_snapshot_free(snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(failed_request_leaves_nothing_behind, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(own_share_keeps_the_whole_duration, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
