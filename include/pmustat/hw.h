/* SPDX-License-Identifier: MIT */
/*
 * Counting without Linux, on Armv8 PMUv3 or ARC. See docs/firmware.md.
 *
 * The caller owns all storage: one pmustat_hw per CPU, used only on that CPU, and one
 * pmustat_hw_event per event, which must stay where it is until released.
 *
 * Reading, polling and the overflow handler may interrupt any call but the probe. The other calls
 * on one pmustat_hw must not interrupt each other. Calls that return int give 0 or a
 * pmustat_hw_error, and on failure leave the event and the hardware alone.
 */
#ifndef PMUSTAT_HW_H
#define PMUSTAT_HW_H

#include <pmustat/core/allocator.h>
#include <pmustat/core/caps.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values are Linux's, negated. */
enum pmustat_hw_error {
	PMUSTAT_HW_NO_EVENT = -2,     /* this chip has no such event */
	PMUSTAT_HW_NO_COUNTER = -11,  /* every counter that could count it is taken */
	PMUSTAT_HW_NO_PMU = -19,      /* there are no counters that the driver knows */
	PMUSTAT_HW_INVALID = -22,     /* a bad argument */
	PMUSTAT_HW_UNSUPPORTED = -95, /* this chip cannot filter that way */
};

/* The privilege levels at which an event counts. */
enum pmustat_hw_levels {
	PMUSTAT_HW_USER = 1,	   /* EL0; ARC's user mode */
	PMUSTAT_HW_KERNEL = 2,	   /* EL1 and EL3; ARC's kernel mode */
	PMUSTAT_HW_HYPERVISOR = 4, /* EL2 */
	PMUSTAT_HW_ALL_LEVELS = 7,
};

/* How an event's count comes to have 64 bits. */
enum pmustat_hw_method {
	PMUSTAT_HW_NATIVE,    /* a 64-bit counter */
	PMUSTAT_HW_CHAINED,   /* two 32-bit counters */
	PMUSTAT_HW_INTERRUPT, /* pmustat_hw_overflow() widens it */
	PMUSTAT_HW_POLLED, /* read it, or call pmustat_hw_poll(), before 2^width_bits events pass */
};

#define PMUSTAT_HW_NAME_SIZE 24

struct pmustat_hw_name {
	uint32_t number;
	char text[PMUSTAT_HW_NAME_SIZE]; /* empty if only the number reaches the event */
};

struct pmustat_hw_event {
	/* For the caller to read. Adding another event while stopped may move this one. */
	uint32_t number;
	enum pmustat_hw_method method;
	uint8_t counter;    /* of a pair, the even one; 31 is Arm's cycle counter */
	uint8_t width_bits; /* how much of the count the hardware holds */

	/* Private. */
	bool paired, wants_64;
	uint32_t config;
	uint64_t widened, offset; /* the count is their sum */
	uint64_t (*read)(struct pmustat_hw_event *event);
	struct pmustat_demand demand;
	struct pmustat_hw_event *next;
};

struct pmustat_hw;
struct pmustat_hw_request;

/* Private. Filled in by the probe, as a table would need relocating before it could be used. */
struct pmustat_hw_driver {
	int (*list)(const struct pmustat_hw *pmu, uint32_t from, struct pmustat_hw_name *name);
	int (*find)(const struct pmustat_hw *pmu, const char *name, uint32_t *number);
	int (*translate)(const struct pmustat_hw *pmu, struct pmustat_hw_request *request);
	void (*attach)(const struct pmustat_hw *pmu, struct pmustat_hw_event *event);
	void (*detach)(const struct pmustat_hw *pmu, struct pmustat_hw_event *event);
	void (*run)(struct pmustat_hw *pmu, bool running);
	bool (*overflow)(const struct pmustat_hw *pmu);
	uint32_t (*mask_interrupts)(void);
	void (*restore_interrupts)(uint32_t saved);
	const char *generic_names;
};

struct pmustat_hw {
	/* For the caller to read. */
	const char *name;   /* "PMUv3p5", "ARCv2", ... */
	uint8_t version;    /* PMUVer, or PCT_BUILD's version; 0 after a failed probe */
	uint8_t counters;   /* not including Arm's cycle counter */
	uint8_t width_bits; /* of each of them */
	bool can_chain;
	bool has_interrupt; /* the chip has one, and the caller has promised to route it */
	bool running;
	uint32_t caps[PMUSTAT_CAP_COUNT]; /* by enum pmustat_cap; 0 is unknown */

	/* Private. */
	uint32_t fixed, in_use, high_halves; /* masks of counters */
	uint32_t conditions;		     /* ARC: the length of the list */
	uint64_t implemented[2];	     /* Arm: events from 0, and from 0x4000 */
	struct pmustat_hw_event *events;
	struct pmustat_hw_driver driver;
};

/*
 * Take over this CPU's counters, and leave them stopped and free. With @interrupt, the caller
 * promises to call pmustat_hw_overflow() from the PMU's interrupt. After a failure, @pmu is safe
 * to use as a PMU with no events.
 */
int pmustat_hw_probe_armv8(struct pmustat_hw *pmu, bool interrupt);
int pmustat_hw_probe_arc(struct pmustat_hw *pmu, bool interrupt);

/*
 * The first event that the chip reports whose number is @from or more:
 *
 *	for (uint32_t n = 0; pmustat_hw_list(&pmu, n, &name) == 0; n = name.number + 1)
 */
int pmustat_hw_list(const struct pmustat_hw *pmu, uint32_t from, struct pmustat_hw_name *name);

/* Look up one of the chip's names, or else a generic one. Case and surrounding spaces are free. */
int pmustat_hw_find(const struct pmustat_hw *pmu, const char *name, uint32_t *number);

/**
 * pmustat_hw_add() - Give an event a counter. It counts from 0 whenever the PMU runs.
 * @levels: a union of pmustat_hw_levels.
 * @width_bits: 64 to have the hardware hold the whole count if it can, at the price of a second
 *	counter where that takes chaining; 32 to use one counter. Reads have 64 bits either way.
 *
 * event->method then says what the event got.
 */
int pmustat_hw_add(struct pmustat_hw *pmu, struct pmustat_hw_event *event, const char *name,
		   unsigned int levels, unsigned int width_bits);
int pmustat_hw_add_number(struct pmustat_hw *pmu, struct pmustat_hw_event *event, uint64_t number,
			  unsigned int levels, unsigned int width_bits);

/* Start or stop all events together. Counts carry on from where they stopped. */
void pmustat_hw_start(struct pmustat_hw *pmu);
void pmustat_hw_stop(struct pmustat_hw *pmu);

/* The count since the event was added; once it is released, its final count. */
static inline uint64_t pmustat_hw_read(struct pmustat_hw_event *event)
{
	return event->read(event);
}

/* Free the event's counters. Does nothing if it is not one of @pmu's. */
void pmustat_hw_release(struct pmustat_hw *pmu, struct pmustat_hw_event *event);

/* Call from the PMU's interrupt. Returns whether the PMU was asking for it. */
bool pmustat_hw_overflow(struct pmustat_hw *pmu);

/* Read every polled event, for instance from a timer tick. */
void pmustat_hw_poll(struct pmustat_hw *pmu);

const char *pmustat_hw_method_name(enum pmustat_hw_method method);
const char *pmustat_hw_error_text(int error);

/*
 * Describe a probed ARC PMU as Linux does in /sys/bus/event_source/devices/arc_pct: @file is
 * called with the path and the text of "type", "format/event", and "events/NAME" for each name
 * that perf's syntax can carry.
 */
void pmustat_hw_describe_arc(const struct pmustat_hw *pmu,
			     void (*file)(void *context, const char *path, const char *text),
			     void *context);

#ifdef __cplusplus
}
#endif

#endif
