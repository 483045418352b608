// SPDX-License-Identifier: MIT
/* Start, pause, read and stop: one value for each event, however many rows there are. */
#include "base/clock.h"
#include "meter/meter.h"

int pms_meter_restart(pmustat_meter *meter, pmustat_error *error)
{
	const struct pms_direct *direct = &meter->here->direct;
	size_t columns = meter->scope.plan->events.count;
	int ret = pms_meter_is_forked(meter) ? pms_meter_reopen(meter, error) : 0;
	bool is_direct = direct->read && !meter->paused && !meter->some_paused;

	meter->scope.switching = true;
	if (!ret && !is_direct)
		ret = pms_meter_discard(meter, error);
	meter->scope.switching = false;
	if (ret < 0)
		return ret;
	meter->stopped = meter->scope.lacks_rows = false;
	meter->starts++;
	pms_totals_clear(&meter->totals);
	meter->totals_ns = meter->scope.interval_ns = 0;
	for (size_t i = 0; i < columns; i++)
		pms_value_clear(&meter->since_start[i]);
	for (size_t i = 0; meter->is_paused && i < columns; i++)
		meter->pauses_since_start[i] = meter->pauses[i] = 0;
	meter->start_ns = meter->read_ns = is_direct ? pms_now_ns() : meter->read_ns;
	if (!is_direct)
		return 0;
	meter->here->direct_columns = columns;
	ret = direct->start(direct->state);
	return ret < 0 ? pms_fail_system(error, ret, "cannot read a counter") : 0;
}

int pmustat_start(pmustat_meter *meter)
{
	return pms_meter_restart(meter, NULL);
}

static __attribute__((noinline)) int read_any(pmustat_meter *meter, pmustat_value *values,
					      size_t count)
{
	int ret;

	if (meter->stopped || count > meter->scope.plan->events.count)
		return -EINVAL;
	ret = count ? pms_meter_catch_up(meter, NULL) : 0;
	for (size_t i = 0; !ret && i < count; i++)
		values[i] = meter->since_start[i];
	return ret;
}

int pmustat_read(pmustat_meter *meter, pmustat_value *values, size_t count)
{
	const struct pms_unforked *here = meter->here;

	/* A count of 0 wraps round, and so fails this test. */
	if (count - 1 < here->direct_columns)
		return here->direct.read(here->direct.state, values, count);
	return read_any(meter, values, count);
}

int pmustat_stop(pmustat_meter *meter, pmustat_value *values, size_t count)
{
	int ret = pmustat_read(meter, values, count);

	if (!ret) {
		meter->stopped = true;
		meter->here->direct_columns = 0;
	}
	return ret;
}

/* The counters run on, and what they count meanwhile is dropped, so every source can pause. */
int pmustat_meter_pause(pmustat_meter *meter, bool paused, pmustat_error *error)
{
	int ret;

	if (paused == meter->paused && !meter->some_paused)
		return 0;
	meter->scope.switching = true;
	ret = pms_meter_catch_up(meter, error);
	meter->scope.switching = false;
	if (!ret) {
		meter->paused = paused;
		meter->some_paused = false;
		meter->here->direct_columns = 0;
	}
	return ret;
}

static bool prepare_pauses(pmustat_meter *meter, size_t columns)
{
	meter->pauses = pms_arena_alloc(&meter->scope.arena, 2 * columns + 1, sizeof(uint64_t));
	if (!meter->pauses)
		return false;
	meter->pauses_since_start = meter->pauses + columns;
	meter->is_paused = pms_arena_alloc(&meter->scope.arena, columns + 1, sizeof(bool));
	return meter->is_paused;
}

int pmustat_meter_pause_events(pmustat_meter *meter, const bool *paused, pmustat_snapshot **ended,
			       pmustat_error *error)
{
	size_t columns = meter->scope.plan->events.count, count = 0;
	int ret;

	if (!meter->is_paused && !prepare_pauses(meter, columns))
		return pms_no_memory(error);
	for (size_t i = 0; i < columns; i++)
		meter->scope.switching |=
			paused[i] != (meter->some_paused ? meter->is_paused[i] : meter->paused);
	ret = ended ? pmustat_meter_read(meter, ended, error) : pms_meter_catch_up(meter, error);
	meter->scope.switching = false;
	if (ret < 0)
		return ret;
	for (size_t i = 0; i < columns; i++)
		count += meter->is_paused[i] = paused[i];
	meter->paused = count && count == columns;
	meter->some_paused = count && count < columns;
	meter->here->direct_columns = 0;
	return 0;
}
