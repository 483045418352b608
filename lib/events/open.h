/* SPDX-License-Identifier: MIT */
/* Handing an encoding to the kernel, and making sense of a refusal. */
#ifndef LIB_EVENTS_OPEN_H
#define LIB_EVENTS_OPEN_H

#include "base/compat.h"
#include "events/event.h"

struct pms_open {
	int pid;      /* 0 for the caller, -1 for a whole CPU, or with cgroup its directory */
	int cpu;      /* -1 for any */
	int group_fd; /* -1 for a leader */
	int least_fd; /* the descriptor's number, if the limit allows; or 0 for any */
	bool cgroup, disabled, inherit, on_exec;
	bool until_exec;  /* the exec removes it */
	bool sideband;	  /* it records forks, execs, executable mappings and exits, for a ring */
	bool forks;	  /* it records only forks and exits */
	bool inodes;	  /* those mappings' records are the longer ones that have them */
	bool exit_counts; /* each task that inherits it records its own count as it exits */
	/* Every so many events, record the task, the time, and its own counts of the whole group.
	 */
	uint64_t sample_period;
	bool raw_samples; /* record each hit's task, time and fields, and wake the reader at once */
	bool group_read;  /* read() gives nr, enabled, running, values; else value, enabled, running
			   */
};

/* Counts nothing, takes no counter and needs the least privilege: only its times are of use. */
extern const struct pms_encoding pms_user_dummy;

/* The calling thread, with the event disabled. */
extern const struct pms_open pms_own_thread;

/* Whether it happens only in the kernel, so that in user mode it would count a false 0. */
bool pms_needs_kernel_mode(const struct pms_encoding *encoding);

/*
 * Between tasks that inherited the same events, the kernel swaps the events instead of switching
 * them. A uprobe's event then follows the wrong process, and one's exit takes the probe from the
 * other. Whether that can be prevented, as it can from Linux 6.12.
 */
bool pms_events_can_stay(void);
#define PMS_STAY_WITH_TASK (1U << 31) /* the flag of an encoding that prevents it */

/* Whether it is a probe of pmustat's own; with @in_programs, one outside the kernel. */
bool pms_is_probe(const struct pms_event *event, bool in_programs);

/* One perf_event_open(). Returns a descriptor or -errno. */
int pms_open_encoding(const struct pms_encoding *encoding, const struct pms_open *how);

/*
 * The same, giving up what the user did not ask for if the kernel refuses it: counting in guests,
 * and for a task kernel mode. On success @encoding is what was opened.
 */
int pms_open_lenient(struct pms_encoding *encoding, const struct pms_open *how);

/* These two open it and close it again, the second for pms_own_thread. They return 0 or -errno. */
int pms_try_encoding(const struct pms_encoding *encoding, const struct pms_open *how);
int pms_try_lenient(struct pms_encoding *encoding);

/* The id of a descriptor's perf event, which the kernel never gives twice; or 0. Keeps errno. */
uint64_t pms_event_id(int fd);

/* Whether @code says that this process is out of something, rather than refusing one event. */
static inline bool pms_is_exhaustion(int code)
{
	return code == -EMFILE || code == -ENFILE || code == -ENOMEM;
}

/* Turn the failure @code of opening @part into denied, unsupported or not-counted, with a reason.
 */
enum pmustat_status pms_explain_refusal(pmustat_host *host, const struct pms_part *part,
					const struct pms_open *how, int code, const char **reason);

/* Open it alone, for the calling thread: PMUSTAT_EXACT if that works, or else as above. */
enum pmustat_status pms_explain_alone(pmustat_host *host, const struct pms_part *part,
				      const char **reason);

#endif
