// SPDX-License-Identifier: MIT
/* Sensors: present values, counters of energy, and energy worked out from samples of power. */
#include <string.h>

#include "base/clock.h"
#include "events/gauges.h"
#include "sources/source.h"

#define PERIOD_NS 100000000

extern const struct pms_source pms_sensor_source;

struct history {
	uint64_t last, last_ns; /* the latest reading, and when it was taken; 0 for none */
	uint64_t read_ns;	/* the same time, when the meter was last read */
	double microjoules;	/* since then */
	int failure;		/* of a sample since then */
};

struct sensors {
	const struct pms_scope *scope;
	int timer_fd;
	struct history history[]; /* by column */
};

static bool sensor_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	return event->kind == PMS_EVENT_SENSOR && pms_scope_is_plain(scope);
}

static int read_sum(const pmustat_host *host, const struct pms_gauge *gauge, uint64_t *sum)
{
	*sum = 0;
	for (const struct pms_sensor *sensor = gauge->sensor; sensor;
	     sensor = gauge->integrated ? sensor->next : NULL) {
		uint64_t value = 0;
		int ret = pms_sensor_read(host, sensor, &value);

		if (ret < 0)
			return ret;
		*sum += value;
	}
	return 0;
}

static int sensor_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	const struct pms_events *events = &scope->plan->events;
	struct sensors *sensors = *state;
	bool samples = false;

	sensors->scope = scope;
	sensors->timer_fd = -1;
	for (size_t i = 0; i < events->count; i++) {
		const struct pms_event *event = events->event[i];
		uint64_t value;
		int ret;

		if (!pms_source_counts(&pms_sensor_source, scope, i))
			continue;
		ret = read_sum(scope->host, event->gauge, &value);
		if (ret == -EACCES || ret == -EPERM)
			pms_scope_refuse(scope, event, PMUSTAT_DENIED,
					 "only root may read this sensor");
		else if (event->gauge->integrated && (scope->options.split || scope->options.cpus))
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED,
					 "its sensors are not tied to CPUs; use -a, with no split");
		else
			samples |= event->gauge->integrated;
	}
	return samples ? pms_scope_timer(scope, PERIOD_NS, &sensors->timer_fd, error) : 0;
}

/* Between two samples the power is taken to change evenly. */
static void take_sample(const pmustat_host *host, const struct pms_gauge *gauge,
			struct history *history)
{
	uint64_t microwatts, now_ns = pms_now_ns();
	int ret = read_sum(host, gauge, &microwatts);

	if (ret < 0) {
		history->failure = ret;
		history->last_ns = 0;
		return;
	}
	if (history->last_ns)
		history->microjoules += ((double)history->last + (double)microwatts) / 2 *
					(double)(now_ns - history->last_ns) / 1e9;
	history->last = microwatts;
	history->last_ns = now_ns;
}

static int sensor_service(void *state, pmustat_error *error)
{
	struct sensors *sensors = state;
	const struct pms_events *events = &sensors->scope->plan->events;

	(void)error;
	for (size_t i = pms_timer_expired(sensors->timer_fd) ? events->count : 0; i--;)
		if (pms_source_counts(&pms_sensor_source, sensors->scope, i) &&
		    events->event[i]->gauge->integrated)
			take_sample(sensors->scope->host, events->event[i]->gauge,
				    &sensors->history[i]);
	return 0;
}

static const char *why_unread(pmustat_host *host, int code)
{
	if (code == -EBADMSG)
		return "the sensor reports a fault; it may not be connected";
	return code == -ERANGE ? "the sensor shows a value below zero, which a count cannot hold"
			       : pms_reason(host, "the sensor gave no value: %s", strerror(-code));
}

/* The samples span a little more or less than the interval, so their mean power is what counts. */
static void read_energy(const struct pms_scope *scope, const struct pms_gauge *gauge,
			struct history *history, pmustat_value *value)
{
	uint64_t interval_ns = scope->interval_ns;

	take_sample(scope->host, gauge, history);
	if (history->failure || history->last_ns <= history->read_ns || !history->read_ns) {
		pms_value_none(value, PMUSTAT_NOT_COUNTED,
			       why_unread(scope->host, history->failure ?: -ENODATA));
	} else {
		pms_value_set(value,
			      (uint64_t)(history->microjoules * (double)interval_ns /
						 (double)(history->last_ns - history->read_ns) +
					 0.5),
			      interval_ns, interval_ns);
		pms_value_degrade(value, PMUSTAT_SCALED,
				  "an estimate: from samples of the machine's power sensors");
	}
	history->read_ns = history->last_ns;
	history->microjoules = 0;
	history->failure = 0;
}

static void read_sensor(const struct pms_scope *scope, const struct pms_event *event,
			struct history *history, pmustat_value *value)
{
	uint64_t now, interval_ns = scope->interval_ns;
	int ret = read_sum(scope->host, event->gauge, &now);

	if (ret < 0)
		pms_value_none(value, PMUSTAT_NOT_COUNTED, why_unread(scope->host, ret));
	else if (event->info.level)
		pms_value_set(value, now, interval_ns, interval_ns);
	else if (history->last_ns && now >= history->last)
		pms_value_set(value, now - history->last, interval_ns, interval_ns);
	else
		pms_value_none(value, PMUSTAT_NOT_COUNTED,
			       "the sensor's counter was reset, or gave no value at the start");
	history->last = now;
	history->last_ns = ret < 0 ? 0 : pms_now_ns();
}

static int sensor_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct sensors *sensors = state;
	const struct pms_scope *scope = sensors->scope;

	(void)error;
	for (size_t i = 0; grid->rows && i < grid->columns; i++) {
		const struct pms_event *event = scope->plan->events.event[i];

		if (!pms_source_counts(&pms_sensor_source, scope, i))
			continue;
		if (event->gauge->integrated)
			read_energy(scope, event->gauge, &sensors->history[i],
				    pms_grid_at(grid, 0, i));
		else
			read_sensor(scope, event, &sensors->history[i], pms_grid_at(grid, 0, i));
	}
	return 0;
}

static void sensor_close(void *state)
{
	pms_close(((struct sensors *)state)->timer_fd);
}

const struct pms_source pms_sensor_source = {
	.size = sizeof(struct sensors),
	.column_size = sizeof(struct history),
	.claims = sensor_claims,
	.open = sensor_open,
	.read = sensor_read,
	.service = sensor_service,
	.close = sensor_close,
};
