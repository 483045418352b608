// SPDX-License-Identifier: MIT
/* Start, read and stop: one value for each event, however many rows there are. */
#include "base/clock.h"
#include "meter/meter.h"

/* Rows with a parent are in it already, and every row of an interval has the same duration. */
static void add_rows(pmustat_meter *meter, const struct pms_grid *grid)
{
	const struct pms_scope *scope = &meter->scope;

	for (size_t column = 0; column < grid->columns; column++) {
		const struct pms_event *event = scope->plan->events.event[column];
		size_t rows = event->kind == PMS_EVENT_DURATION && grid->rows ? 1 : grid->rows;
		pmustat_value sum;

		pms_value_clear(&sum);
		for (size_t i = 0; i < rows; i++)
			if (scope->subject[i / scope->place_count].parent == PMUSTAT_NO_ROW)
				pms_value_merge(&sum, pms_grid_at(grid, i, column));
		pms_value_accumulate(&meter->since_start[column], &sum, event->info.level);
	}
}

static int catch_up(pmustat_meter *meter, pmustat_error *error)
{
	struct pms_grid *grid = &meter->scratch;
	int ret = pms_meter_list(meter, error);

	if (ret < 0)
		return ret;
	grid->columns = meter->scope.plan->events.count;
	grid->rows = meter->scope.subject_count * meter->scope.place_count;
	if (pms_grow(&grid->value, &meter->scratch_capacity, grid->rows * grid->columns + 1,
		     sizeof(*grid->value)) < 0)
		return pms_no_memory(error);
	for (size_t i = 0; i < grid->rows * grid->columns; i++)
		pms_value_clear(&grid->value[i]);
	ret = pms_meter_collect(meter, grid, error);
	if (!ret)
		add_rows(meter, grid);
	return ret;
}

int pms_meter_restart(pmustat_meter *meter, pmustat_error *error)
{
	size_t columns = meter->scope.plan->events.count;
	int ret;

	meter->stopped = false;
	if (meter->totals.value)
		pms_totals_free(&meter->totals);
	if (meter->direct.read) {
		meter->direct_columns = columns;
		meter->start_ns = meter->read_ns = pms_now_ns();
		ret = meter->direct.start(meter->direct.state);
		return ret < 0 ? pms_fail_system(error, ret, "cannot read a counter") : 0;
	}
	ret = catch_up(meter, error);
	meter->start_ns = meter->read_ns;
	for (size_t i = 0; i < columns; i++)
		pms_value_clear(&meter->since_start[i]);
	return ret;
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
	ret = count ? catch_up(meter, NULL) : 0;
	for (size_t i = 0; !ret && i < count; i++)
		values[i] = meter->since_start[i];
	return ret;
}

int pmustat_read(pmustat_meter *meter, pmustat_value *values, size_t count)
{
	/* A count of 0 wraps, and so takes the other way. */
	if (count - 1 < meter->direct_columns)
		return meter->direct.read(meter->direct.state, values, count);
	return read_any(meter, values, count);
}

int pmustat_stop(pmustat_meter *meter, pmustat_value *values, size_t count)
{
	int ret = pmustat_read(meter, values, count);

	if (!ret) {
		meter->stopped = true;
		meter->direct_columns = 0;
	}
	return ret;
}
