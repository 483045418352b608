/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: the objects, errors and values that every call shares. */
#ifndef PMUSTAT_API_TYPES_H
#define PMUSTAT_API_TYPES_H

typedef struct pmustat_host pmustat_host;
typedef struct pmustat_plan pmustat_plan;
typedef struct pmustat_command pmustat_command;
typedef struct pmustat_spawner pmustat_spawner;
typedef struct pmustat_meter pmustat_meter;
typedef struct pmustat_snapshot pmustat_snapshot;

typedef struct pmustat_error {
	int code;	   /* the -errno that the call returned */
	int offset;	   /* the byte of the caller's text that is at fault, or -1 */
	char message[512]; /* what failed, and on what */
	char remedy[512];  /* what to do about it; may be empty */
} pmustat_error;

/* The numbers mean something only if pmustat_status_has_number(status). */
typedef struct pmustat_value {
	uint64_t count;	     /* the estimate if scaled; ns for clocks; bytes for occupancy */
	uint64_t raw;	     /* what the counters showed */
	uint64_t enabled_ns; /* how long the event should have counted */
	uint64_t running_ns; /* how long it did */
	uint64_t self;	     /* count less that of the reported cgroups or calls within it */
	enum pmustat_status status;
	bool absent;	    /* does not apply to this row, as an uncore event on most CPUs */
	const char *reason; /* why it is not a plain exact count, or NULL; the host owns it */
} pmustat_value;

/* Add @from to @into, under the worse status. An absent value changes nothing. */
void pmustat_value_merge(pmustat_value *into, const pmustat_value *from);

/*
 * Whether pmustat_meter_pause_events() made two values cover different times, so that their ratio
 * means nothing. With @other NULL, the second is the elapsed time. Both must be exact or scaled,
 * and from one snapshot or one pmustat_read(). Past 255 different sets of pauses in one, it says
 * true to be safe; pmustat_snapshot_paused_apart() has none of these limits.
 */
bool pmustat_value_paused_apart(const pmustat_value *value, const pmustat_value *other);

/* Such as "exact" or "not-counted". */
const char *pmustat_status_name(enum pmustat_status status);

/* The library's version, such as "0.1.0". */
const char *pmustat_version(void);

#endif
