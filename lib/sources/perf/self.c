// SPDX-License-Identifier: MIT
/* Reading the calling thread's events through their mmap pages, or one read() for each group. */
#include <pmustat/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "sources/perf/perf.h"
#include "sources/perf/registers.h"

#define TICK_SHIFT 24

/*
 * One column. While the lock of its mmap page still has the value in sequence, the event has not
 * moved since the fields below were worked out, and a read needs only the register and the clock.
 */
struct column {
	const volatile uint32_t *lock;
	uint32_t sequence;
	uint32_t number;
	uint32_t unused_bits, tick_shift;
	uint64_t count_base;
	uint64_t ticks, tick_mult;
	uint64_t time_base_ns;
	const char *note;

	struct pms_reading start;
	struct pms_reading base;			  /* the counter's */
	const volatile struct perf_event_mmap_page *page; /* or NULL */
};

struct pms_self {
	struct pms_perf *perf;
	pmustat_value *scratch;
	uint64_t tick_mult; /* ns << TICK_SHIFT in a tick, where the kernel does not say; or 0 */
	const struct column *end;
	bool one_read; /* the columns are one group, in order, with no registers to read */
	struct column column[];
};

static inline uint64_t sign_extend(uint64_t value, uint32_t unused_bits)
{
	return (uint64_t)((int64_t)(value << unused_bits) >> unused_bits);
}

/* A lock that never matches, for columns that have no direct read. */
static const uint32_t never = 1;

static void forget(struct column *column)
{
	column->lock = &never;
	column->sequence = never + 1;
}

static bool is_plain(const struct pms_perf *perf)
{
	const struct pms_scope *scope = perf->scope;

	if (scope->options.target != PMUSTAT_TARGET_SELF || scope->options.pass || perf->by_cpu ||
	    perf->site_count != 1)
		return false;
	for (size_t i = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];

		if (event->kind != PMS_EVENT_PERF || event->info.machine || event->info.level ||
		    (event->parts && event->parts->next))
			return false;
	}
	for (size_t i = 0; i < perf->counter_count; i++)
		if (perf->counter[i].confined || perf->counter[i].user_only)
			return false;
	return true;
}

static bool is_one_read(const struct pms_self *self)
{
	const struct pms_perf *perf = self->perf;
	size_t columns = perf->scope->plan->events.count;

	if (perf->counter_count != columns || perf->counter[0].members != columns)
		return false;
	for (size_t i = 0; i < columns; i++)
		if (perf->counter[i].part->event->column != i || perf->scope->verdict[i].status ||
		    perf->counter[i].regrouped ||
		    (self->column[i].page && self->column[i].page->cap_user_rdpmc))
			return false;
	return true;
}

/* The nanoseconds that have passed since the page's own times. */
static uint64_t time_since(const volatile struct perf_event_mmap_page *page, uint64_t ticks)
{
	uint64_t mult = page->time_mult, shift = page->time_shift;

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	return page->time_offset + (ticks >> shift) * mult +
	       ((ticks & ((UINT64_C(1) << shift) - 1)) * mult >> shift);
}

/*
 * Everything between two equal readings of the lock belongs together. If the page has no clock,
 * @now holds a fresh result of read(), whose time is kept.
 */
static bool sample_page(const struct pms_self *self, struct column *column, struct pms_reading *now)
{
	const volatile struct perf_event_mmap_page *page = column->page;
	const struct pms_reading *base = &column->base;
	struct pms_reading sample = *now;

	do {
		uint64_t enabled_ns, running_ns;
		uint32_t index;

		column->sequence = page->lock;
		index = page->index;
		if (!page->cap_user_rdpmc || !(page->cap_user_time || self->tick_mult) ||
		    !pms_has_register(index) || page->pmc_width - 1U > 63)
			return false;
		column->number = index - 1;
		column->unused_bits = 64 - page->pmc_width;
		column->tick_mult = self->tick_mult ?: page->time_mult;
		column->tick_shift = self->tick_mult ? TICK_SHIFT : page->time_shift;
		column->count_base = base->raw + page->offset;
		sample.raw = column->count_base +
			     sign_extend(pms_read_register(index - 1), column->unused_bits);
		column->ticks = pms_read_ticks();
		enabled_ns = base->enabled_ns + page->time_enabled;
		running_ns = base->running_ns + page->time_running;
		if (!self->tick_mult)
			sample.enabled_ns = enabled_ns + time_since(page, column->ticks);
		else if (sample.enabled_ns < enabled_ns)
			sample.enabled_ns = enabled_ns;
		sample.running_ns = sample.enabled_ns - (enabled_ns - running_ns);
	} while (page->lock != column->sequence);
	column->lock = &page->lock;
	*now = sample;
	return true;
}

/*
 * Without a stable scheduler clock, as in most virtual machines, the page does not give the length
 * of a tick. Measure it, over 128 times as long as it takes to read the clock; the lock shows that
 * the thread stayed on one CPU. Returns 0 if that fails.
 */
static uint64_t measure_tick(const volatile struct perf_event_mmap_page *page)
{
	for (int tries = 0; tries < 4; tries++) {
		uint32_t sequence = page->lock;
		uint64_t before = pms_read_ticks(), start_ns = pms_now_ns(),
			 start = pms_read_ticks();
		uint64_t slack = start - before, end_ns = start_ns, end = start;
		bool ticking = true;

		for (int i = 0; i < 128; i++) {
			uint64_t last_ns = end_ns;

			before = end;
			end_ns = pms_now_ns();
			end = pms_read_ticks();
			ticking &= end_ns > last_ns;
		}
		/* An interrupt in the first or last reading would spoil the result. */
		slack += end - before;
		if (ticking && page->lock == sequence && end - start > 32 * slack)
			return pmustat_count_muldiv(end_ns - start_ns, 1 << TICK_SHIFT,
						    end - start);
	}
	return 0;
}

static struct column *column_of(struct pms_self *self, const struct pms_counter *counter)
{
	return &self->column[counter->part->event->column];
}

/* Read the group that @counter leads. Returns as pms_perf_sample(). */
static int sample_group(struct pms_self *self, const struct pms_counter *counter,
			struct pms_reading *now)
{
	int sampled =
		self->tick_mult ? pms_perf_sample(self->perf, counter, now) : counter->members;
	int direct = 0;

	for (size_t i = 0; sampled > 0 && direct < counter->members; i++) {
		struct column *column = column_of(self, &counter[i]);

		if (counter[i].fd < 0)
			continue;
		if (!column->page || !sample_page(self, column, &now[i]))
			break;
		direct++;
	}
	if (direct == counter->members)
		return direct;
	for (size_t i = 0, left = counter->members; left; i++) {
		left -= counter[i].fd >= 0;
		forget(column_of(self, &counter[i]));
	}
	return self->tick_mult ? sampled : pms_perf_sample(self->perf, counter, now);
}

/* Work out a value since the start, and what a direct read needs to go on from here. */
static void rebase(struct column *column, const struct pms_reading *now, pmustat_value *value)
{
	pms_value_between(value, &column->start, now, column->note);
	column->count_base -= column->start.raw;
	column->time_base_ns = value->enabled_ns;
	if (value->status)
		forget(column);
}

static int read_groups(struct pms_self *self, pmustat_value *values, size_t count, bool restart)
{
	struct pms_perf *perf = self->perf;
	const struct pms_verdict *verdict = perf->scope->verdict;
	int sampled = 0;

	for (size_t i = 0; i < perf->counter_count; i++) {
		struct pms_counter *counter = &perf->counter[i];
		size_t column = counter->part->event->column;
		pmustat_value *value = column < count ? &values[column] : &self->scratch[column];

		if (counter->fd < 0)
			continue;
		if (counter->members)
			sampled = sample_group(self, counter, &perf->delta[i]);
		if (sampled < 0)
			return sampled;
		if (sampled && restart)
			self->column[column].start = counter->last = perf->delta[i];
		if (sampled)
			rebase(&self->column[column], &perf->delta[i], value);
		else
			pms_value_none(value, PMUSTAT_NOT_COUNTED, pms_lost_pin);
	}
	for (size_t i = 0; i < perf->scope->plan->events.count; i++) {
		if (!verdict[i].status)
			continue;
		forget(&self->column[i]);
		if (i < count)
			pms_value_none(&values[i], verdict[i].status, verdict[i].reason);
	}
	for (size_t i = 0; i < perf->counter_count; i++) {
		struct pms_counter *counter = &perf->counter[i];

		if (pms_perf_may_regroup(perf, counter) &&
		    pms_perf_check_starving(perf, counter, &perf->delta[i]) && counter->starving)
			pms_perf_regroup(perf, perf->site, counter);
	}
	return 0;
}

static int self_start(void *self)
{
	return read_groups(self, NULL, 0, true);
}

/* Fill perf->words. Anything unusual, such as time without a counter, gives false. */
static inline bool read_only_group(const struct pms_self *self)
{
	const struct pms_counter *counter = self->perf->counter;
	const struct pms_reading *start = &self->column->start;
	uint64_t *word = self->perf->words;
	ssize_t size = (3 + counter->members) * sizeof(*word);

	return read(counter->fd, word, size) == size &&
	       word[1] - word[2] == start->enabled_ns - start->running_ns;
}

static __attribute__((noinline)) int read_slowly(struct pms_self *self, pmustat_value *values,
						 size_t count)
{
	const struct column *column = self->column;
	uint64_t *word = self->perf->words, time_ns;

	/*
	 * After a system call the CPU mispredicts each return, so the usual case is finished here,
	 * with none between.
	 */
	if (!self->one_read || !read_only_group(self))
		return read_groups(self, values, count, false);
	time_ns = word[1] - column->start.enabled_ns;
	for (size_t i = 0; i < count; i++) {
		uint64_t raw = word[3 + i] - column[i].start.raw;

		values[i] = (pmustat_value){ .count = raw,
					     .raw = raw,
					     .enabled_ns = time_ns,
					     .running_ns = time_ns,
					     .reason = column[i].note };
	}
	return 0;
}

/* Store the counts since the start. @count is at least 1. */
static inline int read_columns(struct pms_self *self, pmustat_value *values, size_t count)
{
	const struct column *column = self->column;
	pmustat_value *value = values;
	size_t left = count;

	do {
		const volatile uint32_t *lock = column->lock;
		uint32_t sequence = column->sequence;
		uint64_t raw, ticks, time_ns;

		if (!PMS_HAVE_REGISTERS || *lock != sequence)
			return read_slowly(self, values, count);
		raw = pms_read_register(column->number);
		ticks = pms_read_ticks() - column->ticks;
		/* With more ticks than this, the product below could overflow. */
		if (*lock != sequence || ticks >> 32)
			return read_slowly(self, values, count);
		raw = column->count_base + sign_extend(raw, column->unused_bits);
		time_ns = column->time_base_ns + (ticks * column->tick_mult >> column->tick_shift);
		*value = (pmustat_value){ raw, raw,	      time_ns, time_ns,
					  0,   PMUSTAT_EXACT, false,   column->note };
		column++;
		value++;
	} while (--left);
	return 0;
}

static int read_several(void *self, pmustat_value *values, size_t count)
{
	return read_columns(self, values, count);
}

/* With no loop, the commonest read is a few instructions shorter. */
static int read_one(void *self, pmustat_value *values, size_t count)
{
	(void)count;
	return read_columns(self, values, 1);
}

static bool sample_by_read(void *state, uint64_t *words)
{
	const struct pms_self *self = state;
	const uint64_t *word = self->perf->words + 3;
	int saved = errno;

	if (!self->one_read || !read_only_group(self)) {
		errno = saved;
		return false;
	}
	*words = word[-2] - self->column->start.enabled_ns;
	for (const struct column *column = self->column; column < self->end; column++)
		*++words = *word++ - column->start.raw;
	return true;
}

/* Columns that can be read directly have run all the time, so one clock serves them all. */
static bool sample_registers(void *state, uint64_t *words)
{
	const struct pms_self *self = state;
	const struct column *column = self->column, *end = self->end;
	uint64_t ticks = pms_read_ticks() - column->ticks;

	*words = column->time_base_ns + (ticks * column->tick_mult >> column->tick_shift);
	do {
		uint64_t raw;

		if (*column->lock != column->sequence)
			return false;
		raw = pms_read_register(column->number);
		if (*column->lock != column->sequence)
			return false;
		*++words = column->count_base + sign_extend(raw, column->unused_bits);
	} while (++column < end);
	return !(ticks >> 32);
}

static bool has_only_registers(const struct pms_self *self)
{
	for (const struct column *column = self->column; column < self->end; column++)
		if (!column->page || !column->page->cap_user_rdpmc)
			return false;
	return self->column < self->end;
}

static void self_close(void *state)
{
	struct pms_self *self = state;

	for (size_t i = 0; i < self->perf->scope->plan->events.count; i++) {
		if (self->column[i].page)
			munmap((void *)self->column[i].page, getpagesize());
		self->column[i].page = NULL;
		forget(&self->column[i]);
	}
}

void pms_perf_map_pages(struct pms_self *self)
{
	const struct pms_perf *perf = self->perf;

	self_close(self);
	for (size_t i = 0; PMS_HAVE_REGISTERS && i < perf->counter_count; i++) {
		const struct pms_counter *counter = &perf->counter[i];
		const struct perf_event_mmap_page *page;

		if (counter->fd < 0 || !counter->part->pmu || !counter->part->pmu->core)
			continue;
		/* Past the limit on locked memory there is no page, and read() serves. */
		page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, counter->fd, 0);
		if (page == MAP_FAILED)
			continue;
		column_of(self, counter)->page = page;
		column_of(self, counter)->base = counter->base;
		if (page->cap_user_rdpmc && !page->cap_user_time && !self->tick_mult)
			self->tick_mult = measure_tick(page);
	}
	self->one_read = is_one_read(self);
}

int pms_perf_direct(void *state, struct pms_direct *direct)
{
	struct pms_perf *perf = state;
	struct pms_scope *scope = perf->scope;
	size_t columns = scope->plan->events.count;
	struct pms_self *self;

	if (!is_plain(perf))
		return 0;
	self = pms_arena_alloc(&scope->arena, 1, sizeof(*self) + columns * sizeof(*self->column));
	if (!self ||
	    !(self->scratch = pms_arena_alloc(&scope->arena, columns, sizeof(*self->scratch))))
		return -ENOMEM;
	*direct = (struct pms_direct){ columns == 1 ? read_one : read_several, self, self_start,
				       self_close, NULL };
	self->perf = perf;
	self->end = self->column + columns;
	perf->self = self;
	for (size_t i = 0; i < columns; i++)
		self->column[i].note = scope->plan->events.event[i]->reason;
	pms_perf_map_pages(self);
	if (self->one_read)
		direct->sample = sample_by_read;
	else if (has_only_registers(self))
		direct->sample = sample_registers;
	return 0;
}
