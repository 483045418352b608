// SPDX-License-Identifier: MIT
/*
 * The web server. libevent 2.1 limits neither the number of connections nor their whole time, so
 * both are kept here. When something runs out, it is taken from
 * the oldest client rather than refused to a new one, so that stalled clients block nobody.
 */
#include "serve/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>

#include "common/clock.h"
#include "serve/gzip.h"
#include "serve/syntax.h"

#define MAX_CLIENTS 64
#define MAX_ANSWERS 4
#define MAX_HEADER_BYTES 8192
/* For what libevent gathers without counting it as headers or body, such as a chunk's size. */
#define MAX_INPUT_BYTES (4 * (size_t)MAX_HEADER_BYTES)
#define IDLE_SECONDS 300
#define FRESH_NS NS_PER_SECOND
#define PLAIN_TEXT "text/plain; charset=utf-8"

/* The text of one scrape, which stays as it is while anyone is being sent it. */
struct answer {
	struct page page, packed; /* the second is empty until a client wants gzip */
	uint64_t made_ns;
	unsigned int readers;
};

struct client {
	struct http *http;
	struct evhttp_connection *connection; /* NULL if this slot is free */
	struct event *deadline;
	struct answer *answer;
	uint64_t serial;
	size_t received;
	bool idle; /* between two requests */
};

struct http {
	struct exporter *exporter;
	struct access *access;
	struct evhttp *server;
	struct evconnlistener *listener;
	struct event *connection_made;
	struct bufferevent *new_stream;
	struct timeval timeout;
	uint64_t accepted, dropped;
	struct client client[MAX_CLIENTS];
	struct answer answer[MAX_ANSWERS];
};

static void release_answer(struct client *client)
{
	if (client->answer)
		client->answer->readers--;
	client->answer = NULL;
}

static void on_close(struct evhttp_connection *connection, void *context)
{
	struct client *client = context;

	(void)connection;
	event_del(client->deadline);
	release_answer(client);
	*client = (struct client){ .http = client->http, .deadline = client->deadline };
}

static void drop(struct client *client)
{
	client->http->dropped += !client->idle;
	evhttp_connection_free(client->connection);
}

static void on_deadline(evutil_socket_t fd, short what, void *client)
{
	(void)fd, (void)what;
	drop(client);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
	struct client *client = context;

	(void)input;
	if (change->n_added && client->idle) {
		client->idle = false;
		event_add(client->deadline, &client->http->timeout);
	}
	client->received += change->n_added;
	if (change->n_added && client->received > MAX_INPUT_BYTES)
		event_active(client->deadline, EV_TIMEOUT, 0);
}

static void on_sent(struct evhttp_request *request, void *context)
{
	static const struct timeval idle = { .tv_sec = IDLE_SECONDS };
	struct client *client = context;

	(void)request;
	release_answer(client);
	client->serial = client->http->accepted++;
	client->received = evbuffer_get_length(
		bufferevent_get_input(evhttp_connection_get_bufferevent(client->connection)));
	client->idle = !client->received;
	event_add(client->deadline, client->idle ? &idle : &client->http->timeout);
}

static struct client *make_room(struct http *http)
{
	struct client *oldest = http->client;

	for (struct client *client = http->client; client < http->client + MAX_CLIENTS; client++) {
		if (!client->connection)
			return client;
		/* Drop a client that has sent no request before one that is being answered. */
		if (!client->answer == !oldest->answer ? client->serial < oldest->serial
						       : !client->answer)
			oldest = client;
	}
	drop(oldest);
	return oldest;
}

/* Runs before a new client is first read, once libevent has made a connection of it. */
static void on_connection_made(evutil_socket_t fd, short what, void *context)
{
	struct http *http = context;
	struct bufferevent *new_stream = http->new_stream;
	void *connection = NULL;
	struct client *client;

	(void)fd, (void)what;
	evconnlistener_enable(http->listener);
	http->new_stream = NULL;
	/* The only way from one to the other in libevent 2.1; NULL if it gave up on it. */
	bufferevent_getcb(new_stream, NULL, NULL, NULL, &connection);
	if (connection) {
		client = make_room(http);
		client->connection = connection;
		client->serial = http->accepted++;
		evhttp_connection_set_closecb(connection, on_close, client);
		if (!evbuffer_add_cb(bufferevent_get_input(new_stream), on_input, client) ||
		    event_add(client->deadline, &http->timeout) < 0)
			drop(client);
	}
	bufferevent_decref(new_stream);
}

/* Accept one for each turn of the loop, so that a burst cannot evict clients not yet read. */
static struct bufferevent *on_accept(struct event_base *base, void *context)
{
	struct http *http = context;

	http->new_stream = access_stream(http->access, base);
	if (!http->new_stream)
		return NULL;
	bufferevent_incref(http->new_stream);
	bufferevent_set_max_single_write(http->new_stream, EV_SSIZE_MAX);
	evconnlistener_disable(http->listener);
	event_active(http->connection_made, EV_TIMEOUT, 0);
	return http->new_stream;
}

static void on_backoff_over(evutil_socket_t fd, short what, void *listener)
{
	(void)fd, (void)what;
	evconnlistener_enable(listener);
}

/* Without a descriptor to accept on, the socket stays readable: wait rather than spin. */
static void on_accept_error(struct evconnlistener *listener, void *server)
{
	static const struct timeval backoff = { .tv_usec = 100000 };

	(void)server;
	if (!event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_backoff_over,
			     listener, &backoff))
		evconnlistener_disable(listener);
}

static void reply(struct evhttp_request *request, int status, const char *type)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	struct evhttp_connection *connection = evhttp_request_get_connection(request);

	evhttp_add_header(headers, "Content-Type", type);
	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		evbuffer_drain(body, evbuffer_get_length(body));
	evhttp_send_reply(request, status, NULL, NULL);
	/* A client that has closed its sending half still wants the answer. */
	bufferevent_disable(evhttp_connection_get_bufferevent(connection), EV_READ);
}

static void reply_line(struct evhttp_request *request, int status, const char *line)
{
	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", line);
	reply(request, status, PLAIN_TEXT);
}

/* An unused one; else the newest, shared, if all are recent; else the oldest, with its clients
 * dropped. */
static struct answer *choose_answer(struct http *http)
{
	struct answer *oldest = http->answer, *newest = http->answer;

	for (struct answer *answer = http->answer; answer < http->answer + MAX_ANSWERS; answer++) {
		if (!answer->readers)
			return answer;
		oldest = answer->made_ns < oldest->made_ns ? answer : oldest;
		newest = answer->made_ns > newest->made_ns ? answer : newest;
	}
	if (clock_ns(CLOCK_MONOTONIC) - oldest->made_ns < FRESH_NS)
		return newest;
	for (struct client *client = http->client; client < http->client + MAX_CLIENTS; client++)
		if (client->answer == oldest)
			drop(client);
	return oldest;
}

/* Returns NULL, or what went wrong. */
static const char *fill_answer(struct http *http, struct answer *answer)
{
	struct out out;

	answer->packed.length = 0;
	page_begin(&answer->page, &out);
	if (!exporter_scrape(http->exporter, &out))
		return http->exporter->problem;
	out_single(&out, "pmustat_exporter_dropped_connections_total",
		   "Connections closed for being too slow, too large or too many.", http->dropped,
		   0);
	answer->made_ns = clock_ns(CLOCK_MONOTONIC);
	return out_flush(&out) ? "out of memory" : NULL;
}

static const struct page *encode(struct answer *answer, struct evhttp_request *request)
{
	const char *codings =
		evhttp_find_header(evhttp_request_get_input_headers(request), "Accept-Encoding");

	if (accepts_gzip(codings) &&
	    (answer->packed.length || gzip_page(&answer->page, &answer->packed)))
		return &answer->packed;
	return &answer->page;
}

static void reply_metrics(struct client *client, struct evhttp_request *request)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct answer *answer = choose_answer(client->http);
	const char *problem = answer->readers ? NULL : fill_answer(client->http, answer);
	const struct page *page = problem ? NULL : encode(answer, request);

	if (!page ||
	    (page == &answer->packed && evhttp_add_header(headers, "Content-Encoding", "gzip")) ||
	    evbuffer_add_reference(evhttp_request_get_output_buffer(request), page->text,
				   page->length, NULL, NULL) < 0) {
		evhttp_remove_header(headers, "Content-Encoding");
		reply_line(request, HTTP_INTERNAL, problem ?: "out of memory");
		return;
	}
	client->answer = answer;
	answer->readers++;
	evhttp_add_header(headers, "Vary", "Accept-Encoding");
	reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}

static void reply_if_allowed(struct client *client, struct evhttp_request *request)
{
	int status = access_check(client->http->access, request);

	if (status == HTTP_OK) {
		reply_metrics(client, request);
	} else if (status == HTTP_UNAUTHORIZED) {
		evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate",
				  "Bearer");
		reply_line(request, status, "/metrics needs the bearer token.");
	} else {
		reply_line(request, status, "/metrics needs a client certificate.");
	}
}

static void on_request(struct evhttp_request *request, void *context)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
	struct http *http = context;
	struct client *client = http->client, *end = client + MAX_CLIENTS;
	const char *problem = http->exporter->problem;

	while (client < end && client->connection != evhttp_request_get_connection(request))
		client++;
	/* Where on_accept() failed, libevent goes on with a stream of its own, without TLS. */
	if (client == end) {
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
		return;
	}
	evhttp_request_set_on_complete_cb(request, on_sent, client);
	if (!strcmp(path, "/metrics"))
		reply_if_allowed(client, request);
	else if (!strcmp(path, "/healthz"))
		reply_line(request, *problem ? HTTP_SERVUNAVAIL : HTTP_OK,
			   *problem ? problem : "ok");
	else
		reply_line(request, strcmp(path, "/") ? HTTP_NOTFOUND : HTTP_OK,
			   "This is pmustat's exporter. It serves /metrics and /healthz.");
}

static bool start(struct http *http, struct event_base *base, int fd)
{
	for (struct client *client = http->client; client < http->client + MAX_CLIENTS; client++) {
		client->http = http;
		client->deadline = evtimer_new(base, on_deadline, client);
		if (!client->deadline)
			return false;
	}
	http->connection_made = evtimer_new(base, on_connection_made, http);
	http->server = evhttp_new(base);
	if (!http->connection_made || !http->server)
		return false;
	evhttp_set_allowed_methods(http->server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http->server, MAX_HEADER_BYTES);
	evhttp_set_max_body_size(http->server, 0);
	evhttp_set_timeout(http->server, (int)http->timeout.tv_sec + IDLE_SECONDS);
	evhttp_set_bevcb(http->server, on_accept, http);
	evhttp_set_gencb(http->server, on_request, http);
	http->listener = evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, fd);
	if (!http->listener)
		return false;
	evconnlistener_set_error_cb(http->listener, on_accept_error);
	/* Binding enables the listener, but does not say whether that failed. */
	if (evhttp_bind_listener(http->server, http->listener))
		return !evconnlistener_enable(http->listener);
	evconnlistener_free(http->listener);
	return false;
}

struct http *http_open(struct event_base *base, int fd, unsigned int timeout_s,
		       struct exporter *exporter, struct access *access)
{
	struct http *http = calloc(1, sizeof(*http));

	if (!http)
		return NULL;
	http->exporter = exporter;
	http->access = access;
	http->timeout.tv_sec = timeout_s;
	if (start(http, base, fd))
		return http;
	http_close(http);
	return NULL;
}

void http_close(struct http *http)
{
	if (!http)
		return;
	if (http->server)
		evhttp_free(http->server);
	if (http->new_stream)
		bufferevent_decref(http->new_stream);
	if (http->connection_made)
		event_free(http->connection_made);
	for (size_t i = 0; i < MAX_CLIENTS && http->client[i].deadline; i++)
		event_free(http->client[i].deadline);
	for (size_t i = 0; i < MAX_ANSWERS; i++) {
		free(http->answer[i].page.text);
		free(http->answer[i].packed.text);
	}
	free(http);
}
