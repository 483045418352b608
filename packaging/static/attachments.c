// SPDX-License-Identifier: MIT
/* Offsets are those of PKWARE's APPNOTE.TXT, section 4.3. build.py deflates every file. */
#include "attachments.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
	END_BYTES = 22,
	END_DIRECTORY = 16
};
enum {
	HEADER_BYTES = 30,
	HEADER_NAME = 26,
	HEADER_EXTRA = 28
};
enum {
	ENTRY_CRC = 16,
	ENTRY_PACKED = 20,
	ENTRY_SIZE = 24,
	ENTRY_NAME = 28,
	ENTRY_EXTRA = 30,
	ENTRY_COMMENT = 32,
	ENTRY_HEADER = 42,
	ENTRY_BYTES = 46,
};

static const unsigned char *file;
static size_t file_bytes;

/* A little-endian field; 0 outside the file. */
static size_t number(size_t at, size_t width)
{
	size_t value = 0;

	if (at + width > file_bytes)
		return 0;
	while (width--)
		value = value << 8 | file[at + width];
	return value;
}

static void map_file(void)
{
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	void *mapping = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return;
	if (!fstat(fd, &status))
		mapping = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (mapping != MAP_FAILED) {
		file = mapping;
		file_bytes = status.st_size;
	}
}

/* Where the directory describes @name, or 0. */
static size_t find_entry(const char *name)
{
	const size_t length = strlen(name);
	size_t end, at;

	if (!file)
		map_file();
	end = file_bytes - END_BYTES;
	if (!file || memcmp(file + end, "PK\5\6", 4) != 0)
		return 0;
	for (at = number(end + END_DIRECTORY, 4); at + ENTRY_BYTES + length <= end;
	     at += ENTRY_BYTES + number(at + ENTRY_NAME, 2) + number(at + ENTRY_EXTRA, 2) +
		   number(at + ENTRY_COMMENT, 2))
		if (number(at + ENTRY_NAME, 2) == length &&
		    !memcmp(file + at + ENTRY_BYTES, name, length))
			return at;
	return 0;
}

size_t attachment_size(const char *name)
{
	size_t entry = find_entry(name);

	return entry ? number(entry + ENTRY_SIZE, 4) : 0;
}

int attachment_read(const char *name, void *to)
{
	const size_t entry = find_entry(name), header = number(entry + ENTRY_HEADER, 4);
	const size_t data = header + HEADER_BYTES + number(header + HEADER_NAME, 2) +
			    number(header + HEADER_EXTRA, 2);
	z_stream stream = { .avail_in = number(entry + ENTRY_PACKED, 4),
			    .next_out = to,
			    .avail_out = number(entry + ENTRY_SIZE, 4) };
	int result;

	if (!entry || data + stream.avail_in > file_bytes)
		return -EBADMSG;
	stream.next_in = file + data;
	result = inflateInit2(&stream, -MAX_WBITS) ?: inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	if (result == Z_MEM_ERROR)
		return -ENOMEM;
	return result == Z_STREAM_END &&
			       crc32(0, to, stream.total_out) == number(entry + ENTRY_CRC, 4)
		       ? 0
		       : -EBADMSG;
}
