/* SPDX-License-Identifier: MIT */
/* Buffered output that is the same in every locale and safe for any name. */
#ifndef CLI_COMMON_OUT_H
#define CLI_COMMON_OUT_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

/* The error when this process was asked to stop, and its reader took nothing more. */
#define OUT_STALLED (-EAGAIN)

struct out {
	/* Takes each full buffer; returns 0 or -errno. */
	int (*drain)(struct out *out, const char *data, size_t length);
	void *context;
	int fd;
	int error; /* the first failure, as -errno; later output is dropped */
	size_t used;
	char buffer[65536];
};

/* Write to a descriptor. For another sink, set drain and context afterwards. */
void out_init(struct out *out, int fd);

/* The drain that out_init() sets. It waits for the reader, even if the file is non-blocking. */
int out_write_all(struct out *out, const char *data, size_t length);

/* With signals blocked, wait at most a tenth of a second. Returns the bytes written, or -errno. */
ssize_t write_briefly(int fd, const char *data, size_t length);

/* Returns out->error. */
int out_flush(struct out *out);

void out_spill(struct out *out, const char *data, size_t length);

/* Room for @size bytes, at most the size of the buffer. Add what is written to out->used. */
static inline char *out_room(struct out *out, size_t size)
{
	if (size > sizeof(out->buffer) - out->used)
		out_flush(out);
	return out->buffer + out->used;
}

static inline void out_bytes(struct out *out, const char *data, size_t length)
{
	if (length > sizeof(out->buffer) - out->used) {
		out_spill(out, data, length);
		return;
	}
	memcpy(out->buffer + out->used, data, length);
	out->used += length;
}

static inline void out_text(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

static inline void out_char(struct out *out, char c)
{
	*out_room(out, 1) = c;
	out->used++;
}

static inline void out_spaces(struct out *out, int count)
{
	enum {
		STEP = 32
	};

	/* A store of a fixed size is quicker than a call to memset(). */
	for (; count > 0; count -= STEP) {
		memset(out_room(out, STEP), ' ', STEP);
		out->used += count < STEP ? count : STEP;
	}
}

__attribute__((format(printf, 2, 3))) void out_printf(struct out *out, const char *format, ...);

#endif
