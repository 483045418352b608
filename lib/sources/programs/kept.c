// SPDX-License-Identifier: MIT
/*
 * Keeping slices.bpf.c loaded from one command of a spawner to the next. Loading it takes some
 * milliseconds, and a tracepoint that has just lost its last hook takes a new one only after a wait
 * for RCU, which is ten times as long. Meanwhile the program has no target and reads no counter.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "sources/programs/by_switch.h"

struct pms_kept_program {
	struct pms_slices_config wanted, config; /* before loading, and after */
	struct pms_bpf bpf;
	struct pms_bpf_map map[PMS_MAP_COUNT];
};

static void close_kept(pmustat_host *host)
{
	if (host->program)
		pms_bpf_unload(&host->program->bpf);
	free(host->program);
	host->program = NULL;
}

/* A map lets go of an event only after a wait for RCU, in which it must not hold a counter. */
static void take_counters(struct pms_by_switch *method, int cpu)
{
	const size_t count = method->config.counters;
	const int *fds = pms_programs_fds(method->programs, cpu);

	for (size_t i = 0; i < count; i++) {
		struct pms_slices_counter *counter = &pms_slices_cpu_at(method, cpu)->counter[i];
		uint32_t key = pms_slices_counter_key(method, cpu, i);

		counter->covered = false;
		if (fds[i] < 0)
			continue;
		ioctl(fds[i], PERF_EVENT_IOC_DISABLE, 0);
		pms_bpf_delete(&method->bpf, PMS_MAP_COUNTERS, key);
		if (counter->clock == PMS_SLICES_OWN_CLOCK)
			pms_bpf_delete(&method->bpf, PMS_MAP_COUNTERS, key + 1);
	}
}

void pms_slices_keep(struct pms_by_switch *method)
{
	const struct pms_scope *scope = method->programs->scope;
	struct pms_kept_program *kept = malloc(sizeof(*kept));

	if (!kept)
		return;
	pms_for_each_cpu(cpu, &scope->cpus)
		take_counters(method, cpu);
	pms_bpf_delete(&method->bpf, PMS_MAP_TARGETS, method->spawned_pid);
	pms_bpf_close_ring(&method->bpf);
	kept->wanted = method->wanted;
	kept->config = method->config;
	pms_bpf_move(&kept->bpf, kept->map, &method->bpf);
	close_kept(scope->host);
	scope->host->program = kept;
	scope->host->close_program = close_kept;
}

bool pms_slices_take_kept(struct pms_by_switch *method)
{
	pmustat_host *host = method->programs->scope->host;
	struct pms_kept_program *kept = host->program;
	bool fits = kept && !memcmp(&kept->wanted, &method->wanted, sizeof(kept->wanted));

	if (fits) {
		method->config = kept->config;
		pms_bpf_move(&method->bpf, method->map, &kept->bpf);
	}
	close_kept(host);
	return fits;
}
