// SPDX-License-Identifier: MIT
/* Which columns were paused over the same times. */
#include "meter/pauses.h"

#include "base/clock.h"

/* The finalizer of SplitMix64: each bit of the result depends on every bit of @x. */
static uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

uint64_t pms_pause_tag(const pmustat_meter *meter, uint64_t serial)
{
	return mix(mix(mix((uintptr_t)meter) + pms_now_ns()) + serial);
}

void pms_pauses_note(const struct pms_grid *grid, const uint64_t *pauses)
{
	uint64_t seen[PMS_PAUSE_NOTES];
	size_t count = 0;

	for (size_t column = 0; column < grid->columns; column++) {
		size_t note = 0;

		while (note < count && seen[note] != pauses[column])
			note++;
		if (pauses[column] && note == count && count < PMS_PAUSE_NOTES)
			seen[count++] = pauses[column];
		for (size_t row = 0; row < grid->rows; row++)
			pms_value_note_pauses(pms_grid_at(grid, row, column), pauses[column], note);
	}
}

void pms_pauses_add(pmustat_snapshot *whole, const pmustat_snapshot *part)
{
	for (size_t column = 0; column < whole->grid.columns; column++)
		whole->pauses[column] += part->pauses[column];
}

bool pmustat_snapshot_paused_apart(const pmustat_snapshot *snapshot, size_t column, size_t other)
{
	size_t columns = snapshot->grid.columns;

	return (column < columns ? snapshot->pauses[column] : 0) !=
	       (other < columns ? snapshot->pauses[other] : 0);
}
