// SPDX-License-Identifier: MIT
/* Reading the tables out of a tarball. Nothing is unpacked to disk. */
#include <string.h>

#include "base/lazy.h"
#include "tables/builder.h"
#include "tables/json.h"
#include "tables/tree.h"

#if PMS_HAVE_ARCHIVE
#include <archive.h>
#include <archive_entry.h>

/* clang-format off */
#define ARCHIVE_CALLS(X) \
	X(archive_read_new) X(archive_read_free) X(archive_read_open_filename) \
	X(archive_read_support_filter_xz) X(archive_read_support_filter_gzip) \
	X(archive_read_support_filter_bzip2) X(archive_read_support_filter_zstd) \
	X(archive_read_support_format_tar) X(archive_read_support_format_zip) \
	X(archive_read_next_header) X(archive_read_data) X(archive_error_string) \
	X(archive_entry_pathname) X(archive_entry_hardlink) X(archive_entry_filetype) \
	X(archive_entry_size)
/* clang-format on */

struct tarball {
	struct {
		ARCHIVE_CALLS(PMS_LAZY_FIELD)
	} call;
	struct archive *archive;
	struct pms_tree *tree;
	size_t bytes;
	pmustat_error *error;
};

static int unreadable(const struct tarball *tarball)
{
	const char *cause = tarball->call.archive_error_string(tarball->archive);

	pms_error_set(tarball->error, -EINVAL, false, "cannot read %s as a tarball: %s",
		      tarball->tree->root, cause ? cause : "it is cut short");
	pms_remedy(tarball->error, "name a whole kernel source tarball, or a folder of tables");
	return -EINVAL;
}

/* tar stores a second name of a file as a reference to the first. */
static int keep_link(struct tarball *tarball, const char *path, const char *target)
{
	struct pms_tree *tree = tarball->tree;

	for (size_t i = tree->count; i--;)
		if (!strcmp(tree->file[i].path, target))
			return pms_tree_add(tree, path, tree->file[i].data, tree->file[i].size,
					    tarball->error);
	return 0;
}

static int keep_entry(struct tarball *tarball, struct archive_entry *entry)
{
	const char *path = tarball->call.archive_entry_pathname(entry);
	const char *target = tarball->call.archive_entry_hardlink(entry);
	uint64_t size = tarball->call.archive_entry_size(entry);
	char *data;

	if (!path || !pms_tree_wants(path))
		return 0;
	if (target)
		return keep_link(tarball, path, target);
	if (tarball->call.archive_entry_filetype(entry) != AE_IFREG)
		return 0;
	tarball->bytes += size;
	if (size > PMS_JSON_SIZE_LIMIT || tarball->bytes > PMS_BUFFER_LIMIT)
		return pms_fail(tarball->error, -EFBIG,
				"%s: %s passes the limit of %d MiB a file, or %d MiB in all",
				tarball->tree->root, path, PMS_JSON_SIZE_LIMIT >> 20,
				PMS_BUFFER_LIMIT >> 20);
	data = pms_arena_alloc(&tarball->tree->arena, size + 1, 1);
	if (!data)
		return pms_no_memory(tarball->error);
	if (tarball->call.archive_read_data(tarball->archive, data, size) != (la_ssize_t)size)
		return unreadable(tarball);
	return pms_tree_add(tarball->tree, path, data, size, tarball->error);
}

static int read_entries(struct tarball *tarball)
{
	struct archive *archive = tarball->archive;
	struct archive_entry *entry;
	int ret = 0;

	/* Enable only these filters: some of libarchive's others run an external program. */
	tarball->call.archive_read_support_filter_xz(archive);
	tarball->call.archive_read_support_filter_gzip(archive);
	tarball->call.archive_read_support_filter_bzip2(archive);
	tarball->call.archive_read_support_filter_zstd(archive);
	tarball->call.archive_read_support_format_tar(archive);
	tarball->call.archive_read_support_format_zip(archive);
	if (tarball->call.archive_read_open_filename(archive, tarball->tree->root, 1 << 18))
		return unreadable(tarball);
	while (!ret) {
		int result = tarball->call.archive_read_next_header(archive, &entry);

		if (result == ARCHIVE_EOF)
			break;
		/* ARCHIVE_WARN means a file name that the locale cannot encode. */
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return unreadable(tarball);
		ret = keep_entry(tarball, entry);
	}
	return ret;
}

int pms_tree_from_tarball(struct pms_tree *tree, const char *path, pmustat_error *error)
{
	struct tarball tarball = { .tree = tree, .error = error };
	int ret = pms_lazy_load("libarchive.so.13", "libarchive13", ARCHIVE_CALLS(PMS_LAZY_NAME),
				&tarball.call, error);

	if (ret < 0)
		return ret;
	tree->root = pms_arena_strdup(&tree->arena, path);
	tarball.archive = tree->root ? tarball.call.archive_read_new() : NULL;
	if (!tarball.archive)
		return pms_no_memory(error);
	ret = read_entries(&tarball);
	tarball.call.archive_read_free(tarball.archive);
	pms_tree_sort(tree);
	return ret;
}

#else

int pms_tree_from_tarball(struct pms_tree *tree, const char *path, pmustat_error *error)
{
	(void)tree;
	pms_error_set(error, -ELIBACC, false, "cannot read %s: this build has no libarchive", path);
	pms_remedy(error, "unpack it and import the folder, or build with -Darchive=enabled");
	return -ELIBACC;
}
#endif
