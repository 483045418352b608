/* SPDX-License-Identifier: MIT */
/* The listening socket. */
#ifndef CLI_SERVE_LISTEN_H
#define CLI_SERVE_LISTEN_H

#define DEFAULT_PORT "9768"
#define DEFAULT_HOST "127.0.0.1"

/*
 * @address is HOST:PORT, [IPV6]:PORT, PORT for loopback, or :PORT for every address. Returns a
 * non-blocking socket, or -1 after a message.
 */
int listen_on(const char *address);

/* Print the address that was bound, with the port that the kernel chose for port 0. */
void announce(int fd, const char *scheme);

#endif
