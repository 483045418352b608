// SPDX-License-Identifier: MIT
/* What is the same on every chip: the life of an event, and its place among the counters. */
#include "hw_driver.h"

/* Either chip has at most 32 counters; one more entry is for the event that may not fit. */
#define EVENTS_MAX 33

void pms_hw_clear(struct pmustat_hw *pmu)
{
	/* Volatile, so that the loop does not become a call to memset(). */
	volatile unsigned char *bytes = (volatile unsigned char *)pmu;

	for (size_t i = 0; i < sizeof(*pmu); i++)
		bytes[i] = 0;
	pmu->name = "none";
}

void pms_hw_set_width(const struct pmustat_hw *pmu, struct pmustat_hw_event *event,
		      unsigned int width_bits)
{
	event->width_bits = width_bits;
	if (width_bits == 64)
		event->method = event->paired ? PMUSTAT_HW_CHAINED : PMUSTAT_HW_NATIVE;
	else
		event->method = pmu->has_interrupt ? PMUSTAT_HW_INTERRUPT : PMUSTAT_HW_POLLED;
}

/* The pointer that leads to @event, or else the null one that ends the list. */
static struct pmustat_hw_event **link_to(struct pmustat_hw *pmu,
					 const struct pmustat_hw_event *event)
{
	struct pmustat_hw_event **link = &pmu->events;

	while (*link && *link != event)
		link = &(*link)->next;
	return link;
}

static void occupy(struct pmustat_hw *pmu, struct pmustat_hw_event *event,
		   const struct pmustat_placement *placement)
{
	event->counter = placement->counter;
	event->paired = placement->paired;
	pmu->in_use |= pms_hw_counters_of(event);
	if (event->paired)
		pmu->high_halves |= pms_hw_top_counter(event);
	pmu->driver.attach(pmu, event);
}

static uint64_t read_final(struct pmustat_hw_event *event)
{
	return event->widened + event->offset;
}

static void free_counter(struct pmustat_hw *pmu, struct pmustat_hw_event *event)
{
	pmu->driver.detach(pmu, event);
	pmustat_hw_read(event);
	event->read = read_final;
	pmu->in_use &= ~pms_hw_counters_of(event);
	pmu->high_halves &= pmu->in_use;
}

static void copy_demand(struct pmustat_demand *to, const struct pmustat_demand *from)
{
	/* Assigning the structure becomes memcpy() on 32-bit targets. */
	to->alone = from->alone;
	to->paired = from->paired;
}

/* Place a new event, as placements[0], and with @repack the other events after it. */
static bool plan(const struct pmustat_hw *pmu, const struct pmustat_demand *newcomer, bool repack,
		 struct pmustat_placement *placements)
{
	uint32_t offered = repack ? UINT32_MAX : ~pmu->in_use;
	struct pmustat_counters counters = {
		.general = pmustat_counters_first(pmu->counters) & offered,
		.fixed = pmu->fixed & offered,
	};
	struct pmustat_demand demands[EVENTS_MAX];
	unsigned int count = 0;

	copy_demand(&demands[count++], newcomer);
	for (const struct pmustat_hw_event *e = repack ? pmu->events : NULL; e; e = e->next)
		copy_demand(&demands[count++], &e->demand);
	return pmustat_allocate(&counters, demands, count, placements);
}

static bool admit(struct pmustat_hw *pmu, struct pmustat_hw_event *event,
		  const struct pmustat_hw_request *request, const struct pmustat_demand *demand)
{
	struct pmustat_placement placements[EVENTS_MAX], *placement = placements;
	bool repack = !plan(pmu, demand, false, placements);
	struct pmustat_hw_event *other;
	uint32_t saved;

	/* Moving an event that is counting would lose what happens meanwhile. */
	if (repack && (pmu->running || !plan(pmu, demand, true, placements)))
		return false;

	event->number = request->number;
	event->config = request->config;
	event->wants_64 = request->wants_64;
	event->widened = event->offset = 0;
	event->next = pmu->events;
	copy_demand(&event->demand, demand);

	saved = pmu->driver.mask_interrupts();
	for (other = pmu->events; repack && other; other = other->next)
		free_counter(pmu, other);
	occupy(pmu, event, placement++);
	for (other = pmu->events; repack && other; other = other->next)
		occupy(pmu, other, placement++);
	pmu->events = event;
	pmu->driver.restore_interrupts(saved);
	return true;
}

int pmustat_hw_add_number(struct pmustat_hw *pmu, struct pmustat_hw_event *event, uint64_t number,
			  unsigned int levels, unsigned int width_bits)
{
	struct pmustat_hw_request request;
	int error;

	if (!pmu->version)
		return PMUSTAT_HW_NO_PMU;
	if (!event || *link_to(pmu, event) || !levels || levels > PMUSTAT_HW_ALL_LEVELS ||
	    (width_bits != 32 && width_bits != 64))
		return PMUSTAT_HW_INVALID;
	/* Both chips keep the filter above bit 15, where a larger number would reach it. */
	if (number > 0xffff)
		return PMUSTAT_HW_NO_EVENT;

	request.number = number;
	request.levels = levels;
	request.wants_64 = width_bits == 64;
	error = pmu->driver.translate(pmu, &request);
	if (error)
		return error;
	if (admit(pmu, event, &request, &request.demand) ||
	    admit(pmu, event, &request, &request.fallback))
		return 0;
	return PMUSTAT_HW_NO_COUNTER;
}

int pmustat_hw_add(struct pmustat_hw *pmu, struct pmustat_hw_event *event, const char *name,
		   unsigned int levels, unsigned int width_bits)
{
	uint32_t number;
	int error = pmustat_hw_find(pmu, name, &number);

	return error ? error : pmustat_hw_add_number(pmu, event, number, levels, width_bits);
}

void pmustat_hw_release(struct pmustat_hw *pmu, struct pmustat_hw_event *event)
{
	struct pmustat_hw_event **link = link_to(pmu, event);
	uint32_t saved;

	if (!*link)
		return;
	saved = pmu->driver.mask_interrupts();
	free_counter(pmu, *link);
	*link = (*link)->next;
	pmu->driver.restore_interrupts(saved);
}

void pmustat_hw_start(struct pmustat_hw *pmu)
{
	if (pmu->version)
		pmu->driver.run(pmu, true);
}

void pmustat_hw_stop(struct pmustat_hw *pmu)
{
	if (pmu->running)
		pmu->driver.run(pmu, false);
}

bool pmustat_hw_overflow(struct pmustat_hw *pmu)
{
	return pmu->has_interrupt && pmu->driver.overflow(pmu);
}

void pmustat_hw_poll(struct pmustat_hw *pmu)
{
	uint32_t saved;

	if (!pmu->version)
		return;
	saved = pmu->driver.mask_interrupts();
	for (struct pmustat_hw_event *event = pmu->events; event; event = event->next)
		if (event->method == PMUSTAT_HW_POLLED)
			pmustat_hw_read(event);
	pmu->driver.restore_interrupts(saved);
}
