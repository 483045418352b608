// SPDX-License-Identifier: MIT
/* The GPU use of a target's processes. The kernel forgets a client's as soon as it closes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/gauges.h"
#include "host/tasks.h"
#include "sources/command.h"
#include "sources/source.h"

/* Scanning every process of a machine takes much longer than scanning a few. */
#define TASKS_PERIOD_NS 50000000
#define MACHINE_PERIOD_NS 500000000
/* A descriptor that is on its way through a socket is in no process for a while. */
#define SCANS_KEPT 100

extern const struct pms_source pms_gpu_source;

struct client {
	struct client *next;
	char id[sizeof(((struct pms_gpu_client *)NULL)->id)];
	uint64_t scan;	 /* that last saw it */
	uint64_t most[]; /* by column: a driver's figure may fall back for a moment */
};

struct tally {
	uint64_t in_scan, since_read;
	uint64_t of_device; /* a figure of the device itself outlasts its clients */
	bool reported;	    /* by some client, at some time */
};

struct gpu {
	const struct pms_scope *scope;
	struct client *clients;
	uint64_t scan;
	int timer_fd;
	bool denied;
	struct tally tally[]; /* by column */
};

static bool gpu_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	enum pmustat_target target = scope->options.target;

	return event->kind == PMS_EVENT_GPU && !scope->options.split && !scope->options.cpus &&
	       pms_scope_is_plain(scope) &&
	       (target == PMUSTAT_TARGET_CPUS ||
		((target == PMUSTAT_TARGET_COMMAND || target == PMUSTAT_TARGET_PROCESSES) &&
		 !pms_proc_depth()));
}

/* Leave out what a client did before the first scan, and a device's time before it was seen. */
static void add_figure(struct gpu *gpu, struct client *client, size_t column, uint64_t value)
{
	const struct pms_gpu_key *sort = gpu->scope->plan->events.event[column]->gauge->sort;
	struct tally *tally = &gpu->tally[column];
	uint64_t *most = &client->most[column], share = value;

	if (!sort->level) {
		if (!client->scan && (gpu->scan == 1 || sort->of_device))
			*most = value;
		share = value > *most ? value - *most : 0;
		*most += share;
	}
	if (!sort->of_device)
		tally->in_scan += share;
	else if (share > tally->in_scan)
		tally->in_scan = tally->of_device = share;
	tally->reported = true;
}

static int take_client(void *context, const struct pms_gpu_client *seen)
{
	struct gpu *gpu = context;
	const struct pms_events *events = &gpu->scope->plan->events;
	struct client *client = gpu->clients;

	while (client && strcmp(client->id, seen->id) != 0)
		client = client->next;
	if (!client) {
		client = calloc(1, sizeof(*client) + events->count * sizeof(uint64_t));
		if (!client)
			return -ENOMEM;
		memcpy(client->id, seen->id, sizeof(client->id));
		client->next = gpu->clients;
		gpu->clients = client;
	}
	for (size_t i = 0; client->scan != gpu->scan && i < events->count; i++) {
		const struct pms_gauge *gauge = events->event[i]->gauge;
		uint64_t value;

		if (pms_source_counts(&pms_gpu_source, gpu->scope, i) &&
		    (!gauge->driver || !strcasecmp(gauge->driver, seen->driver)) &&
		    pms_gpu_value(seen, gauge->key, &value))
			add_figure(gpu, client, i, value);
	}
	client->scan = gpu->scan;
	return 0;
}

static int scan_process(struct gpu *gpu, int pid)
{
	int ret = pms_gpu_clients(gpu->scope->host, pid, take_client, gpu);

	gpu->denied |= ret == -EACCES;
	return pms_transient(ret);
}

static int scan_tasks(struct gpu *gpu)
{
	const struct pmustat_meter_options *options = &gpu->scope->options;
	struct pms_tids pids = { 0 };
	int ret = 0;

	if (options->target == PMUSTAT_TARGET_COMMAND && !options->command->reaped)
		ret = pms_tids_add(&pids, options->command->pid);
	for (size_t i = 0; !ret && i < options->id_count; i++)
		ret = pms_tids_add(&pids, options->ids[i]);
	for (size_t i = 0; !ret && i < pids.count; i++) {
		ret = scan_process(gpu, pids.tid[i]);
		if (!ret && !options->no_inherit)
			ret = pms_transient(pms_tids_add_children(&pids, 0, pids.tid[i]));
	}
	free(pids.tid);
	return ret;
}

static void forget_clients(struct gpu *gpu, uint64_t before_scan)
{
	for (struct client **at = &gpu->clients, *client; (client = *at);) {
		if (client->scan >= before_scan) {
			at = &client->next;
		} else {
			*at = client->next;
			free(client);
		}
	}
}

static int scan(struct gpu *gpu, pmustat_error *error)
{
	size_t columns = gpu->scope->plan->events.count;
	int ret;

	gpu->scan++;
	for (size_t i = 0; i < columns; i++)
		gpu->tally[i].in_scan = 0;
	ret = gpu->scope->options.target == PMUSTAT_TARGET_CPUS ? scan_process(gpu, 0)
								: scan_tasks(gpu);
	for (size_t i = 0; i < columns; i++)
		gpu->tally[i].since_read += gpu->tally[i].in_scan;
	if (gpu->scan > SCANS_KEPT)
		forget_clients(gpu, gpu->scan - SCANS_KEPT);
	return ret < 0 ? pms_fail_system(error, ret, "cannot look for the GPU's clients") : 0;
}

static int gpu_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	bool machine = scope->options.target == PMUSTAT_TARGET_CPUS;
	struct gpu *gpu = *state;

	gpu->scope = scope;
	return pms_scope_timer(scope, machine ? MACHINE_PERIOD_NS : TASKS_PERIOD_NS, &gpu->timer_fd,
			       error);
}

static int gpu_service(void *state, pmustat_error *error)
{
	struct gpu *gpu = state;

	return pms_timer_expired(gpu->timer_fd) ? scan(gpu, error) : 0;
}

static void give_value(const struct gpu *gpu, size_t column, pmustat_value *value)
{
	bool level = gpu->scope->plan->events.event[column]->info.level;
	const struct tally *tally = &gpu->tally[column];
	uint64_t interval_ns = gpu->scope->interval_ns, now = tally->in_scan ?: tally->of_device;

	if (!tally->reported) {
		pms_value_none(
			value, PMUSTAT_NOT_COUNTED,
			"no GPU client in sight has reported it; `pmustat list drm` shows what they do");
		return;
	}
	pms_value_set(value, level ? now : tally->since_read, interval_ns, interval_ns);
	if (gpu->denied)
		pms_value_degrade(value, PMUSTAT_PARTIAL,
				  "other users' processes are left out; run as root");
	else if (!level)
		pms_value_degrade(
			value, PMUSTAT_PARTIAL,
			"GPU clients are polled, so what one does just before it closes is missing");
}

static int gpu_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct gpu *gpu = state;
	int ret = scan(gpu, error);

	for (size_t i = 0; !ret && grid->rows && i < grid->columns; i++) {
		if (pms_source_counts(&pms_gpu_source, gpu->scope, i))
			give_value(gpu, i, pms_grid_at(grid, 0, i));
		gpu->tally[i].since_read = 0;
	}
	gpu->denied = false;
	return ret;
}

static void gpu_close(void *state)
{
	struct gpu *gpu = state;

	forget_clients(gpu, UINT64_MAX);
	pms_close(gpu->timer_fd);
}

const struct pms_source pms_gpu_source = {
	.size = sizeof(struct gpu),
	.column_size = sizeof(struct tally),
	.claims = gpu_claims,
	.open = gpu_open,
	.read = gpu_read,
	.service = gpu_service,
	.close = gpu_close,
};
