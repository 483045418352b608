// SPDX-License-Identifier: MIT
/* Reading an index, and telling whether it is damaged or out of date. */
#include "tables/index.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BELOW_CACHE "/pmustat/tables.index"

/* Each step can be undone, so a change to any one word always changes the result. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

uint64_t pms_checksum(const void *data, size_t size)
{
	const char *bytes = data;
	uint64_t hash = size, word;

	for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	word = 0;
	memcpy(&word, bytes, size);
	return mix(hash, word);
}

uint64_t pms_table_checksum(const void *table, size_t size)
{
	struct pms_table_head head = { 0 };

	memcpy(&head, table, size < sizeof(head) ? 0 : sizeof(head));
	return pms_checksum(table, head.prose_bytes < size ? size - head.prose_bytes : size);
}

uint64_t pms_front_checksum(const struct pms_index_head *head)
{
	size_t start = offsetof(struct pms_index_head, watch);

	return pms_checksum((const char *)head + start, head->front_bytes - start);
}

int pms_stamp(const char *source, const char *paths, uint64_t *stamp)
{
	uint64_t hash = 1;

	for (const char *end; (end = strchr(paths, '\n')); paths = end + 1) {
		char path[PATH_MAX];
		struct stat status;

		snprintf(path, sizeof(path), "%s%s%.*s", source, end > paths ? "/" : "",
			 (int)(end - paths), paths);
		if (stat(path, &status)) {
			if (pms_transient(-errno))
				return -errno;
			status = (struct stat){ .st_size = -1 };
		}
		hash = mix(mix(mix(hash, status.st_size), status.st_mtim.tv_sec),
			   status.st_mtim.tv_nsec);
	}
	*stamp = hash;
	return 0;
}

int pms_index_check_source(const struct pms_index *index, const struct pms_watch *watch)
{
	const char *source = index->strings + index->head->source;
	struct stat status;
	uint64_t stamp = 0;
	int ret = pms_stamp(source, index->strings + watch->paths, &stamp);

	if (ret < 0 || stamp == watch->stamp)
		return ret;
	return stat(source, &status) ? pms_transient(-errno) : -ESTALE;
}

static bool references_hold(const struct pms_index *index, size_t string_bytes)
{
	const struct pms_index_head *head = index->head;

	for (size_t i = 0; i < head->rows; i++)
		if (index->row[i].pattern >= string_bytes || index->row[i].model >= head->models)
			return false;
	for (size_t i = 0; i < head->models; i++) {
		const struct pms_index_model *model = &index->model[i];

		if (model->name >= string_bytes || model->watch.paths >= string_bytes ||
		    model->offset % 8 || (uint64_t)model->offset + model->size > head->file_bytes)
			return false;
	}
	return head->source < string_bytes && head->watch.paths < string_bytes &&
	       !index->strings[string_bytes - 1];
}

int pms_index_open(struct pms_index *index, const void *data, size_t size)
{
	const struct pms_index_head *head = data;
	struct pms_index opened = { .head = head };
	uint64_t before_strings;
	int unusable;

	if (size < sizeof(head->magic) || memcmp(data, PMS_INDEX_MAGIC, sizeof(head->magic)) != 0)
		return -ENOEXEC;
	if (size < sizeof(*head))
		return -EBADMSG;
	unusable = head->version == PMS_INDEX_VERSION ? -EBADMSG : -EPROTO;
	before_strings = sizeof(*head) + (uint64_t)head->rows * sizeof(*opened.row) +
			 (uint64_t)head->models * sizeof(*opened.model);
	if (head->front_bytes > size || head->front_bytes <= before_strings ||
	    head->checksum != pms_front_checksum(head))
		return unusable;
	opened.row = (const void *)(head + 1);
	opened.model = (const void *)(opened.row + head->rows);
	opened.strings = (const void *)(opened.model + head->models);
	if (!references_hold(&opened, head->front_bytes - before_strings))
		return unusable;
	*index = opened;
	return unusable == -EPROTO || head->file_bytes != size ? unusable : 0;
}

int pms_index_table(const struct pms_index *index, uint32_t model, struct pms_table *table)
{
	const struct pms_index_model *place = &index->model[model];
	const char *data = (const char *)index->head + place->offset;

	if (pms_table_checksum(data, place->size) != place->checksum ||
	    !pms_table_open(table, data, place->size))
		return -EBADMSG;
	return 0;
}

bool pms_user_index(char path[PATH_MAX])
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");

	if (cache && *cache == '/')
		return snprintf(path, PATH_MAX, "%s" BELOW_CACHE, cache) < PATH_MAX;
	return home && *home && snprintf(path, PATH_MAX, "%s/.cache" BELOW_CACHE, home) < PATH_MAX;
}

bool pms_sudo_user_index(char path[PATH_MAX])
{
	const char *name = geteuid() ? NULL : secure_getenv("SUDO_USER");
	struct passwd entry, *user = NULL;
	char room[4096];

	if (name)
		getpwnam_r(name, &entry, room, sizeof(room), &user);
	return user && snprintf(path, PATH_MAX, "%s/.cache" BELOW_CACHE, user->pw_dir) < PATH_MAX;
}
