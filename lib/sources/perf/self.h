/* SPDX-License-Identifier: MIT */
/* The quick way to read the calling thread's own events. */
#ifndef LIB_SOURCES_PERF_SELF_H
#define LIB_SOURCES_PERF_SELF_H

#include "sources/perf/perf.h"
#include "sources/perf/registers.h"

/*
 * One column. While the lock of its mmap page still has the value in sequence, the event has not
 * moved since the fields below were worked out, and a read needs only the register and the clock.
 */
struct pms_self_column {
	const volatile uint32_t *lock;
	uint32_t sequence;
	uint32_t number;
	uint32_t unused_bits, tick_shift;
	uint64_t count_base;
	uint64_t ticks, tick_mult;
	uint64_t time_base_ns;
	const char *note;

	const volatile struct perf_event_mmap_page *page; /* or NULL */
};

struct pms_self {
	struct pms_self_column *column;
	struct pms_perf *perf;
	pmustat_value *scratch;
	bool one_read; /* the columns are one group, in order, with no registers to read */
};

/* Leaves self->perf NULL if the events are not all plain ones on one site. */
int pms_self_open(struct pms_self *self, struct pms_perf *perf);
void pms_self_close(struct pms_self *self);

int pms_self_start(struct pms_self *self);
int pms_self_read_slowly(struct pms_self *self, pmustat_value *values, size_t count);

static inline uint64_t pms_sign_extend(uint64_t value, uint32_t unused_bits)
{
	return (uint64_t)((int64_t)(value << unused_bits) >> unused_bits);
}

/* Store the counts since the start. @count is at least 1. */
static inline int pms_self_read(struct pms_self *self, pmustat_value *values, size_t count)
{
	const struct pms_self_column *column = self->column;
	pmustat_value *value = values;
	size_t left = count;

	do {
		const volatile uint32_t *lock = column->lock;
		uint32_t sequence = column->sequence;
		uint64_t raw, ticks, time_ns;

		if (!PMS_HAVE_REGISTERS || *lock != sequence)
			return pms_self_read_slowly(self, values, count);
		raw = pms_read_register(column->number);
		ticks = pms_read_ticks() - column->ticks;
		/* With more ticks than this, the product below could overflow. */
		if (*lock != sequence || ticks >> 32)
			return pms_self_read_slowly(self, values, count);
		raw = column->count_base + pms_sign_extend(raw, column->unused_bits);
		time_ns = column->time_base_ns + (ticks * column->tick_mult >> column->tick_shift);
		*value = (pmustat_value){ raw, raw,	      time_ns, time_ns,
					  0,   PMUSTAT_EXACT, false,   column->note };
		column++;
		value++;
	} while (--left);
	return 0;
}

#endif
