// SPDX-License-Identifier: MIT
/* Finding the tables in a folder. */
#include "tables/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "tables/json.h"

/* The deepest real file is arm64/VENDOR/CHIP/sys/FILE. This also ends loops of links. */
#define DEPTH_LIMIT 5

bool pms_tree_wants(const char *path)
{
	const char *name = basename(path);

	return *name != '.' && (pms_ends_with(name, ".json") || !strcmp(name, PMS_MAPFILE));
}

static int too_many(const struct pms_tree *tree, pmustat_error *error)
{
	return pms_fail(error, -E2BIG, "%s has more than the limit of %d files", tree->root,
			PMS_TREE_FILE_LIMIT);
}

int pms_tree_add(struct pms_tree *tree, const char *path, const char *data, size_t size,
		 pmustat_error *error)
{
	if (tree->count == PMS_TREE_FILE_LIMIT)
		return too_many(tree, error);
	path = pms_arena_strdup(&tree->arena, path);
	if (!path || pms_grow(&tree->file, &tree->capacity, tree->count + 1, sizeof(*tree->file)))
		return pms_no_memory(error);
	tree->file[tree->count++] = (struct pms_file){ path, data, size };
	return 0;
}

void pms_tree_sort(struct pms_tree *tree)
{
	if (tree->count)
		qsort(tree->file, tree->count, sizeof(*tree->file), pms_compare_strings);
}

const struct pms_file *pms_tree_seek(const struct pms_tree *tree, const char *path)
{
	return tree->file + pms_lower_bound(&path, tree->file, tree->count, sizeof(*tree->file),
					    pms_compare_strings);
}

struct walk {
	struct pms_tree *tree;
	int root_fd;
	char path[PATH_MAX]; /* of the folder being listed: empty, or ending in a slash */
	unsigned int depth, folders;
	bool mapped; /* that folder, or one above it, has a mapfile */
	bool flat; /* there is no mapfile anywhere: take the root's own files, which may be Arm's */
	bool reported;
	pmustat_error *error;
};

static int walk_folder(struct walk *walk);

static int visit_entry(void *context, const char *name, unsigned char type)
{
	struct walk *walk = context;
	size_t length = strlen(walk->path);
	struct stat status;
	int ret = 0;

	if (*name == '.')
		return 0;
	/* Five names of at most NAME_MAX bytes always fit. */
	snprintf(walk->path + length, sizeof(walk->path) - length, "%s", name);
	if (type == DT_LNK || type == DT_UNKNOWN) {
		if (!fstatat(walk->root_fd, walk->path, &status, 0))
			type = IFTODT(status.st_mode);
		else if (pms_transient(-errno))
			return -errno;
	}
	if (type == DT_REG && (walk->mapped || walk->flat) && pms_tree_wants(name)) {
		ret = pms_tree_add(walk->tree, walk->path, NULL, 0, walk->error);
	} else if (type == DT_DIR && !walk->flat && walk->depth < DEPTH_LIMIT) {
		snprintf(walk->path + length, sizeof(walk->path) - length, "%s/", name);
		walk->depth++;
		ret = walk_folder(walk);
		walk->depth--;
	}
	walk->path[length] = '\0';
	walk->reported = ret < 0;
	return ret;
}

/* Only the root's children are searched for a mapfile, so that a wrong path costs little. */
static int walk_folder(struct walk *walk)
{
	bool above = walk->mapped;
	char mapfile[PATH_MAX];
	int ret;

	if (++walk->folders > PMS_TREE_FILE_LIMIT)
		return too_many(walk->tree, walk->error);
	snprintf(mapfile, sizeof(mapfile), "%s" PMS_MAPFILE, walk->path);
	ret = above ? 1 : pms_exists(walk->root_fd, mapfile);
	walk->mapped = ret > 0;
	if (walk->mapped || (!ret && !walk->depth))
		ret = pms_walk_dir(walk->root_fd, walk->depth ? walk->path : ".", visit_entry,
				   walk);
	walk->mapped = above;
	if (ret < 0 && !walk->reported)
		return pms_fail_system(walk->error, ret, "cannot list %s/%s", walk->tree->root,
				       walk->path);
	return ret;
}

int pms_tree_from_folder(struct pms_tree *tree, const char *path, pmustat_error *error)
{
	static const char *const places[] = { "/tools/perf/pmu-events/arch", "/pmu-events/arch",
					      "/arch", "", "" };
	struct walk walk = { .tree = tree, .error = error };
	size_t length = strlen(path);
	int ret = 0;

	while (length > 1 && path[length - 1] == '/')
		length--;
	for (size_t i = 0; i < PMS_COUNT(places) && !ret && !tree->count; i++) {
		tree->root = pms_arena_printf(&tree->arena, "%.*s%s", (int)length, path, places[i]);
		if (!tree->root)
			return pms_no_memory(error);
		walk.flat = i == PMS_COUNT(places) - 1;
		walk.root_fd = pms_open_dir(AT_FDCWD, tree->root);
		if (walk.root_fd >= 0)
			ret = walk_folder(&walk);
		else if (!*places[i] || pms_transient(walk.root_fd))
			ret = pms_fail_system(error, walk.root_fd, "cannot open %s", path);
		pms_close(walk.root_fd);
	}
	pms_tree_sort(tree);
	return ret;
}

int pms_tree_read(const struct pms_tree *tree, const struct pms_file *file, char **data,
		  size_t *size, pmustat_error *error)
{
	char path[PATH_MAX];
	int ret;

	if (file->data) {
		*data = calloc(file->size + 1, 1);
		if (!*data)
			return pms_no_memory(error);
		memcpy(*data, file->data, file->size);
		*size = file->size;
		return 0;
	}
	snprintf(path, sizeof(path), "%s/%s", tree->root, file->path);
	ret = pms_read_file(AT_FDCWD, path, PMS_JSON_SIZE_LIMIT, data, size);
	if (ret == -EFBIG)
		return pms_too_large(path, error);
	return ret < 0 ? pms_fail_system(error, ret, "cannot read %s", path) : 0;
}

void pms_tree_free(struct pms_tree *tree)
{
	pms_arena_free(&tree->arena);
	free(tree->file);
	*tree = (struct pms_tree){ 0 };
}
