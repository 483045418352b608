// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The caches, which are the same on every host: 32 KiB in 8 ways each for instructions and data,
 * and behind both 8 MiB in 16 ways. Lines have 64 bytes, and the least recently used one goes.
 */
#include "simulator.h"

#define L1_WAYS 8
#define L1_SETS ((32 << 10 >> SIM_LINE_BITS) / L1_WAYS)
#define LL_WAYS 16
#define LL_SETS ((8 << 20 >> SIM_LINE_BITS) / LL_WAYS)

/* Each set holds line numbers, the latest first. Line 0 is never mapped, and so means empty. */
static struct {
	UWord instruction[L1_SETS][L1_WAYS], data[L1_SETS][L1_WAYS], last[LL_SETS][LL_WAYS];
} caches;

static inline Bool misses(UWord *set, UInt ways, UWord line)
{
	UWord displaced = line;

	for (UInt way = 0; way < ways; way++) {
		UWord held = set[way];

		set[way] = displaced;
		if (held == line)
			return False;
		displaced = held;
	}
	return True;
}

/* An access that spans lines is one miss if any of them is absent. */
static inline void access(enum sim_access kind, struct sim_counts *counts, Addr address, UWord size)
{
	UWord(*first)[L1_WAYS] = kind == SIM_FETCH ? caches.instruction : caches.data;
	UWord line = address >> SIM_LINE_BITS, end = (address + size - 1) >> SIM_LINE_BITS;
	Bool first_missed = False, last_missed = False;

	if (line == end && first[line % L1_SETS][0] == line)
		return;
	for (; line <= end; line++) {
		if (!misses(first[line % L1_SETS], L1_WAYS, line))
			continue;
		first_missed = True;
		last_missed |= misses(caches.last[line % LL_SETS], LL_WAYS, line);
	}
	counts->count[SIM_L1_FETCH_MISSES + kind] += first_missed;
	counts->count[SIM_LL_FETCH_MISSES + kind] += last_missed;
}

void sim_cache_fetch(struct sim_counts *counts, Addr address, UWord size)
{
	access(SIM_FETCH, counts, address, size);
}

void sim_cache_load(struct sim_counts *counts, Addr address, UWord size)
{
	access(SIM_LOAD, counts, address, size);
}

void sim_cache_store(struct sim_counts *counts, Addr address, UWord size)
{
	access(SIM_STORE, counts, address, size);
}

void sim_cache_clear(void)
{
	if (sim_options.counters & SIM_CACHE_COUNTERS)
		VG_(memset)(&caches, 0, sizeof(caches));
}
