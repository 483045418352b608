/* SPDX-License-Identifier: MIT */
/* The BPF program, loaded: its maps, its hooks and the calls that drive it. */
#ifndef LIB_SOURCES_CGROUP_PROGRAM_H
#define LIB_SOURCES_CGROUP_PROGRAM_H

#include "base/error.h"
#include "sources/cgroup/charge.h"

/* charge.bpf.c, compiled. */
extern const unsigned char pms_bpf_object[];
extern const size_t pms_bpf_object_size;

/* Returns 0 or -errno. */
typedef int pms_bpf_listener(void *context, const struct pms_bpf_news *news);

/* The parts that are mapped into this process. */
struct pms_bpf {
	struct pms_bpf_shape shape;
	unsigned int cpu_count;
	struct pms_bpf_shared *shared;
	struct pms_bpf_cpu *cpus;
	uint64_t *tallies;
	uint64_t *rows;
};

/* Load it for the CPUs numbered below @cpu_count, with every row spare. */
int pms_bpf_load(const struct pms_bpf_shape *shape, unsigned int cpu_count, struct pms_bpf **bpf,
		 pmustat_error *error);

/* Nothing is pinned: the kernel drops it all with the descriptors, however the process ends. */
void pms_bpf_unload(struct pms_bpf *bpf);

/* Attach the hooks. Returns a descriptor that is readable when there is news, or -errno. */
int pms_bpf_attach(struct pms_bpf *bpf, pms_bpf_listener *listen, void *context,
		   pmustat_error *error);

/* Attach or detach the hook that makes good untraced switches, if the kernel has a place for it. */
void pms_bpf_watch_resumes(struct pms_bpf *bpf, bool wanted);

/* Pass all the news so far to the listener. */
int pms_bpf_listen(struct pms_bpf *bpf);

/* The kernel keeps the event open, so @fd may be closed afterwards. With -1, drop the event. */
int pms_bpf_set_counter(struct pms_bpf *bpf, int cpu, unsigned int word, int fd);

/* Have @cpu charge what it has counted and turn to @bank. -ENXIO if it is offline. */
int pms_bpf_flush(struct pms_bpf *bpf, int cpu, unsigned int bank, bool counting);

/* Add the tallies of a bank that no CPU is using into its rows, and return those. */
uint64_t *pms_bpf_gather(struct pms_bpf *bpf, unsigned int bank);

/* Move what an idle @bank holds for @row into the other, which is in use. */
void pms_bpf_carry(struct pms_bpf *bpf, unsigned int bank, uint32_t row);

/* Give the cgroup a spare row. -ENOSPC if there is none; -EEXIST if news of its own is coming. */
int pms_bpf_grant(struct pms_bpf *bpf, uint64_t id, uint32_t levels, uint32_t *row);

/* Change how many levels get rows at and below a cgroup that has one. */
int pms_bpf_set_levels(struct pms_bpf *bpf, uint64_t id, uint32_t levels, uint32_t row);

/* Stop charging the cgroup's row. After the next flush it is final, and can be made spare. */
void pms_bpf_revoke(struct pms_bpf *bpf, uint64_t id);
int pms_bpf_spare(struct pms_bpf *bpf, uint32_t row);

#endif
