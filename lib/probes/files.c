// SPDX-License-Identifier: MIT
/* Telling files of code apart. */
#include "probes/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define REMOVED " (deleted)"
#define LONGEST_MAPS (256 << 20)

bool pms_is_unchanged(const struct stat *before, const struct stat *now)
{
	return pms_is_same_file(before, now) && before->st_size == now->st_size &&
	       before->st_ctim.tv_sec == now->st_ctim.tv_sec &&
	       before->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

char *pms_anchor_path(struct pms_arena *arena, const char *path)
{
	char folder[PATH_MAX];

	if (*path == '/' || !getcwd(folder, sizeof(folder)))
		return pms_arena_strdup(arena, path);
	return pms_arena_printf(arena, "%s/%s", folder[1] ? folder : "",
				pms_starts_with(path, "./") ? path + 2 : path);
}

size_t pms_mapped_length(const char *path)
{
	return strlen(path) - (pms_ends_with(path, REMOVED) ? strlen(REMOVED) : 0);
}

bool pms_is_mapped_from(const char *mapped, const char *path)
{
	return pms_starts_with(mapped, path) && strlen(path) == pms_mapped_length(mapped);
}

bool pms_is_file_for(const char *path, const char *name)
{
	const char *base = strrchr(path, '/');

	return base && (pms_is_mapped_from(base + 1, name) ||
			(strstr(name, ".so") && pms_starts_with(base + 1, name) &&
			 base[1 + strlen(name)] == '.'));
}

/* START-END MODES OFFSET DEVICE INODE PATH */
static bool parse_code_mapping(char *line, struct pms_mapping *mapping)
{
	mapping->start = strtoull(line, &line, 16);
	mapping->end = *line ? strtoull(line + 1, &line, 16) : 0;
	if (strnlen(line, 4) < 4 || line[3] != 'x')
		return false;
	for (int field = 0; field < 3 && *line; field++)
		line = strchrnul(line + 1, ' ');
	mapping->inode = strtoull(line, &line, 10);
	mapping->path = pms_skip_space(line);
	return *mapping->path == '/';
}

int pms_visit_mappings(int pid, pms_mapping_visitor *visit, void *context, pmustat_error *error)
{
	char path[32], *text, *rest;
	struct pms_mapping mapping;
	size_t size;
	int ret;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	ret = pms_read_file(AT_FDCWD, path, LONGEST_MAPS, &text, &size);
	if (ret < 0)
		return pms_transient(ret) ? pms_fail_system(error, ret, "cannot read %s", path) : 1;
	ret = 1;
	for (char *line = strtok_r(text, "\n", &rest); ret > 0 && line;
	     line = strtok_r(NULL, "\n", &rest))
		if (parse_code_mapping(line, &mapping))
			ret = visit(context, &mapping);
	free(text);
	return ret;
}
