// SPDX-License-Identifier: MIT
/* From the text of --listen to a socket. */
#include "serve/listen.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/options.h"
#include "common/out.h"

#define BACKLOG 512

struct endpoint {
	char host[NI_MAXHOST];
	char port[NI_MAXSERV];
};

static int split_address(const char *address, struct endpoint *endpoint)
{
	const char *host = address + strspn(address, " \t"), *colon = strrchr(host, ':');
	size_t length = colon ? colon - host : 0;
	bool bracketed = length > 2 && host[0] == '[' && host[length - 1] == ']';
	uint64_t port;

	if (length >= sizeof(endpoint->host) || (!bracketed && memchr(host, ':', length)) ||
	    (!colon && host[strspn(host, "0123456789 \t\r\n")]))
		return fail("--listen takes ADDRESS:PORT, such as " DEFAULT_HOST ":" DEFAULT_PORT
			    " or [::1]:" DEFAULT_PORT ", not '%s'",
			    address);
	if (parse_number("the port of --listen", colon ? colon + 1 : host, 0, 65535, &port))
		return EXIT_OWN;
	snprintf(endpoint->port, sizeof(endpoint->port), "%u", (unsigned int)port);
	if (colon)
		snprintf(endpoint->host, sizeof(endpoint->host), "%.*s",
			 (int)length - 2 * bracketed, host + bracketed);
	else
		snprintf(endpoint->host, sizeof(endpoint->host), DEFAULT_HOST);
	return 0;
}

/* Returns a socket or -errno. */
static int bind_to(const struct addrinfo *found)
{
	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int yes = 1, no = 0, ret;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
	/* Connections inherit this. One that stays open would hold back the end of each answer. */
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
	if (found->ai_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof(no));
	if (!bind(fd, found->ai_addr, found->ai_addrlen) && !listen(fd, BACKLOG))
		return fd;
	ret = -errno;
	close(fd);
	return ret;
}

/* Returns a socket, or -errno, or -ENOENT with the cause in *@lookup. */
static int bind_to_host(const char *host, const char *port, int *lookup)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
	int fd = -EADDRNOTAVAIL;

	*lookup = getaddrinfo(host, port, &hints, &found);
	if (*lookup)
		return -ENOENT;
	for (const struct addrinfo *next = found;
	     next && (fd == -EADDRNOTAVAIL || fd == -EAFNOSUPPORT); next = next->ai_next)
		fd = bind_to(next);
	freeaddrinfo(found);
	return fd;
}

int listen_on(const char *address)
{
	struct endpoint endpoint = { 0 };
	int lookup, fd;

	if (split_address(address, &endpoint))
		return -1;
	/* One IPv6 socket serves both families, unless the kernel has no IPv6. */
	fd = bind_to_host(endpoint.host[0] ? endpoint.host : "::", endpoint.port, &lookup);
	if (!endpoint.host[0] && fd == -EAFNOSUPPORT)
		fd = bind_to_host("0.0.0.0", endpoint.port, &lookup);
	if (fd >= 0)
		return fd;
	fail("cannot listen on %s: %s; choose another address with --listen", address,
	     lookup ? gai_strerror(lookup) : strerror(-fd));
	return -1;
}

void announce(int fd, const char *scheme)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	struct endpoint at;
	struct out out;

	if (getsockname(fd, (struct sockaddr *)&address, &size) < 0 ||
	    getnameinfo((struct sockaddr *)&address, size, at.host, sizeof(at.host), at.port,
			sizeof(at.port), NI_NUMERICHOST | NI_NUMERICSERV))
		return;
	out_init(&out, STDOUT_FILENO);
	out_printf(&out,
		   address.ss_family == AF_INET6 ? "Serving %s://[%s]:%s/metrics\n"
						 : "Serving %s://%s:%s/metrics\n",
		   scheme, at.host, at.port);
	out_flush(&out);
}
