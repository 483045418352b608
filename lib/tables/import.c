// SPDX-License-Identifier: MIT
/* Making an index, and putting it in place all at once. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/replace.h"
#include "tables/index.h"
#include "tables/mapfile.h"

struct writer {
	struct pms_tree *tree;
	struct pms_cpu_map cpu_map;
	struct pms_buffer strings;
};

static bool is_on_disk(const struct pms_tree *tree)
{
	return !tree->file[0].data;
}

static void start_watch(struct writer *writer, struct pms_watch *watch)
{
	watch->paths = writer->strings.size;
}

static void end_watch(struct writer *writer, struct pms_watch *watch)
{
	pms_buffer_add(&writer->strings, "", 1);
	if (!writer->strings.problem)
		writer->strings.problem = pms_stamp(
			writer->tree->root, writer->strings.data + watch->paths, &watch->stamp);
}

/* The empty path is the source itself. */
static void watch_source(struct writer *writer, struct pms_watch *watch)
{
	const struct pms_tree *tree = writer->tree;

	start_watch(writer, watch);
	pms_buffer_printf(&writer->strings, "\n");
	for (size_t i = 0; is_on_disk(tree) && i < tree->count; i++)
		if (!strcmp(basename(tree->file[i].path), PMS_MAPFILE))
			pms_buffer_printf(&writer->strings, "%s\n", tree->file[i].path);
	end_watch(writer, watch);
}

/* Adding a file changes the folder's modification time. */
static void watch_model(struct writer *writer, const struct pms_model *model,
			struct pms_watch *watch)
{
	start_watch(writer, watch);
	if (is_on_disk(writer->tree)) {
		pms_buffer_printf(&writer->strings, "%s\n", model->name);
		for (const struct pms_input *input = model->inputs; input; input = input->next)
			pms_buffer_printf(&writer->strings, "%s\n", input->file->path);
	}
	end_watch(writer, watch);
}

static void align(struct pms_buffer *buffer)
{
	pms_buffer_add(buffer, NULL, -buffer->size % 8);
}

/* All of the front but the tables' places and the checksums. */
static void write_front(struct writer *writer, struct pms_buffer *index)
{
	const struct pms_cpu_map *cpu_map = &writer->cpu_map;
	struct pms_index_head head = {
		.magic = PMS_INDEX_MAGIC,
		.version = PMS_INDEX_VERSION,
		.rows = cpu_map->rows,
		.models = cpu_map->models,
		.source = pms_buffer_string(&writer->strings, writer->tree->root),
	};

	watch_source(writer, &head.watch);
	pms_buffer_add(index, &head, sizeof(head));
	for (size_t i = 0; i < cpu_map->rows; i++) {
		struct pms_index_row row = {
			.pattern = pms_buffer_string(&writer->strings, cpu_map->row[i].pattern),
			.model = cpu_map->row[i].model,
		};

		pms_buffer_add(index, &row, sizeof(row));
	}
	for (size_t i = 0; i < cpu_map->models; i++) {
		struct pms_index_model model = {
			.name = pms_buffer_string(&writer->strings, cpu_map->model[i].name),
		};

		watch_model(writer, &cpu_map->model[i], &model.watch);
		pms_buffer_add(index, &model, sizeof(model));
	}
	pms_buffer_add(index, writer->strings.data, writer->strings.size);
	align(index);
	if (writer->strings.problem)
		index->problem = writer->strings.problem;
}

static int write_tables(struct writer *writer, struct pms_buffer *index, pmustat_error *error)
{
	size_t front_bytes = index->size;
	size_t models_at =
		sizeof(struct pms_index_head) + writer->cpu_map.rows * sizeof(struct pms_index_row);
	struct pms_index_head *head;

	for (size_t i = 0; i < writer->cpu_map.models; i++) {
		struct pms_index_model *model;
		size_t offset;
		int ret;

		align(index);
		offset = index->size;
		ret = pms_model_build(writer->tree, &writer->cpu_map.model[i], index, error);
		if (ret < 0)
			return ret;
		model = (struct pms_index_model *)(void *)(index->data + models_at) + i;
		model->offset = offset;
		model->size = index->size - offset;
		model->checksum = pms_table_checksum(index->data + offset, model->size);
	}
	head = (void *)index->data;
	head->front_bytes = front_bytes;
	head->file_bytes = index->size;
	head->checksum = pms_front_checksum(head);
	return 0;
}

int pms_index_build(struct pms_tree *tree, struct pms_buffer *index, pmustat_error *error)
{
	struct writer writer = { .tree = tree };
	int ret = pms_cpu_map_read(&writer.cpu_map, tree, error);

	if (!ret) {
		write_front(&writer, index);
		ret = pms_buffer_check(index, tree->root, error);
	}
	if (!ret)
		ret = write_tables(&writer, index, error);
	pms_cpu_map_free(&writer.cpu_map);
	free(writer.strings.data);
	return ret;
}

static int read_source(struct pms_tree *tree, const char *source, pmustat_error *error)
{
	char path[PATH_MAX];
	struct stat status;

	if (!realpath(source, path) || stat(path, &status)) {
		int ret = pms_fail_system(error, pms_errno(), "cannot open %s", source);

		pms_remedy(error, "name a kernel's source; Debian's package linux-source-6.12 "
				  "puts one in /usr/src");
		return ret;
	}
	if (S_ISDIR(status.st_mode))
		return pms_tree_from_folder(tree, path, error);
	if (!S_ISREG(status.st_mode))
		return pms_fail(error, -EINVAL, "%s is neither a folder nor a tarball", source);
	return pms_tree_from_tarball(tree, path, error);
}

int pms_index_build_from(const char *source, struct pms_buffer *index, pmustat_error *error)
{
	struct pms_tree tree = { 0 };
	int ret = read_source(&tree, source, error);

	if (!ret)
		ret = pms_index_build(&tree, index, error);
	pms_tree_free(&tree);
	return ret;
}

int pms_index_save(const char *path, const struct pms_buffer *index, pmustat_error *error)
{
	int ret = pms_replace_file(path, index->data, index->size,
				   !strcmp(path, PMUSTAT_SYSTEM_INDEX));

	if (!ret)
		return 0;
	pms_error_set(error, ret, true, "cannot write %s", path);
	if (ret == -EACCES || ret == -EROFS)
		pms_remedy(error, "run as a user who may write there, or name another file");
	return ret;
}

/* Refuse to overwrite a file that is not an index, unless it is empty or the system's. */
static int check_destination(const char *path, pmustat_error *error)
{
	char magic[sizeof(PMS_INDEX_MAGIC)] = "";
	struct stat status;
	bool is_index;
	int fd;

	if (!*path)
		return pms_fail(error, -EINVAL, "the name of the index is empty");
	/* After a transient failure the file may exist. */
	if (stat(path, &status))
		return pms_transient(-errno)
			       ? pms_fail_system(error, pms_errno(), "cannot look at %s", path)
			       : 0;
	if ((S_ISREG(status.st_mode) && !status.st_size) || !strcmp(path, PMUSTAT_SYSTEM_INDEX))
		return 0;
	fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	is_index = fd >= 0 && read(fd, magic, sizeof(magic)) > 0 &&
		   !memcmp(magic, PMS_INDEX_MAGIC, sizeof(magic));
	pms_close(fd);
	if (is_index)
		return 0;
	pms_error_set(error, -EEXIST, false, "%s exists, and is not an index", path);
	pms_remedy(error, "choose another name, or remove it");
	return -EEXIST;
}

static int choose_destination(const char *given, char *path, pmustat_error *error)
{
	if (given && snprintf(path, PATH_MAX, "%s", given) >= PATH_MAX)
		return pms_fail_system(error, -ENAMETOOLONG, "cannot write %.64s", given);
	if (given)
		return check_destination(path, error);
	if (pms_user_index(path))
		return 0;
	pms_error_set(error, -ENOENT, false, "there is no home directory to keep the index in");
	pms_remedy(error, "set HOME or XDG_CACHE_HOME, or name the file");
	return -ENOENT;
}

/* Reading the tables back counts them, and proves that a run will accept them. */
static int summarise(const struct pms_buffer *bytes, struct pmustat_import *summary)
{
	struct pms_index index;
	struct pms_table table;
	int ret = pms_index_open(&index, bytes->data, bytes->size);

	for (uint32_t i = 0; !ret && i < index.head->models; i++) {
		ret = pms_index_table(&index, i, &table);
		if (ret < 0)
			break;
		summary->tables += table.count.events || table.count.metrics;
		summary->events += table.count.events;
		summary->metrics += table.count.metrics;
	}
	summary->bytes = bytes->size;
	return ret;
}

int pmustat_tables_import(const char *source, const char *index, struct pmustat_import *result,
			  pmustat_error *error)
{
	struct pmustat_import summary = { 0 };
	struct pms_buffer bytes = { 0 };
	int ret = choose_destination(index, summary.path, error);

	_Static_assert(sizeof(summary.path) >= PATH_MAX, "any path must fit");
	if (!ret)
		ret = pms_index_build_from(source, &bytes, error);
	if (!ret && (summarise(&bytes, &summary) < 0 || !summary.tables))
		ret = pms_fail(error, -EINVAL, "%s holds no usable events or metrics", source);
	if (!ret)
		ret = pms_index_save(summary.path, &bytes, error);
	if (!ret && result)
		*result = summary;
	free(bytes.data);
	return ret;
}
