// SPDX-License-Identifier: MIT
/*
 * The source that marks the values whose probes may not be in the code that ran. A probe belongs to
 * one file as it was when the meter opened, and the kernel says nothing if the target runs another.
 */
#include "sources/probed.h"

#if PMS_HAVE_LIBDW
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "probes/binary.h"
#include "sources/command.h"

struct pms_probed_file {
	struct pms_probed_file *next;
	const char *name;    /* as it was asked for, without folders */
	const char *path;    /* where it was found */
	const char *real;    /* as mappings call it */
	struct stat at_path; /* zero if nothing was there */
	uint64_t inode, device;
	bool any_copy; /* it was named without a path, and so stands for all of that name */

	bool changed, mapped;
	bool hit;	   /* so the target has mapped it, even if that was not seen */
	const char *other; /* the path of another file of its name that the target mapped */
	bool superseded;   /* that one was at its own path */

	struct use {
		struct use *next;
		size_t index;
	} * uses;
};

struct watch {
	struct pms_scope *scope;
	bool scanned;	 /* the mappings that the target had already */
	size_t mappings; /* of the tree, that have been seen */
};

static int pid_of(const struct pms_scope *scope, size_t target)
{
	if (scope->options.target == PMUSTAT_TARGET_SELF)
		return getpid();
	return scope->options.id_count ? scope->options.ids[target] : 0;
}

static struct stat state_at(const char *path)
{
	struct stat status;

	return stat(path, &status) < 0 ? (struct stat){ 0 } : status;
}

static const char *real_path(struct pms_arena *arena, const struct pms_binary *binary)
{
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", binary->fd);
	if (readlink(link, path, sizeof(path) - 1) < 0 || *path != '/')
		return pms_anchor_path(arena, binary->path);
	return pms_arena_strndup(arena, path, pms_mapped_length(path));
}

/* A path below /proc goes with its process, and its last part is not the file's name. */
static struct pms_probed_file *watch_file(struct pms_scope *scope, const char *name,
					  const struct pms_binary *binary)
{
	struct pms_probed_file *file = pms_arena_alloc(&scope->arena, 1, sizeof(*file));
	const bool by_process = pms_starts_with(binary->path, "/proc/");

	if (!file || !(file->real = real_path(&scope->arena, binary)))
		return NULL;
	file->path = by_process ? file->real : pms_anchor_path(&scope->arena, binary->path);
	if (!file->path)
		return NULL;
	file->any_copy = name && !strchr(name, '/');
	file->name = file->any_copy ? pms_arena_strdup(&scope->arena, name) : basename(file->path);
	if (!file->name)
		return NULL;
	file->at_path = by_process ? state_at(file->path) : binary->status;
	file->inode = binary->status.st_ino;
	file->device = binary->status.st_dev;
	file->next = scope->probed;
	return scope->probed = file;
}

int pms_probed_open(struct pms_scope *scope, const char *name, size_t target,
		    struct pms_binary **binary, struct pms_probed_file **file, pmustat_error *error)
{
	const pmustat_command *command = scope->options.command;
	struct pms_search search = { command ? command->name : NULL, pid_of(scope, target) };
	char exe[32];
	int ret;

	snprintf(exe, sizeof(exe), "/proc/%d/exe", search.pid);
	if (search.pid)
		search.program = exe;
	if (!name && !search.program)
		return pms_fail(
			error, -EINVAL,
			"on the whole machine, a function needs its file, as in libc.so.6:malloc");
	ret = pms_binary_find(name ?: search.program, &search, binary, error);
	if (ret < 0)
		return ret;
	*binary = pms_binary_take_kept(scope->host, *binary);
	*file = watch_file(scope, name, *binary);
	if (*file)
		return 0;
	pms_binary_close(*binary);
	return pms_no_memory(error);
}

void pms_probed_release(const struct pms_scope *scope, struct pms_binary *binary)
{
	if (scope->options.command && scope->options.command->spawner)
		pms_binary_keep(scope->host, binary);
	else
		pms_binary_close(binary);
}

int pms_probed_use(struct pms_scope *scope, struct pms_probed_file *file, size_t index)
{
	struct use *use = pms_arena_alloc(&scope->arena, 1, sizeof(*use));

	if (!use)
		return -ENOMEM;
	*use = (struct use){ file->uses, index };
	file->uses = use;
	return 0;
}

/* On btrfs and overlayfs a mapping's device is not stat()'s, and nor are the inode's high bits. */
static bool is_mapping_of(const struct pms_mapping *mapping, const struct pms_probed_file *file)
{
	struct stat there;

	if ((uint32_t)mapping->inode != (uint32_t)file->inode)
		return false;
	/* Another file system may have given the same number. */
	return pms_is_mapped_from(mapping->path, file->real) || stat(mapping->path, &there) < 0 ||
	       there.st_dev == file->device || there.st_ino != file->inode;
}

/* Whether the same name led to it in another of the target's processes. */
static bool is_probed_too(const struct pms_scope *scope, const struct pms_probed_file *file,
			  const struct pms_mapping *mapping)
{
	for (const struct pms_probed_file *each = scope->probed; each; each = each->next)
		if (scope->options.id_count > 1 && each->any_copy == file->any_copy &&
		    !strcmp(each->name, file->name) && is_mapping_of(mapping, each))
			return true;
	return false;
}

/* A mapping has the name that a link led to. The link is usually beside the file. */
static bool is_linked_as(const struct pms_mapping *mapping, const char *name)
{
	const char *slash = strrchr(mapping->path, '/');
	char link[PATH_MAX];
	struct stat linked;

	if (!slash)
		return false;
	snprintf(link, sizeof(link), "%.*s/%s", (int)(slash - mapping->path), mapping->path, name);
	return !stat(link, &linked) && (uint32_t)linked.st_ino == (uint32_t)mapping->inode;
}

static int note_mapping(void *context, const struct pms_mapping *mapping)
{
	struct pms_scope *scope = context;

	for (struct pms_probed_file *file = scope->probed; file; file = file->next) {
		if (is_mapping_of(mapping, file)) {
			file->mapped = true;
		} else if ((pms_is_file_for(mapping->path, file->name) ||
			    pms_is_file_for(mapping->path, basename(file->real)) ||
			    (file->any_copy && is_linked_as(mapping, file->name))) &&
			   !is_probed_too(scope, file, mapping)) {
			file->other = file->other ?: pms_reason(scope->host, "%s", mapping->path);
			file->superseded |= pms_is_mapped_from(mapping->path, file->real);
		}
	}
	return 1;
}

static int scan_processes(struct watch *watch, pmustat_error *error)
{
	struct pms_scope *scope = watch->scope;
	int ret = 1;

	for (size_t i = 0; ret > 0 && i < pms_probed_targets(scope) && pid_of(scope, i); i++)
		ret = pms_visit_mappings(pid_of(scope, i), note_mapping, scope, error);
	watch->scanned = ret > 0;
	return ret;
}

/* Returns whether the target's mappings can be seen at all. */
static bool take_new_mappings(struct watch *watch)
{
	struct pms_task_tree *tree = watch->scope->tree;

	if (!tree || !tree->lists_mappings)
		return false;
	pthread_mutex_lock(&tree->lock);
	while (watch->mappings < tree->mapping_count)
		note_mapping(watch->scope, &tree->mapping[watch->mappings++]);
	pthread_mutex_unlock(&tree->lock);
	return true;
}

/* Whoever gives a path means that file, and no namesake, unless the target had no use for it. */
static const char *why_partial(pmustat_host *host, const struct pms_probed_file *file)
{
	if (file->changed)
		return pms_reason(
			host,
			"%s was changed or replaced during the count, and its probes were placed before that; build it beforehand",
			file->path);
	if (file->superseded)
		return pms_reason(host,
				  "the target used more than one file at %s, and one has no probes",
				  file->real);
	if (file->other && (file->any_copy || !file->mapped))
		return pms_reason(host,
				  "the probes are in %s, but the target used %s; give that path",
				  file->real, file->other);
	return NULL;
}

static const char *why_zero_is_unsure(pmustat_host *host, const struct pms_probed_file *file)
{
	return pms_reason(
		host,
		"the probes are in %s, and the target may use another %s; give a path to count in one file",
		file->real, file->name);
}

static size_t values_of_use(const struct pms_scope *scope, const struct pms_grid *grid)
{
	return scope->options.function_count ? grid->columns : grid->rows;
}

/* A use is a function's row, or an event's column. */
static pmustat_value *value_of_use(const struct pms_scope *scope, const struct pms_grid *grid,
				   const struct use *use, size_t i)
{
	return scope->options.function_count ? pms_grid_at(grid, use->index, i)
					     : pms_grid_at(grid, i, use->index);
}

static bool has_hit(const struct pms_scope *scope, const struct pms_grid *grid,
		    const struct pms_probed_file *file)
{
	for (const struct use *use = file->uses; use; use = use->next)
		for (size_t i = 0; i < values_of_use(scope, grid); i++)
			if (scope->options.function_count
				    ? scope->subject[use->index].calls
				    : value_of_use(scope, grid, use, i)->count)
				return true;
	return false;
}

/* A new mode or link changes only ctime. */
static bool was_rewritten(const struct pms_probed_file *file)
{
	struct stat now = state_at(file->path);

	now.st_ctim = file->at_path.st_ctim;
	return !pms_is_unchanged(&file->at_path, &now) ||
	       now.st_mtim.tv_sec != file->at_path.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != file->at_path.st_mtim.tv_nsec;
}

static int probed_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct watch *watch = state;
	const struct pms_scope *scope = watch->scope;
	int ret = watch->scanned ? 0 : scan_processes(watch, error);
	const bool blind = !take_new_mappings(watch);

	if (ret < 0)
		return ret;
	for (struct pms_probed_file *file = scope->probed; file; file = file->next) {
		const char *reason;

		file->changed |= was_rewritten(file);
		file->hit = file->hit || has_hit(scope, grid, file);
		reason = why_partial(scope->host, file);
		if (!reason && blind && file->any_copy && !file->mapped && !file->hit)
			reason = why_zero_is_unsure(scope->host, file);
		for (const struct use *use = file->uses; use && reason; use = use->next)
			for (size_t i = 0; i < values_of_use(scope, grid); i++)
				pms_value_degrade(value_of_use(scope, grid, use, i),
						  PMUSTAT_PARTIAL, reason);
	}
	return 0;
}

/* A thread goes on running the files that it has, and its reads must stay free of system calls. */
static bool has_only_probed_files(const struct pms_scope *scope)
{
	for (const struct pms_probed_file *file = scope->probed; file; file = file->next)
		if (!file->mapped || why_partial(scope->host, file))
			return false;
	return true;
}

static int probed_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct watch *watch;

	if (!pms_scope_has_probes(scope))
		return 0;
	watch = pms_arena_alloc(&scope->arena, 1, sizeof(*watch));
	if (!watch)
		return pms_no_memory(error);
	watch->scope = scope;
	if (scope->options.target == PMUSTAT_TARGET_SELF) {
		int ret = scan_processes(watch, error);

		if (ret < 0 || has_only_probed_files(scope))
			return ret < 0 ? ret : 0;
	}
	*state = watch;
	return 0;
}

const struct pms_source pms_probed_source = {
	.stage = PMS_STAGE_ANNOTATE,
	.open = probed_open,
	.read = probed_read,
};

#else

static int probed_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	(void)scope, (void)state, (void)error;
	return 0;
}

const struct pms_source pms_probed_source = { .open = probed_open };

#endif
