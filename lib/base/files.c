// SPDX-License-Identifier: MIT
/* Reading small files and directories. */
#include "base/files.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/text.h"

/* A FIFO in somebody's captured tree must not hang the open. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

int pms_read_text(int dir_fd, const char *path, char *text, size_t size)
{
	int fd = openat(dir_fd, path, READ_FLAGS);
	ssize_t length;

	if (fd < 0)
		return pms_errno();
	length = read(fd, text, size);
	if (length < 0)
		length = pms_errno();
	close(fd);
	if (length < 0)
		return length;
	if ((size_t)length == size)
		return -EFBIG;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return length;
}

int pms_read_u64(int dir_fd, const char *path, uint64_t *value)
{
	char text[64];
	int ret = pms_read_text(dir_fd, path, text, sizeof(text));

	return ret < 0 ? ret : pms_parse_u64(pms_trim(text), value);
}

int pms_read_file(int dir_fd, const char *path, size_t limit, char **data, size_t *length)
{
	int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, capacity = 0;
	char *bytes = NULL;
	ssize_t got;

	if (fd < 0)
		return pms_errno();
	do {
		got = used > limit ? -EFBIG : pms_grow(&bytes, &capacity, used + 4097, 1);
		if (got < 0)
			break;
		got = read(fd, bytes + used, capacity - used - 1);
		if (got < 0)
			got = pms_errno();
		else
			used += got;
	} while (got > 0);
	close(fd);
	if (got < 0) {
		free(bytes);
		return got;
	}
	*data = bytes;
	*length = used;
	return 0;
}

int pms_open_dir(int dir_fd, const char *path)
{
	int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? pms_errno() : fd;
}

int pms_exists(int dir_fd, const char *path)
{
	return faccessat(dir_fd, path, F_OK, 0) ? pms_transient(-errno) : 1;
}

int pms_walk_dir(int dir_fd, const char *path, pms_dir_visitor *visit, void *context)
{
	int fd = pms_open_dir(dir_fd, path), ret = 0;
	DIR *dir;

	if (fd < 0)
		return fd;
	dir = fdopendir(fd);
	if (!dir) {
		ret = pms_errno();
		close(fd);
		return ret;
	}
	while (!ret) {
		const struct dirent *entry;

		errno = 0;
		entry = readdir(dir);
		if (!entry) {
			ret = -errno;
			break;
		}
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			ret = visit(context, entry->d_name, entry->d_type);
	}
	closedir(dir);
	return ret;
}

struct listing {
	struct pms_arena *arena;
	const char **name;
	size_t count, capacity;
};

static int collect_name(void *context, const char *name, unsigned char type)
{
	struct listing *listing = context;

	(void)type;
	name = pms_arena_strdup(listing->arena, name);
	return name ? pms_append(listing->name, listing->count, listing->capacity, name) : -ENOMEM;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

int pms_read_dir(struct pms_arena *arena, int dir_fd, const char *path, struct pms_names *names)
{
	struct listing listing = { .arena = arena };
	int ret = pms_walk_dir(dir_fd, path, collect_name, &listing);

	*names = (struct pms_names){ 0 };
	if (!ret && listing.count) {
		names->name = pms_arena_alloc(arena, listing.count, sizeof(char *));
		if (names->name) {
			memcpy(names->name, listing.name, listing.count * sizeof(char *));
			names->count = listing.count;
		} else {
			ret = -ENOMEM;
		}
	}
	free(listing.name);
	return ret;
}

int pms_list_dir(struct pms_arena *arena, int dir_fd, const char *path, struct pms_names *names)
{
	int ret = pms_read_dir(arena, dir_fd, path, names);

	if (names->count)
		qsort(names->name, names->count, sizeof(char *), compare_names);
	return ret;
}

static int compare_caseless(const void *a, const void *b)
{
	int order = strcasecmp(*(const char *const *)a, *(const char *const *)b);

	return order ? order : compare_names(a, b);
}

int pms_names_sort(struct pms_arena *arena, struct pms_names *names)
{
	if (names->sorted || names->count < 2)
		return 0;
	names->sorted = pms_arena_alloc(arena, names->count, sizeof(char *));
	if (!names->sorted)
		return -ENOMEM;
	memcpy(names->sorted, names->name, names->count * sizeof(char *));
	qsort(names->sorted, names->count, sizeof(char *), compare_caseless);
	return 0;
}

static int compare_name_to(const void *name, const void *item)
{
	return strcasecmp(name, *(const char *const *)item);
}

const char *pms_names_find(const struct pms_names *names, const char *name)
{
	const char **each = names->sorted ? names->sorted : names->name, *found = NULL;
	size_t first = pms_lower_bound(name, each, names->sorted ? names->count : 0, sizeof(*each),
				       compare_name_to);

	for (size_t i = first; i < names->count; i++) {
		bool differs = strcasecmp(each[i], name) != 0;

		if (differs && names->sorted)
			break;
		if (!differs && (!found || !strcmp(each[i], name)))
			found = each[i];
	}
	return found;
}

int pms_read_inotify(int fd, int (*visit)(void *context, const struct inotify_event *event),
		     void *context)
{
	_Alignas(struct inotify_event) char buffer[8192];
	const struct inotify_event *event;
	ssize_t length;
	int ret = 0;

	while (!ret && fd >= 0 && (length = read(fd, buffer, sizeof(buffer))) > 0)
		for (char *at = buffer; !ret && at < buffer + length;
		     at += sizeof(*event) + event->len) {
			event = (const struct inotify_event *)at;
			ret = visit(context, event);
		}
	return ret;
}

void pms_close(int fd)
{
	if (fd >= 0)
		close(fd);
}
