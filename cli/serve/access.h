/* SPDX-License-Identifier: MIT */
/* Who may scrape: TLS, client certificates and a bearer token, from files that may be replaced. */
#ifndef CLI_SERVE_ACCESS_H
#define CLI_SERVE_ACCESS_H

#include <event2/http.h>
#include <stdbool.h>
#include <sys/stat.h>

enum access_file {
	ACCESS_CERTIFICATE,
	ACCESS_KEY,
	ACCESS_CLIENT_CA,
	ACCESS_TOKEN,
	ACCESS_FILES
};

#define HTTP_UNAUTHORIZED 401
#define HTTP_FORBIDDEN 403
#define TOKEN_DIGEST_BYTES 32

/* Start from all zero, and set the paths that were given. */
struct access {
	const char *path[ACCESS_FILES];
	struct stat loaded[ACCESS_FILES];
	struct ssl_ctx_st *tls;
	unsigned char token[TOKEN_DIGEST_BYTES];
};

/* Read the files. Returns 0, or fails with a message and keeps what was read before. */
int access_load(struct access *access);

/* A new client's stream, with no socket yet. NULL if memory runs out. */
struct bufferevent *access_stream(struct access *access, struct event_base *base);

/* HTTP_OK, HTTP_FORBIDDEN without a client certificate, or HTTP_UNAUTHORIZED without the token. */
int access_check(struct access *access, struct evhttp_request *request);

void access_free(struct access *access);

#endif
