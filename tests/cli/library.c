// SPDX-License-Identifier: MIT
/* Meters on the calling thread, and regions, on the real kernel. */
#include <errno.h>
#include <fcntl.h>
#include <pmustat/pmustat.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include <cmocka.h>

#include "../workloads/touch.h"

/* AddressSanitizer's shadow memory faults too. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SLACK 50
#endif
#endif
#ifndef SLACK
#define SLACK 0
#endif

#define assert_faults(value, pages) assert_in_range((value).count, pages, (pages) + SLACK)

static pmustat_meter *open_warm(const char *events)
{
	pmustat_meter *meter = NULL;
	pmustat_value value;

	assert_int_equal(pmustat_open(events, &meter, NULL), 0);
	touch_pages(1);
	assert_int_equal(pmustat_stop(meter, &value, 1), 0);
	return meter;
}

static void each_start_begins_from_zero(void **state)
{
	const char *const lists[] = { "page-faults,task-clock", "page-faults,duration_time" };
	pmustat_value value[2] = { 0 };

	(void)state;
	for (size_t i = 0; i < 2; i++) {
		pmustat_meter *meter = open_warm(lists[i]);

		for (size_t pages = 100; pages <= 300; pages += 100) {
			touch_pages(55);
			assert_int_equal(pmustat_start(meter), 0);
			touch_pages(pages);
			assert_int_equal(pmustat_read(meter, value, 1), 0);
			assert_faults(value[0], pages);
			touch_pages(pages);
			assert_int_equal(pmustat_stop(meter, value, 2), 0);
			assert_faults(value[0], 2 * pages);
			assert_int_equal(value[0].status, PMUSTAT_EXACT);
			assert_true(value[1].count > 0);
		}
		assert_int_equal(pmustat_read(meter, value, 1), -EINVAL);
		assert_int_equal(pmustat_start(meter), 0);
		assert_int_equal(pmustat_read(meter, value, 3), -EINVAL);
		pmustat_close(meter);
	}
}

static void an_uncountable_event_keeps_its_column(void **state)
{
	pmustat_meter *meter = open_warm("page-faults,software/config=999/,minor-faults");
	pmustat_value value[3] = { 0 };

	(void)state;
	pmustat_start(meter);
	touch_pages(100);
	assert_int_equal(pmustat_stop(meter, value, 3), 0);
	assert_faults(value[0], 100);
	assert_int_equal(value[1].status, PMUSTAT_UNSUPPORTED);
	assert_non_null(value[1].reason);
	assert_faults(value[2], 100);
	pmustat_close(meter);
}

static void errors_give_the_place_and_leave_outputs_alone(void **state)
{
	pmustat_meter *meter = NULL;
	pmustat_error error;

	(void)state;
	assert_int_equal(pmustat_open("task-clock, pagefaults", &meter, &error), -ENOENT);
	assert_null(meter);
	assert_int_equal(error.offset, 12);
	assert_non_null(strstr(error.remedy, "page-faults"));
	pmustat_close(meter);
}

static void options_may_be_older_or_newer(void **state)
{
	struct {
		struct pmustat_host_options known;
		size_t future;
	} options = { .known.size = sizeof(size_t), .known.sysroot = "/not/read" };
	pmustat_host *host = NULL;

	(void)state;
	assert_int_equal(pmustat_host_open(&options.known, &host, NULL), 0);
	pmustat_host_close(host);
	options.known = (struct pmustat_host_options){ .size = sizeof(options) };
	assert_int_equal(pmustat_host_open(&options.known, &host, NULL), 0);
	pmustat_host_close(host);
	options.future = 1;
	assert_int_equal(pmustat_host_open(&options.known, &host, NULL), -E2BIG);
}

static pmustat_regions *regions;

static void *fault_in_region(void *pages)
{
	touch_pages(1);
	pmustat_region_begin(regions, "work");
	touch_pages((size_t)pages);
	pmustat_region_end(regions, "work");
	return NULL;
}

struct visits {
	size_t count;
	struct {
		const char *path;
		uint64_t calls, count;
	} seen[8];
};

static int note(void *context, const struct pmustat_region *region)
{
	struct visits *visits = context;

	assert_true(visits->count < 8);
	visits->seen[visits->count].path = region->path;
	visits->seen[visits->count].calls = region->calls;
	visits->seen[visits->count++].count = region->values[0].count;
	return 0;
}

static void threads_have_their_own_share_of_a_region(void **state)
{
	struct visits visits = { 0 };
	pthread_t thread[2];
	size_t small;

	(void)state;
	assert_int_equal(pmustat_regions_open("page-faults", &regions, NULL), 0);
	assert_int_equal(pthread_create(&thread[0], NULL, fault_in_region, (void *)1000), 0);
	assert_int_equal(pthread_create(&thread[1], NULL, fault_in_region, (void *)3000), 0);
	pthread_join(thread[0], NULL);
	pthread_join(thread[1], NULL);
	assert_int_equal(pmustat_regions_visit(regions, note, &visits), 0);
	assert_int_equal(visits.count, 3);
	small = visits.seen[1].count < visits.seen[2].count ? 1 : 2;
	assert_faults(visits.seen[0], 4000);
	assert_faults(visits.seen[small], 1000);
	assert_faults(visits.seen[3 - small], 3000);
	pmustat_regions_close(regions);
}

static enum pmustat_status first_status(pmustat_regions *of)
{
	pmustat_snapshot *snapshot = NULL;
	enum pmustat_status status;

	assert_int_equal(pmustat_regions_snapshot(of, false, &snapshot), 0);
	status = pmustat_snapshot_values(snapshot, 0)->status;
	pmustat_snapshot_free(snapshot);
	return status;
}

static void regions_nest_and_repeat(void **state)
{
	struct visits visits = { 0 };

	(void)state;
	assert_int_equal(pmustat_regions_open("page-faults", &regions, NULL), 0);
	assert_int_equal(pmustat_region_end(regions, "outer"), -EINVAL);
	assert_int_equal(pmustat_region_begin(regions, "outer"), 0);
	touch_pages(500);
	for (int i = 0; i < 3; i++)
		fault_in_region((void *)100);
	assert_int_equal(pmustat_region_end(regions, "work"), -EINVAL);
	assert_int_equal(pmustat_region_end(regions, "outer"), 0);
	pmustat_regions_visit(regions, note, &visits);
	assert_int_equal(visits.count, 4);
	assert_in_range(visits.seen[0].count, 803, 810 + SLACK);
	assert_string_equal(visits.seen[2].path, "outer/work");
	assert_int_equal(visits.seen[2].calls, 3);
	assert_faults(visits.seen[2], 300);
	for (int i = 0; i < PMUSTAT_REGION_DEPTH; i++)
		assert_int_equal(pmustat_region_begin(regions, "deep"), 0);
	assert_int_equal(pmustat_region_begin(regions, "deep"), -EOVERFLOW);
	for (int i = 0; i < PMUSTAT_REGION_DEPTH; i++)
		assert_int_equal(pmustat_region_end(regions, "deep"), 0);
	assert_int_equal(first_status(regions), PMUSTAT_EXACT);
	/* So the refused begin was ended too, and each end closed the region around its own. */
	assert_int_equal(pmustat_region_end(regions, "deep"), -EINVAL);
	assert_int_equal(first_status(regions), PMUSTAT_PARTIAL);
	pmustat_regions_close(regions);
}

/* The first is read directly, and the second through its sources. */
static const char *const both_ways[] = { "page-faults", "page-faults,duration_time" };

/* The test's own code, and its copies of pages after a fork, fault too. */
#define is_about(value, pages, wanted)                             \
	((value).status == (wanted) && (value).count >= (pages) && \
	 (value).count <= (pages) + 60 + SLACK)

static pmustat_value next_snapshot(pmustat_meter *meter)
{
	pmustat_snapshot *snapshot = NULL;
	pmustat_value value;

	assert_int_equal(pmustat_meter_read(meter, &snapshot, NULL), 0);
	value = *pmustat_snapshot_values(snapshot, 0);
	pmustat_snapshot_free(snapshot);
	return value;
}

static void snapshots_and_reads_take_nothing_from_each_other(void **state)
{
	(void)state;
	for (size_t i = 0; i < 2; i++) {
		pmustat_meter *meter = open_warm(both_ways[i]);
		pmustat_value value;

		assert_int_equal(pmustat_start(meter), 0);
		touch_pages(1000);
		value = next_snapshot(meter);
		assert_true(is_about(value, 1000, PMUSTAT_EXACT));
		touch_pages(200);
		assert_int_equal(pmustat_read(meter, &value, 1), 0);
		assert_true(is_about(value, 1200, PMUSTAT_EXACT));
		touch_pages(400);
		value = next_snapshot(meter);
		assert_true(is_about(value, 600, PMUSTAT_EXACT));
		touch_pages(800);
		assert_int_equal(pmustat_stop(meter, &value, 1), 0);
		assert_true(is_about(value, 2400, PMUSTAT_EXACT));
		pmustat_close(meter);
	}
}

static void a_pause_is_left_out(void **state)
{
	(void)state;
	for (size_t i = 0; i < 2; i++) {
		pmustat_meter *meter = open_warm(both_ways[i]);
		pmustat_value value;

		assert_int_equal(pmustat_start(meter), 0);
		touch_pages(200);
		assert_int_equal(pmustat_meter_pause(meter, true, NULL), 0);
		touch_pages(1000);
		value = next_snapshot(meter);
		assert_true(is_about(value, 200, PMUSTAT_EXACT));
		touch_pages(1000);
		value = next_snapshot(meter);
		assert_true(!value.count && !value.enabled_ns && value.status == PMUSTAT_EXACT);
		assert_int_equal(pmustat_meter_pause(meter, false, NULL), 0);
		touch_pages(400);
		assert_int_equal(pmustat_stop(meter, &value, 1), 0);
		assert_true(is_about(value, 600, PMUSTAT_EXACT));
		pmustat_close(meter);
	}
}

static void assert_in_child(bool (*holds)(void *context), void *context)
{
	int status, pid = fork();

	if (!pid)
		_exit(!holds(context));
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

static bool meter_counts_the_child(void *meter)
{
	pmustat_value across, own;

	if (pmustat_read(meter, &across, 1) || pmustat_start(meter))
		return false;
	touch_pages(500);
	return !pmustat_stop(meter, &own, 1) && across.status == PMUSTAT_PARTIAL &&
	       is_about(own, 500, PMUSTAT_EXACT);
}

static void a_meter_follows_a_fork(void **state)
{
	(void)state;
	for (size_t i = 0; i < 2; i++) {
		pmustat_meter *meter = open_warm(both_ways[i]);
		pmustat_value value;

		assert_int_equal(pmustat_start(meter), 0);
		touch_pages(200);
		assert_in_child(meter_counts_the_child, meter);
		assert_int_equal(pmustat_stop(meter, &value, 1), 0);
		assert_true(is_about(value, 200, PMUSTAT_EXACT));
		pmustat_close(meter);
	}
}

static bool keeps_the_childs_own_files(void *meter)
{
	bool kept;

	for (int fd = 3; fd < 64; fd++)
		dup2(STDERR_FILENO, fd);
	kept = !pmustat_start(meter);
	pmustat_close(meter);
	for (int fd = 3; fd < 64; fd++)
		kept &= fcntl(fd, F_GETFD) == 0;
	return kept;
}

static void a_child_may_use_the_meters_descriptors_again(void **state)
{
	static const char *const events[] = { "page-faults", "duration_time" };

	(void)state;
	for (size_t i = 0; i < 2; i++) {
		pmustat_meter *meter = open_warm(events[i]);

		assert_in_child(keeps_the_childs_own_files, meter);
		pmustat_close(meter);
	}
}

static pmustat_snapshot *read_or_fail(pmustat_meter *meter)
{
	pmustat_snapshot *snapshot = NULL;

	assert_int_equal(pmustat_meter_read(meter, &snapshot, NULL), 0);
	return snapshot;
}

static void snapshots_that_do_not_belong_together_are_refused(void **state)
{
	pmustat_host *host;
	pmustat_plan *plan;

	(void)state;
	assert_int_equal(pmustat_host_open(NULL, &host, NULL), 0);
	assert_int_equal(pmustat_plan_new(host, NULL, &plan, NULL), 0);
	assert_int_equal(pmustat_plan_add_events(plan, "page-faults", NULL), 0);
	for (int cumulative = 0; cumulative < 2; cumulative++) {
		struct pmustat_meter_options options = { .size = sizeof(options),
							 .cumulative = cumulative };
		pmustat_snapshot *first, *second, *made = NULL;
		pmustat_meter *meter;
		pmustat_value value;

		assert_int_equal(pmustat_meter_open(plan, &options, &meter, NULL), 0);
		first = read_or_fail(meter);
		assert_int_equal(cumulative ? pmustat_start(meter) : 0, 0);
		usleep(20000);
		second = read_or_fail(meter);
		assert_int_equal(pmustat_snapshot_difference(second, first, &made, NULL), -EINVAL);
		assert_int_equal(pmustat_snapshot_add(first, second, &made, NULL),
				 cumulative ? -EINVAL : 0);
		assert_int_equal(pmustat_stop(meter, &value, 1), 0);
		assert_int_equal(next_snapshot(meter).status, PMUSTAT_PARTIAL);
		pmustat_snapshot_free(made);
		pmustat_snapshot_free(first);
		pmustat_snapshot_free(second);
		pmustat_close(meter);
	}
	pmustat_plan_free(plan);
	pmustat_host_close(host);
}

static long paranoid(void)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "r");
	char text[16] = "";

	assert_non_null(fgets(text, sizeof(text), file));
	fclose(file);
	return strtol(text, NULL, 10);
}

/* The name is right for this user, whoever that is, before any meter is opened. */
static bool name_is_final(void *unused)
{
	pmustat_host *host;
	pmustat_plan *plan;
	pmustat_meter *meter;
	const char *name;

	(void)unused;
	if ((!geteuid() && setuid(65534)) || pmustat_host_open(NULL, &host, NULL) ||
	    pmustat_plan_new(host, NULL, &plan, NULL) ||
	    pmustat_plan_add_events(plan, "page-faults", NULL) || pmustat_plan_finish(plan, NULL))
		return false;
	name = pmustat_plan_event(plan, 0)->name;
	if (pmustat_meter_open(plan, NULL, &meter, NULL))
		return !strcmp(name, "page-faults") && paranoid() > 2;
	return pmustat_plan_event(plan, 0)->name == name &&
	       !strcmp(name, paranoid() < 2 ? "page-faults" : "page-faults:u");
}

/* A server may make its plan as root, and its meters as another user. */
static bool counts_after_giving_up_root(void *unused)
{
	bool loses_kernel = !geteuid() && paranoid() >= 2;
	pmustat_host *host;
	pmustat_plan *plan;
	pmustat_meter *meter;
	pmustat_value value;
	const char *name;

	(void)unused;
	if (pmustat_host_open(NULL, &host, NULL) || pmustat_plan_new(host, NULL, &plan, NULL) ||
	    pmustat_plan_add_events(plan, "page-faults", NULL) || pmustat_plan_finish(plan, NULL) ||
	    (!geteuid() && setuid(65534)))
		return false;
	name = pmustat_plan_event(plan, 0)->name;
	if (pmustat_meter_open(plan, NULL, &meter, NULL))
		return paranoid() > 2;
	return !pmustat_read(meter, &value, 1) && pmustat_plan_event(plan, 0)->name == name &&
	       value.status == (loses_kernel ? PMUSTAT_PARTIAL : PMUSTAT_EXACT);
}

static void a_meter_leaves_its_plan_alone(void **state)
{
	(void)state;
	assert_in_child(counts_after_giving_up_root, NULL);
	assert_in_child(name_is_final, NULL);
}

static int count_own_shares(void *right, const struct pmustat_region *region)
{
	if (region->tid == getpid())
		*(int *)right += region->depth ? is_about(*region->values, 500, PMUSTAT_EXACT)
					       : region->values->status == PMUSTAT_PARTIAL;
	return 0;
}

static bool regions_count_the_child(void *unused)
{
	int right = 0;

	(void)unused;
	fault_in_region((void *)500);
	pmustat_region_end(regions, "outer");
	pmustat_regions_visit(regions, count_own_shares, &right);
	return right == 2;
}

static void regions_follow_a_fork(void **state)
{
	(void)state;
	assert_int_equal(pmustat_regions_open("page-faults", &regions, NULL), 0);
	assert_int_equal(pmustat_region_begin(regions, "outer"), 0);
	fault_in_region((void *)100);
	assert_in_child(regions_count_the_child, NULL);
	pmustat_regions_close(regions);
}

static void *enter_when_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	pmustat_region_begin(regions, "cancelled");
	pthread_testcancel();
	return unused;
}

static void a_cancelled_thread_holds_up_nobody(void **state)
{
	pthread_t thread;
	void *result;

	(void)state;
	assert_int_equal(pmustat_regions_open("page-faults", &regions, NULL), 0);
	assert_int_equal(pthread_create(&thread, NULL, enter_when_cancelled, NULL), 0);
	pthread_join(thread, &result);
	assert_ptr_equal(result, PTHREAD_CANCELED);
	assert_int_equal(pmustat_region_begin(regions, "later"), 0);
	pmustat_regions_close(regions);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_start_begins_from_zero),
		cmocka_unit_test(an_uncountable_event_keeps_its_column),
		cmocka_unit_test(errors_give_the_place_and_leave_outputs_alone),
		cmocka_unit_test(options_may_be_older_or_newer),
		cmocka_unit_test(threads_have_their_own_share_of_a_region),
		cmocka_unit_test(regions_nest_and_repeat),
		cmocka_unit_test(snapshots_and_reads_take_nothing_from_each_other),
		cmocka_unit_test(a_pause_is_left_out),
		cmocka_unit_test(a_meter_follows_a_fork),
		cmocka_unit_test(a_child_may_use_the_meters_descriptors_again),
		cmocka_unit_test(snapshots_that_do_not_belong_together_are_refused),
		cmocka_unit_test(a_meter_leaves_its_plan_alone),
		cmocka_unit_test(regions_follow_a_fork),
		cmocka_unit_test(a_cancelled_thread_holds_up_nobody),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
