// SPDX-License-Identifier: MIT
/* Finding the tables, and choosing those of this machine. */
#include "tables/select.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "host/cpuid.h"
#include "tables/attached.h"

static void release(struct pms_tables *tables)
{
	for (struct pms_selected *selected = tables->selected; selected; selected = selected->next)
		free(selected->own.data);
	if (tables->mapping)
		munmap(tables->mapping, tables->mapping_bytes);
	pms_cpu_map_free(&tables->cpu_map);
	pms_tree_free(&tables->tree);
	free(tables->rebuilt.data);
	tables->rebuilt = (struct pms_buffer){ 0 };
	tables->index = (struct pms_index){ 0 };
	tables->unsafe_pattern = NULL;
	tables->selected = NULL;
	tables->mapping = NULL;
}

const char *pms_reimport_advice(const struct pms_tables *tables)
{
	char usual[PATH_MAX];
	bool is_usual = pms_user_index(usual) && !strcmp(usual, tables->path);

	return pms_reason(tables->host, "make it again with `pmustat tables import %s%s%s`",
			  tables->source ? tables->source : "PATH", is_usual ? "" : " -o ",
			  is_usual ? "" : tables->path);
}

static int refuse_index(struct pms_tables *tables, int code)
{
	const char *cause = "is damaged";

	if (tables->attached && pms_transient(code))
		return pms_no_memory(&tables->problem);
	if (tables->attached) {
		pms_error_set(&tables->problem, code, false, "%s is damaged", tables->path);
		pms_remedy(&tables->problem, "copy it to this machine again");
		return code;
	}
	if (pms_transient(code))
		return pms_fail_system(&tables->problem, code, "cannot look at %s", tables->source);
	if (code == -EPROTO)
		cause = "was made by another version of pmustat";
	if (code == -ESTALE)
		cause = "is out of date: its source has changed";
	pms_error_set(&tables->problem, code, false, "the index of event tables %s %s",
		      tables->path, cause);
	pms_remedy(&tables->problem, "%s, or remove it", pms_reimport_advice(tables));
	return code;
}

static size_t row_count(const struct pms_tables *tables)
{
	return tables->index.head ? tables->index.head->rows : tables->cpu_map.rows;
}

static struct pms_map_row row_at(const struct pms_tables *tables, size_t number)
{
	const struct pms_index_row *row;

	if (!tables->index.head)
		return tables->cpu_map.row[number];
	row = &tables->index.row[number];
	return (struct pms_map_row){ row->pattern ? tables->index.strings + row->pattern : NULL,
				     row->model };
}

static int load(struct pms_tables *tables, struct pms_selected *selected)
{
	const struct pms_index *index = &tables->index;
	const struct pms_model *model;
	int ret;

	if (tables->index.head) {
		const struct pms_index_model *place = &index->model[selected->model];

		selected->name = index->strings + place->name;
		ret = tables->attached
			      ? pms_attached_unpack(tables->mapping, place->offset, place->size)
			      : pms_index_check_source(index, &place->watch);
		if (!ret)
			ret = pms_index_table(index, selected->model, &selected->table);
		return ret < 0 ? refuse_index(tables, ret) : 0;
	}
	model = &tables->cpu_map.model[selected->model];
	selected->name = model->name;
	ret = pms_model_build(&tables->tree, model, &selected->own, &tables->problem);
	if (!ret && !pms_table_open(&selected->table, selected->own.data, selected->own.size))
		return pms_fail(&tables->problem, -EINVAL, "%s/%s does not make a usable table",
				tables->tree.root, model->name);
	return ret;
}

/* @core is the number of the core PMU that the row is for, if the machine has that many. */
static int select_row(struct pms_tables *tables, struct pms_map_row row, size_t core)
{
	struct pms_arena *arena = &tables->host->arena;
	struct pms_selected **link = &tables->selected, *selected;
	bool *for_core;

	for (; *link; link = &(*link)->next) {
		if ((*link)->model == row.model) {
			(*link)->for_core[core] = true;
			return 0;
		}
	}
	selected = pms_arena_alloc(arena, 1, sizeof(*selected));
	for_core = pms_arena_alloc(arena, tables->pmus->core_count + 1, sizeof(*for_core));
	if (!selected || !for_core)
		return pms_no_memory(&tables->problem);
	for_core[core] = true;
	*selected = (struct pms_selected){ .model = row.model,
					   .for_chip = !row.pattern,
					   .for_core = for_core };
	*link = selected;
	return load(tables, selected);
}

static int select_cpu(struct pms_tables *tables, size_t core)
{
	const struct pms_pmus *pmus = tables->pmus;
	const char *id = pmus->core_count ? pmus->core[core]->cpuid : tables->cpuid;
	int ret = 0;

	for (size_t i = 0; !ret && i < row_count(tables); i++) {
		struct pms_map_row row = row_at(tables, i);

		ret = row.pattern ? pms_cpuid_matches(row.pattern, id) : 0;
		if (ret > 0)
			return select_row(tables, row, core);
		if (row.pattern && !pms_is_safe_pattern(row.pattern))
			tables->unsafe_pattern = row.pattern;
	}
	return ret < 0 ? pms_no_memory(&tables->problem) : 0;
}

/* Intel's servers have hundreds of uncore PMUs, and none has an identifier. */
static int has_identified_pmu(struct pms_tables *tables)
{
	const struct pms_pmus *pmus = tables->pmus;
	char identifier[256];

	for (const struct pms_pmu *pmu = pmus->pmu; pmu < pmus->pmu + pmus->count; pmu++) {
		int ret;

		if (pms_starts_with(pmu->name, "uncore_"))
			continue;
		ret = pms_pmu_read(pmu, ".", "identifier", identifier, sizeof(identifier));
		if (pms_transient(ret))
			return pms_pmu_fail(pmu, ret, &tables->problem);
		if (ret > 0)
			return 1;
	}
	return 0;
}

static int select_all(struct pms_tables *tables)
{
	size_t cores = tables->pmus->core_count;
	int ret = select_cpu(tables, 0);

	for (size_t core = 1; core < cores && !ret; core++)
		ret = select_cpu(tables, core);
	if (!ret)
		ret = has_identified_pmu(tables);
	if (ret <= 0)
		return ret;
	ret = 0;
	for (size_t i = 0; i < row_count(tables) && !ret; i++)
		if (!row_at(tables, i).pattern)
			ret = select_row(tables, row_at(tables, i), cores);
	return ret;
}

static int use_folder(struct pms_tables *tables, const char *path)
{
	int ret = pms_tree_from_folder(&tables->tree, path, &tables->problem);

	if (!ret)
		ret = pms_cpu_map_read(&tables->cpu_map, &tables->tree, &tables->problem);
	return ret < 0 ? ret : select_all(tables);
}

static int map_index(struct pms_tables *tables, int fd, const struct stat *status)
{
	void *mapping;

	if (!S_ISREG(status->st_mode) || !status->st_size || status->st_size > PMS_BUFFER_LIMIT)
		return -ENOEXEC;
	mapping = mmap(NULL, status->st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping == MAP_FAILED)
		return pms_errno();
	tables->mapping = mapping;
	tables->mapping_bytes = status->st_size;
	return pms_index_open(&tables->index, mapping, status->st_size);
}

/* The next run is spared the work if the index, or else the user's own, can be replaced. */
static int rebuild_index(struct pms_tables *tables, bool named)
{
	struct pms_buffer *bytes = &tables->rebuilt;
	char own[PATH_MAX];
	int ret = pms_index_build_from(tables->source, bytes, &tables->problem);

	if (ret < 0)
		return ret;
	ret = pms_index_open(&tables->index, bytes->data, bytes->size);
	if (ret < 0)
		return refuse_index(tables, ret);
	if (pms_index_save(tables->path, bytes, NULL) < 0 && !named && pms_user_index(own))
		pms_index_save(own, bytes, NULL);
	return select_all(tables);
}

/*
 * Go back to the source of an index that is unusable because of @code. A folder that has changed
 * may be under edit, and one CPU's part of it is read in a moment.
 */
static int use_source(struct pms_tables *tables, int code, bool named)
{
	struct stat status;

	if (!tables->source)
		return refuse_index(tables, code);
	if (stat(tables->source, &status))
		return refuse_index(tables, pms_transient(-errno) ? -errno : code);
	release(tables);
	tables->bypassed = code == -ESTALE && S_ISDIR(status.st_mode);
	return tables->bypassed ? use_folder(tables, tables->source) : rebuild_index(tables, named);
}

static bool is_unusable(int code)
{
	return code == -ESTALE || code == -EPROTO || code == -EBADMSG;
}

static int use_index(struct pms_tables *tables, int fd, const struct stat *status, bool named)
{
	const struct pms_index *index = &tables->index;
	int ret = map_index(tables, fd, status);

	if (ret == -ENOEXEC && named) {
		pms_error_set(&tables->problem, -EINVAL, false,
			      "%s is neither a folder of event tables nor an index", tables->path);
		pms_remedy(
			&tables->problem,
			"name the folder with the mapfile or Arm's files; for a tarball, use `pmustat tables import`");
		return -EINVAL;
	}
	if (ret == -ENOEXEC)
		ret = -EBADMSG;
	if (ret < 0 && !is_unusable(ret))
		return pms_fail_system(&tables->problem, ret, "cannot map %s", tables->path);
	if (index->head) {
		tables->source = pms_arena_strdup(&tables->host->arena,
						  index->strings + index->head->source);
		if (!tables->source)
			return pms_no_memory(&tables->problem);
	}
	if (!ret && index->head) {
		ret = pms_index_check_source(index, &index->head->watch);
		ret = ret < 0 ? refuse_index(tables, ret) : select_all(tables);
	}
	return is_unusable(ret) ? use_source(tables, ret, named) : ret;
}

/* A default path may be missing or unreadable; one that the user @named may not. */
static int use_path(struct pms_tables *tables, const char *path, bool named)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), ret;
	struct stat status;

	if (fd < 0 && !named && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
		return 0;
	ret = fd < 0 || fstat(fd, &status) ? pms_errno() : 0;
	tables->path = pms_arena_strdup(&tables->host->arena, path);
	if (ret < 0)
		pms_error_set(&tables->problem, ret, true, "cannot open the event tables %s", path);
	else if (!tables->path)
		ret = pms_no_memory(&tables->problem);
	else if (S_ISDIR(status.st_mode))
		ret = use_folder(tables, path);
	else
		ret = use_index(tables, fd, &status, named);
	pms_close(fd);
	return ret;
}

static int use_attached(struct pms_tables *tables)
{
	const size_t size = pms_attached_room();
	struct pms_index_head *head;
	int ret;

	if (!size)
		return 0;
	head = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (head == MAP_FAILED)
		return pms_no_memory(&tables->problem);
	tables->mapping = head;
	tables->mapping_bytes = size;
	tables->attached = true;
	tables->path = "this program's file";
	ret = pms_attached_unpack(head, 0, sizeof(*head))
		      ?: pms_attached_unpack(head, 0, head->front_bytes)
		      ?: pms_index_open(&tables->index, head, head->file_bytes);
	return ret < 0 ? refuse_index(tables, ret) : select_all(tables);
}

static int find_tables(struct pms_tables *tables)
{
	const char *named = tables->host->tables_dir;
	char path[PATH_MAX];
	int ret = pms_core_pmus(tables->host, &tables->pmus, &tables->problem);

	if (ret < 0)
		return ret;
	ret = pms_read_cpuid(tables->host, NULL, &tables->cpuid);
	if (ret < 0)
		return pms_fail_system(&tables->problem, ret, "cannot identify the CPU");
	if (!named)
		named = secure_getenv("PMUSTAT_TABLES");
	if (named)
		return *named ? use_path(tables, named, true) : 0;
	if (pms_user_index(path))
		ret = use_path(tables, path, false);
	if (!ret && !tables->path)
		ret = use_path(tables, PMUSTAT_SYSTEM_INDEX, false);
	if (!ret && !tables->path && pms_sudo_user_index(path))
		ret = use_path(tables, path, false);
	return ret || tables->path ? ret : use_attached(tables);
}

int pms_tables(pmustat_host *host, struct pms_tables **result, pmustat_error *error)
{
	struct pms_tables *tables = host->tables;

	if (!tables) {
		tables = pms_arena_alloc(&host->arena, 1, sizeof(*tables));
		if (!tables)
			return pms_no_memory(error);
		host->tables = tables;
		host->close_tables = release;
	}
	if (!tables->searched) {
		release(tables);
		*tables = (struct pms_tables){ .host = host };
		tables->problem.code = find_tables(tables);
		/* dlopen() does not say whether a library is missing or memory ran out. */
		tables->searched =
			!pms_transient(tables->problem.code) && tables->problem.code != -ELIBACC;
		/* Callers take -ENOENT for a name that is unknown, and carry on. */
		if (tables->problem.code == -ENOENT)
			tables->problem.code = -EINVAL;
	}
	if (tables->problem.code < 0) {
		if (error)
			*error = tables->problem;
		return tables->problem.code;
	}
	*result = tables;
	return 0;
}

const struct pms_selected *pms_cpu_table(const struct pms_tables *tables)
{
	for (const struct pms_selected *one = tables->selected; one; one = one->next)
		if (!one->for_chip && (one->table.count.events || one->table.count.metrics))
			return one;
	return NULL;
}
