/* SPDX-License-Identifier: MIT */
/* The resctrl file system: what it offers, its lock, and the formats of its files. */
#ifndef LIB_SOURCES_RESCTRL_FS_H
#define LIB_SOURCES_RESCTRL_FS_H

#include "events/event.h"

#define PMS_RESCTRL_PATH "/sys/fs/resctrl"
#define PMS_RESCTRL_ENABLE "if the CPU has it, boot with rdt=cmt,mbmtotal,mbmlocal"
#define PMS_RESCTRL_EVENTS 4

/* An L3, or with sub-NUMA clustering one node of it. */
struct pms_resctrl_domain {
	const char *name; /* of its directory below mon_data */
	int cache;
	int node;    /* -1 for a whole L3 */
	int package; /* whose energy is read as this domain's; or -1 */
};

/* A channel is one of the chosen events in one domain: event * domain_count + domain. */
struct pms_resctrl {
	struct pms_arena arena;
	int root_fd; /* the host's */
	int fd;
	bool live;	       /* not a copy in plain files */
	bool mpam;	       /* Arm's */
	bool has_filters;      /* on the bandwidth events */
	bool has_mbm_event;    /* that mode is offered, though perhaps not chosen */
	unsigned int features; /* a bit for each enum pms_event_kind */
	uint64_t id_count;
	uint64_t threshold_bytes; /* below this, the kernel reuses an id */
	struct pms_resctrl_domain *domain;
	size_t domain_count, domain_capacity;
	bool some_domains; /* were chosen, rather than all */

	enum pms_event_kind event[PMS_RESCTRL_EVENTS];
	size_t event_count;
	int fd_ceiling; /* descriptors below this may stay open between reads */
};

static inline size_t pms_resctrl_channels(const struct pms_resctrl *fs)
{
	return fs->event_count * fs->domain_count;
}

static inline enum pms_event_kind pms_resctrl_kind(const struct pms_resctrl *fs, size_t channel)
{
	return fs->event[channel / fs->domain_count];
}

static inline bool pms_resctrl_is_level(const struct pms_resctrl *fs, size_t channel)
{
	return pms_resctrl_kind(fs, channel) == PMS_EVENT_OCCUPANCY;
}

static inline bool pms_resctrl_is_energy(const struct pms_resctrl *fs, size_t channel)
{
	return pms_resctrl_kind(fs, channel) == PMS_EVENT_ENERGY;
}

static inline bool pms_resctrl_is_bandwidth(enum pms_event_kind kind)
{
	return kind == PMS_EVENT_TOTAL_BYTES || kind == PMS_EVENT_LOCAL_BYTES;
}

static inline bool pms_resctrl_counts_traffic(const struct pms_resctrl *fs)
{
	return fs->event_count > 1 || fs->event[0] != PMS_EVENT_OCCUPANCY;
}

/* In a line such as "0=0x7f;1=0x15", the value for @channel's domain; or NULL. */
const char *pms_resctrl_domain_value(const struct pms_resctrl *fs, size_t channel,
				     const char *line);

/* filters.c: 0, or the caveat that AMD's event filters put on each channel now. */
void pms_resctrl_read_filters(const struct pms_resctrl *fs, unsigned int *caveat);

/* The name of the files of one of resctrl's events. */
const char *pms_resctrl_event_name(enum pms_event_kind kind);

/* Chooses no events. Close it even after a failure. -ENODEV if there is nothing to monitor with. */
int pms_resctrl_open(struct pms_resctrl *fs, pmustat_host *host, pmustat_error *error);
void pms_resctrl_close(struct pms_resctrl *fs);

/* Whether a domain has come online since it was opened. */
bool pms_resctrl_has_new_domain(const struct pms_resctrl *fs);

/* The status of an event, given why resctrl could not be opened. */
static inline enum pmustat_status pms_resctrl_status(int code)
{
	return code == -EACCES || code == -EPERM ? PMUSTAT_DENIED : PMUSTAT_UNSUPPORTED;
}

/* PMUSTAT_EXACT if it offers this event; otherwise @reason says why not. */
enum pmustat_status pms_resctrl_has(const struct pms_resctrl *fs, enum pms_event_kind kind,
				    const char **reason);

/* PMUSTAT_EXACT if this process may make groups; otherwise @reason says why not. */
enum pmustat_status pms_resctrl_writable(const struct pms_resctrl *fs, const char **reason);

/* flock() with LOCK_SH, LOCK_EX or LOCK_UN. Anyone can hold the lock, so the wait is bounded. */
bool pms_resctrl_lock(const struct pms_resctrl *fs, int operation, unsigned int wait_ms);

/* Keep *@fd for the next read if descriptors are plentiful; otherwise close it and store -1. */
void pms_resctrl_keep(const struct pms_resctrl *fs, int *fd);

/*
 * Read a channel of the group at @path, through *@fd if that is open: bytes, or microjoules.
 * Returns 0 or a caveat.
 */
unsigned int pms_resctrl_read(const struct pms_resctrl *fs, const char *path, size_t channel,
			      int *fd, uint64_t *bytes);

/* Visit the thread ids in a kernel file, from its start, until the visitor returns other than 0. */
typedef int pms_tid_visitor(void *context, int tid);
int pms_read_tids(int fd, pms_tid_visitor *visit, void *context);

#endif
