/* SPDX-License-Identifier: MIT */
/* The exporter's web server. No client can hold more than a bounded share of it. */
#ifndef CLI_SERVE_HTTP_H
#define CLI_SERVE_HTTP_H

#include <event2/event.h>

#include "serve/access.h"
#include "serve/exporter.h"

struct http;

/*
 * Serve on the listening socket @fd, which stays the caller's. A client has @timeout_s for each
 * request and its answer. NULL if memory runs out.
 */
struct http *http_open(struct event_base *base, int fd, unsigned int timeout_s,
		       struct exporter *exporter, struct access *access);

void http_close(struct http *http);

#endif
