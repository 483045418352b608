/* SPDX-License-Identifier: MIT */
/* charge.bpf.c, loaded: its maps, its hooks and the calls that drive it. */
#ifndef LIB_SOURCES_CGROUP_PROGRAM_H
#define LIB_SOURCES_CGROUP_PROGRAM_H

#include "sources/bpf/loader.h"
#include "sources/cgroup/charge.h"

/* The parts that are mapped into this process. */
struct pms_charge {
	struct pms_charge_config config;
	struct pms_charge_shared *shared;
	struct pms_charge_cpu *cpus;
	uint64_t *deltas;
	uint64_t *slots;
};

static inline size_t pms_charge_slot_words(const struct pms_charge *charge)
{
	return (size_t)charge->config.partitions * charge->config.width;
}

/* Who is told of cgroups that are made and removed. */
struct pms_charge_listener {
	ring_buffer_sample_fn on_change;
	/* Every change from now on will be told. It is called while loading, and may be again. */
	void (*on_start)(void *context);
	void *context;
};

/* Load it for the CPUs numbered below config->cpus. With no @listener it can only be unloaded. */
int pms_charge_load(const struct pms_charge_config *config,
		    const struct pms_charge_listener *listener, struct pms_charge **charge,
		    pmustat_error *error);
void pms_charge_unload(struct pms_charge *charge);

/* Hook the switches. Returns a descriptor that is readable when cgroups have changed, or -errno. */
int pms_charge_attach(struct pms_charge *charge, pmustat_error *error);

/* Attach or detach the hook that corrects untraced switches, if the kernel has its tracepoint. */
void pms_charge_watch_resumes(struct pms_charge *charge, bool wanted);

/* Pass each queued struct pms_charge_change to on_change. */
int pms_charge_drain(struct pms_charge *charge);

/* The kernel keeps the event open, so @fd may be closed afterwards. With -1, drop the event. */
int pms_charge_set_counter(struct pms_charge *charge, int cpu, unsigned int word, int fd);

/* Have @cpu charge what it has counted and turn to @bank. -ENXIO if it is offline. */
int pms_charge_flush(struct pms_charge *charge, int cpu, unsigned int bank, bool counting);

/* Turn @cpu to @bank without interrupting it, if it has nothing to charge. Else it needs a flush.
 */
bool pms_charge_skip(struct pms_charge *charge, int cpu, unsigned int bank);

/* Add the deltas of a bank that @cpu has left into that bank's slots. */
void pms_charge_gather(struct pms_charge *charge, int cpu, unsigned int bank);

static inline uint64_t *pms_charge_slots(const struct pms_charge *charge, unsigned int bank)
{
	return charge->slots + (size_t)bank * charge->config.slots * pms_charge_slot_words(charge);
}

/* The index of a tracepoint, named as SYSTEM:NAME, among PMS_CHARGE_STATS; or -1. */
int pms_charge_find_stat(const char *tracepoint);

/* Move what an idle @bank holds for @slot into the other, which is in use. */
void pms_charge_carry(struct pms_charge *charge, unsigned int bank, uint32_t slot);

/* Call this once, before the next: give cgroups the lowest @count slots, and free the rest. */
int pms_charge_assign_first(struct pms_charge *charge, const uint64_t *ids,
			    const struct pms_charge_entry *entries, uint32_t count);

/* Give the cgroup a free slot. -ENOSPC if there is none; -EEXIST if the kernel just gave it one. */
int pms_charge_assign(struct pms_charge *charge, uint64_t id, uint32_t levels, uint32_t *slot);

/* Set how many levels get slots at and below a cgroup, which has @slot or PMS_CHARGE_NO_SLOT. */
int pms_charge_set_levels(struct pms_charge *charge, uint64_t id, uint32_t levels, uint32_t slot);

/* Stop charging the cgroup's slot. After the next flush it is final, and can be freed. */
void pms_charge_unassign(struct pms_charge *charge, uint64_t id);
int pms_charge_free_slot(struct pms_charge *charge, uint32_t slot);

#endif
