// SPDX-License-Identifier: MIT
/* pmustat serve: its options, and the loop that runs until a signal. */
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/process.h"
#include "serve/http.h"
#include "serve/listen.h"

#define COLLECT_SECONDS 5
#define MOST_EVENTS 4 /* signals, a timer and two meters */

static const char help[] =
	"usage: pmustat serve [--listen ADDRESS:PORT] [-e EVENTS] [-M METRICS] [-G CGROUP]...\n"
	"\n"
	"Export counts for the machine and each cgroup to Prometheus, at /metrics.\n"
	"\n"
	"      --listen ADDRESS:PORT  default " DEFAULT_HOST ":" DEFAULT_PORT
	"; :PORT is every address\n"
	"      --tls-cert FILE      serve HTTPS with this certificate\n"
	"      --tls-key FILE       and this key\n"
	"      --tls-client-ca FILE  serve /metrics only to clients that this CA has signed\n"
	"      --bearer-token-file FILE  serve /metrics only to clients that send this token\n"
	"      --timeout SECONDS    time for a client to ask and take its answer (default 10)\n"
	"      --keep-removed SECONDS  serve a removed cgroup's final counts this long (300)\n" WHAT_HELP
		CPU_HELP CGROUP_HELP SYSTEM_HELP "\n"
	"By default it counts CPU time, switches, migrations, faults, cycles, instructions, cache\n"
	"and branch misses, cache occupancy, memory traffic, waits for a CPU, throttling, stalls\n"
	"and preemptions, for at most 2000 cgroups.\n";

struct serve {
	struct request request;
	const char *address;
	uint64_t timeout_s, keep_removed_s;
	bool help;

	struct access access;
	struct exporter exporter;
	struct event_base *base;
	struct event *event[MOST_EVENTS];
	size_t event_count;
	uint64_t scrapes_when_collected;
	int status;
};

#define OPTIONS_OF struct serve
static const struct verb_option options[] = {
	{ "listen", 0, TEXT(address) },
	{ "timeout", 0, NUMBER(timeout_s, 1, 3600) },
	{ "keep-removed", 0, NUMBER(keep_removed_s, 0, 86400) },
	{ "tls-cert", 0, TEXT(access.path[ACCESS_CERTIFICATE]) },
	{ "tls-key", 0, TEXT(access.path[ACCESS_KEY]) },
	{ "tls-client-ca", 0, TEXT(access.path[ACCESS_CLIENT_CA]) },
	{ "bearer-token-file", 0, TEXT(access.path[ACCESS_TOKEN]) },
	{ "help", 'h', SETS(help) },
	SHARED(what),
	SHARED(where),
	SHARED(system),
	END_OF_OPTIONS,
};

static void on_signal(evutil_socket_t fd, short what, void *context)
{
	struct serve *serve = context;
	int number = take_stop_signal(fd);

	(void)what;
	if (number == SIGHUP)
		access_load(&serve->access);
	else if (number)
		event_base_loopbreak(serve->base);
}

static void on_collect(evutil_socket_t fd, short what, void *context)
{
	struct serve *serve = context;

	(void)fd, (void)what;
	if (serve->exporter.scrapes == serve->scrapes_when_collected)
		exporter_collect(&serve->exporter);
	serve->scrapes_when_collected = serve->exporter.scrapes;
}

/* A meter that cannot follow its target would give wrong numbers: exit, to be restarted. */
static void on_meter(evutil_socket_t fd, short what, void *context)
{
	struct serve *serve = context;
	pmustat_error error;

	(void)what;
	for (size_t i = 0; i < serve->exporter.feed_count; i++) {
		pmustat_meter *meter = serve->exporter.feed[i].meter;

		if (pmustat_meter_fd(meter) == fd && pmustat_meter_service(meter, &error) < 0) {
			serve->status = fail_with(&error, NULL);
			event_base_loopbreak(serve->base);
		}
	}
}

/* With no descriptor, @call runs every @period. */
static bool add_event(struct serve *serve, int fd, event_callback_fn call,
		      const struct timeval *period)
{
	struct event *event =
		event_new(serve->base, fd, EV_PERSIST | (fd < 0 ? 0 : EV_READ), call, serve);

	if (!event)
		return false;
	serve->event[serve->event_count++] = event;
	return !event_add(event, period);
}

static bool add_events(struct serve *serve, int signals)
{
	for (size_t i = 0; i < serve->exporter.feed_count; i++) {
		int fd = pmustat_meter_fd(serve->exporter.feed[i].meter);

		if (fd >= 0 && !add_event(serve, fd, on_meter, NULL))
			return false;
	}
	return add_event(serve, signals, on_signal, NULL) &&
	       add_event(serve, -1, on_collect, &(struct timeval){ .tv_sec = COLLECT_SECONDS });
}

static int run_loop(struct serve *serve, int listener, int signals)
{
	struct http *http;

	serve->base = event_base_new();
	if (!serve->base)
		return fail("cannot make an event loop");
	http = http_open(serve->base, listener, serve->timeout_s, &serve->exporter, &serve->access);
	if (http && add_events(serve, signals)) {
		announce(listener, serve->access.tls ? "https" : "http");
		if (event_base_dispatch(serve->base) < 0)
			serve->status = fail("the event loop failed");
	} else {
		serve->status = fail("out of memory");
	}
	http_close(http);
	while (serve->event_count)
		event_free(serve->event[--serve->event_count]);
	event_base_free(serve->base);
	return serve->status;
}

static int run(struct serve *serve)
{
	int signals = prepare_process(), listener, status;

	if (signals < 0 || access_load(&serve->access))
		return EXIT_OWN;
	listener = listen_on(serve->address);
	if (listener < 0)
		return EXIT_OWN;
	serve->exporter.exposition.removed.keep_ns = serve->keep_removed_s * NS_PER_SECOND;
	status = exporter_open(&serve->exporter, &serve->request)
			 ?: run_loop(serve, listener, signals);
	exporter_close(&serve->exporter);
	close(listener);
	return status;
}

int main(int argc, char **argv)
{
	struct serve serve = { .address = DEFAULT_HOST ":" DEFAULT_PORT,
			       .timeout_s = 10,
			       .keep_removed_s = DEFAULT_KEEP_REMOVED_S };
	int status;

	reserve_stdio();
	status = parse_options("serve", options, &serve, argc, argv)
			 ?: refuse_operands("serve", argc, argv);
	if (!status)
		status = serve.help ? print_text(help) : run(&serve);
	access_free(&serve.access);
	request_free(&serve.request);
	return status;
}
