// SPDX-License-Identifier: MIT
/* Series for readings that software events never give: estimates, levels and gaps. */
#include "../core/check.h"

#include <stdlib.h>

#include "meter/snapshot.h"
#include "meter/totals.h"
#include "serve/exposition.h"

static pmustat_host *host;
static pmustat_plan *plan;

static int make_plan(UNUSED_STATE)
{
	return pmustat_host_open(NULL, &host, NULL) ?: pmustat_plan_new(host, NULL, &plan, NULL) ?:
	       pmustat_plan_add_events(plan, "page-faults,llc_occupancy", NULL);
}

static int free_plan(UNUSED_STATE)
{
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return 0;
}

/* The root, and below it /a with the id @id. */
static pmustat_snapshot *two_cgroups(uint64_t id, uint64_t root_count, uint64_t child_count)
{
	pmustat_snapshot *snapshot = pms_snapshot_new(plan, 2, 0);

	assert_non_null(snapshot);
	snapshot->row[0] = (struct pmustat_row){ .kind = PMUSTAT_ROW_CGROUP,
						 .key = 1,
						 .parent = PMUSTAT_NO_ROW };
	snapshot->row[1] =
		(struct pmustat_row){ .kind = PMUSTAT_ROW_CGROUP, .key = id, .depth = 1 };
	pms_row_set_label(&snapshot->row[0], "/", 0);
	pms_row_set_label(&snapshot->row[1], "/a", 1);
	for (size_t column = 0; column < 2; column++) {
		pms_value_set(pms_grid_at(&snapshot->grid, 0, column), root_count, 0, 0);
		pms_value_set(pms_grid_at(&snapshot->grid, 1, column), child_count, 0, 0);
	}
	return snapshot;
}

/* Takes over the snapshot; the caller frees the text. */
static char *exposed(pmustat_snapshot *snapshot, unsigned int limit)
{
	struct reading reading = { .total = snapshot };
	struct workloads names = { 0 };
	struct exposition exposition = { .limit = limit, .whole = true, .names = &names };
	struct page page = { 0 };
	struct out out;

	assert_int_equal(series_of_plan(plan, &exposition.list), 0);
	assert_int_equal(workloads_update(&names, snapshot), 0);
	page_begin(&page, &out);
	expose(&exposition, &out, &reading, &reading);
	out_char(&out, '\0');
	assert_int_equal(out_flush(&out), 0);
	exposition_free(&exposition);
	workloads_free(&names);
	pmustat_snapshot_free(snapshot);
	return page.text;
}

static void assert_holds(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no %s in %s", part, text);
}

static void an_estimate_comes_with_its_share(UNUSED_STATE)
{
	pmustat_snapshot *snapshot = two_cgroups(7, 0, 0);
	char *text;

	pms_value_set(pms_grid_at(&snapshot->grid, 0, 0), 100, 100, 10);
	pms_value_set(pms_grid_at(&snapshot->grid, 1, 0), 5, 1000000, 999999);
	text = exposed(snapshot, 2);
	assert_holds(text, "\npmustat_machine_page_faults_total 1000\n");
	assert_holds(text, "\npmustat_event_measured_ratio{event=\"page-faults\"} 0.1000\n");
	assert_holds(text,
		     "\npmustat_event_running_seconds_total{event=\"page-faults\"} 0.000000010\n");
	assert_holds(text,
		     "\npmustat_cgroup_measured_ratio{cgroup=\"/a\",cgroup_id=\"7\",depth=\"1\","
		     "event=\"page-faults\",status=\"scaled\"} 0.9999\n");
	free(text);
}

static void occupancy_is_a_gauge_and_what_has_no_number_has_no_series(UNUSED_STATE)
{
	pmustat_snapshot *snapshot = two_cgroups(7, 1536320, 0);
	char *text;

	pms_grid_at(&snapshot->grid, 1, 0)->status = PMUSTAT_NOT_COUNTED;
	pms_grid_at(&snapshot->grid, 1, 1)->status = PMUSTAT_IN_ANCESTOR;
	text = exposed(snapshot, 2);
	assert_holds(text, "# TYPE pmustat_cgroup_llc_occupancy_bytes gauge\n");
	assert_holds(text, "\npmustat_machine_llc_occupancy_bytes 1536320\n");
	assert_holds(text, "\npmustat_event_folded_cgroups{event=\"llc_occupancy\"} 1\n");
	assert_null(strstr(text, "\"/a\""));
	free(text);
}

/* Readings of (100, 100, 10) and (110, 200, 110). Scaling the second as a whole would give 200. */
static void a_counter_never_falls(UNUSED_STATE)
{
	pmustat_snapshot *snapshot = two_cgroups(7, 0, 0);
	pmustat_value interval, *total = pms_grid_at(&snapshot->grid, 0, 0);
	char *text;

	pms_value_set(&interval, 100, 100, 10);
	pms_value_accumulate(total, &interval, false);
	pms_value_set(&interval, 110 - 100, 200 - 100, 110 - 10);
	pms_value_accumulate(total, &interval, false);
	text = exposed(snapshot, 2);
	assert_holds(text, "\npmustat_machine_page_faults_total 1010\n");
	assert_holds(text, "\npmustat_event_measured_ratio{event=\"page-faults\"} 0.5500\n");
	free(text);
}

/* Add an interval of the first event to the totals of a whole target. */
static pmustat_snapshot *after(struct pms_totals *totals, uint64_t *time_ms, uint64_t length_ms,
			       uint64_t raw, uint64_t running_ms)
{
	struct pms_subject whole = { .parent = PMUSTAT_NO_ROW };
	struct pms_scope scope = { .plan = plan,
				   .place_count = 1,
				   .subject = &whole,
				   .subject_count = 1,
				   .interval_ns = length_ms * 1000000 };
	pmustat_snapshot *snapshot = pms_snapshot_new(plan, 1, 0);

	assert_non_null(snapshot);
	snapshot->row[0] = (struct pmustat_row){ .parent = PMUSTAT_NO_ROW };
	snapshot->time_ns = (*time_ms += length_ms) * 1000000;
	pms_value_set(snapshot->grid.value, raw, scope.interval_ns, running_ms * 1000000);
	assert_int_equal(pms_totals_add(totals, &scope, &snapshot->grid, snapshot->time_ns), 0);
	assert_int_equal(pms_totals_date(totals, &scope, snapshot), 0);
	return snapshot;
}

static void assert_total(pmustat_snapshot *snapshot, uint64_t count, enum pmustat_status status)
{
	assert_int_equal(pmustat_snapshot_values(snapshot, 0)->count, count);
	assert_int_equal(pmustat_snapshot_values(snapshot, 0)->status, status);
	pmustat_snapshot_free(snapshot);
}

/* The event happens 10 times in a millisecond throughout. */
static void a_moment_without_a_turn_is_estimated_later(UNUSED_STATE)
{
	struct pms_totals totals = { 0 };
	uint64_t time_ms = 0;

	assert_total(after(&totals, &time_ms, 2, 0, 0), 0, PMUSTAT_NOT_COUNTED);
	assert_total(after(&totals, &time_ms, 1000, 5000, 500), 10020, PMUSTAT_SCALED);
	assert_total(after(&totals, &time_ms, 50, 0, 0), 10020, PMUSTAT_PARTIAL);
	assert_total(after(&totals, &time_ms, 1000, 5000, 500), 20520, PMUSTAT_SCALED);
	pms_totals_free(&totals);
}

static void the_time_that_holds_such_an_estimate_is_not_exact(UNUSED_STATE)
{
	struct pms_totals totals = { 0 };
	uint64_t time_ms = 0;
	pmustat_snapshot *starved = after(&totals, &time_ms, 50, 0, 0),
			 *whole = after(&totals, &time_ms, 1000, 10000, 1000), *between;

	assert_int_equal(pmustat_snapshot_difference(whole, starved, &between, NULL), 0);
	assert_total(between, 10500, PMUSTAT_SCALED);
	pmustat_snapshot_free(starved);
	pmustat_snapshot_free(whole);
	pms_totals_free(&totals);
}

static void a_gap_marks_only_the_time_that_holds_it(UNUSED_STATE)
{
	pmustat_snapshot *snapshot[4], *between;
	struct pms_totals totals = { 0 };
	uint64_t time_ms = 0;

	snapshot[0] = after(&totals, &time_ms, 1000, 10000, 1000);
	snapshot[1] = after(&totals, &time_ms, 1000, 0, 0);
	snapshot[2] = after(&totals, &time_ms, 1000, 5000, 500);
	snapshot[3] = after(&totals, &time_ms, 1000, 10000, 1000);
	for (size_t i = 0; i < 3; i++) {
		static const enum pmustat_status since[] = { PMUSTAT_PARTIAL, PMUSTAT_SCALED,
							     PMUSTAT_EXACT };

		assert_int_equal(
			pmustat_snapshot_difference(snapshot[3], snapshot[i], &between, NULL), 0);
		assert_total(between, i < 2 ? 20000 : 10000, since[i]);
		pmustat_snapshot_free(snapshot[i]);
	}
	assert_total(snapshot[3], 30000, PMUSTAT_PARTIAL);
	pms_totals_free(&totals);
}

static void the_cap_holds_even_if_more_cgroups_have_numbers(UNUSED_STATE)
{
	char *text = exposed(two_cgroups(7, 30, 20), 1);

	assert_holds(text, "page_faults_total{cgroup=\"/\",cgroup_id=\"1\",depth=\"0\"} 30\n");
	assert_holds(text, "\npmustat_event_folded_cgroups{event=\"page-faults\"} 1\n");
	assert_null(strstr(text, "\"/a\""));
	free(text);
}

static void assert_difference(uint64_t id, uint64_t child_count)
{
	pmustat_snapshot *earlier = two_cgroups(7, 100, 40), *later = two_cgroups(id, 300, 50),
			 *between;

	earlier->time_ns = earlier->elapsed_ns = 1000;
	later->time_ns = later->elapsed_ns = 3500;
	assert_int_equal(pmustat_snapshot_difference(earlier, later, &between, NULL), -EINVAL);
	assert_int_equal(pmustat_snapshot_difference(later, earlier, &between, NULL), 0);
	pmustat_snapshot_free(earlier);
	pmustat_snapshot_free(later);
	assert_int_equal(pmustat_snapshot_elapsed_ns(between), 2500);
	assert_int_equal(pmustat_snapshot_values(between, 0)[0].count, 200);
	assert_int_equal(pmustat_snapshot_values(between, 0)[0].self, 200 - child_count);
	assert_int_equal(pmustat_snapshot_values(between, 1)[0].count, child_count);
	assert_int_equal(pmustat_snapshot_values(between, 1)[1].count, 50);
	pmustat_snapshot_free(between);
}

static void a_difference_matches_cgroups_by_id_and_keeps_levels(UNUSED_STATE)
{
	assert_difference(7, 10);
	assert_difference(8, 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_estimate_comes_with_its_share),
		cmocka_unit_test(occupancy_is_a_gauge_and_what_has_no_number_has_no_series),
		cmocka_unit_test(a_counter_never_falls),
		cmocka_unit_test(a_moment_without_a_turn_is_estimated_later),
		cmocka_unit_test(the_time_that_holds_such_an_estimate_is_not_exact),
		cmocka_unit_test(a_gap_marks_only_the_time_that_holds_it),
		cmocka_unit_test(the_cap_holds_even_if_more_cgroups_have_numbers),
		cmocka_unit_test(a_difference_matches_cgroups_by_id_and_keeps_levels),
	};

	return cmocka_run_group_tests(tests, make_plan, free_plan);
}
