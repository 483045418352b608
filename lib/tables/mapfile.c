// SPDX-License-Identifier: MIT
/* Mapfiles: perf's give a folder for each CPU, and Intel's give a line to each file. */
#include "tables/mapfile.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tables/arm.h"

enum column {
	PATTERN,
	VERSION,
	PLACE,
	TYPE,
	CORE_TYPE,
	NATIVE_MODEL,
	ROLE,
	COLUMNS
};

struct reading {
	struct pms_cpu_map *cpu_map;
	struct pms_tree *tree;
	const char *folder; /* empty, or ending in a slash */
	size_t first_row;   /* the rows from here on are this mapfile's */
};

static int add_model(struct reading *map, const char *pattern, const char *name)
{
	struct pms_cpu_map *cpu_map = map->cpu_map;
	struct pms_map_row row = { .model = cpu_map->models };

	if (cpu_map->rows == PMS_MAP_ROW_LIMIT)
		return -E2BIG;
	row.pattern = pattern ? pms_arena_strdup(&map->tree->arena, pattern) : NULL;
	name = pms_arena_strdup(&map->tree->arena, name);
	if ((pattern && !row.pattern) || !name ||
	    pms_append(cpu_map->row, cpu_map->rows, cpu_map->row_capacity, row) ||
	    pms_grow(&cpu_map->model, &cpu_map->model_capacity, cpu_map->models + 1,
		     sizeof(*cpu_map->model)))
		return -ENOMEM;
	cpu_map->model[cpu_map->models++] = (struct pms_model){ .name = name };
	return 0;
}

/* Append at *@end, which is left at the list's new end. */
static int add_input(struct reading *map, struct pms_input ***end, struct pms_input input)
{
	**end = pms_arena_alloc(&map->tree->arena, 1, sizeof(input));
	if (!**end)
		return -ENOMEM;
	***end = input;
	*end = &(**end)->next;
	return 0;
}

static bool is_below(const struct pms_tree *tree, const struct pms_file *file, const char *folder)
{
	return file < tree->file + tree->count && pms_starts_with(file->path, folder);
}

static int add_files(struct reading *map, struct pms_input ***end, const char *folder,
		     bool standard)
{
	int ret = 0;

	for (const struct pms_file *file = pms_tree_seek(map->tree, folder);
	     !ret && is_below(map->tree, file, folder); file++) {
		const char *name = file->path + strlen(folder);

		if (!strchr(name, '/') && pms_ends_with(name, ".json") &&
		    !pms_ends_with(name, "metricgroups.json"))
			ret = add_input(map, end,
					(struct pms_input){ .file = file, .standard = standard });
	}
	return ret;
}

/* A folder that is missing gives an empty table, lest its CPUs fall through to a later row. */
static int add_folder(struct reading *map, const char *pattern, const char *name)
{
	struct pms_input **end;
	char folder[PATH_MAX];
	int ret = add_model(map, pattern, name);

	if (ret < 0)
		return ret;
	snprintf(folder, sizeof(folder), "%s%s", name, *name ? "/" : "");
	end = &map->cpu_map->model[map->cpu_map->models - 1].inputs;
	ret = add_files(map, &end, map->folder, true);
	return ret < 0 ? ret : add_files(map, &end, folder, false);
}

static const char *unit_of_role(const char *role)
{
	static const char *const units[][2] = { { "Core", "cpu_core" },
						{ "Atom", "cpu_atom" },
						{ "LowPower_Atom", "cpu_lowpower" } };

	for (size_t i = 0; i < PMS_COUNT(units); i++)
		if (!strcasecmp(role, units[i][0]))
			return units[i][1];
	return NULL;
}

/* Intel's other types, such as "offcore", describe bit fields rather than events. */
static bool lists_events(const char *type)
{
	return !strcasecmp(type, "core") || !strcasecmp(type, "hybridcore") ||
	       !strncasecmp(type, "uncore", strlen("uncore")) || !strcasecmp(type, "metrics") ||
	       pms_same_key(type, "retire latency");
}

static int add_file(struct reading *map, const char *const *column, const char *path)
{
	struct pms_input input = { .file = pms_tree_seek(map->tree, path),
				   .unit = unit_of_role(column[ROLE]) };
	struct pms_cpu_map *cpu_map = map->cpu_map;
	struct pms_input **end;
	size_t row = map->first_row;
	char folder[PATH_MAX];
	int ret;

	if (!lists_events(column[TYPE]) || (*column[ROLE] && !input.unit))
		return 0;
	while (row < cpu_map->rows && strcmp(cpu_map->row[row].pattern, column[PATTERN]) != 0)
		row++;
	snprintf(folder, sizeof(folder), "%.*s",
		 (int)(strchrnul(path + strnlen(path, strlen(map->folder)), '/') - path), path);
	ret = row < cpu_map->rows ? 0 : add_model(map, column[PATTERN], folder);
	if (ret < 0 || !is_below(map->tree, input.file, path) ||
	    strcmp(input.file->path, path) != 0)
		return ret;
	for (end = &cpu_map->model[cpu_map->row[row].model].inputs; *end; end = &(*end)->next)
		if ((*end)->file == input.file && (*end)->unit == input.unit)
			return 0;
	return add_input(map, &end, input);
}

/* Spreadsheets save with commas, semicolons or tabs; the one that a line has most of is taken. */
static char separator_of(const char *line)
{
	unsigned int commas = 0, semicolons = 0, tabs = 0;
	bool quoted = false;

	for (; *line; line++) {
		quoted ^= *line == '"';
		commas += !quoted && *line == ',';
		semicolons += !quoted && *line == ';';
		tabs += !quoted && *line == '\t';
	}
	return semicolons > commas ? ';' : commas || !tabs ? ',' : '\t';
}

/* Cut the next field off *@line, in place, without its quotes. No field holds a quote. */
static const char *take_field(char **line, char separator)
{
	char *field = *line, *to = field, *from = field;
	bool quoted = false;

	for (; *from && (quoted || *from != separator); from++) {
		if (*from == '"')
			quoted = !quoted;
		else
			*to++ = *from;
	}
	*line = from + (*from != '\0');
	*to = '\0';
	return pms_trim(field);
}

/* Append @place to the folder in @path, resolving "." and "..", with either kind of slash. */
static void join(char path[PATH_MAX], const char *place)
{
	size_t length = strlen(path);

	for (int step; *place && length < PATH_MAX - 1; place += step + (place[step] != '\0')) {
		step = (int)strcspn(place, "/\\");
		if (step == 2 && pms_starts_with(place, "..") && length) {
			for (length--; length && path[length - 1] != '/';)
				length--;
		} else if (step > 1 || (step && *place != '.')) {
			snprintf(path + length, PATH_MAX - length, "%.*s/", step, place);
			length += strlen(path + length);
		}
	}
	path[length - (length > 0)] = '\0';
}

static bool leads_to_files(const struct reading *map, const char *place)
{
	char path[PATH_MAX + 1];

	snprintf(path, PATH_MAX, "%s", map->folder);
	join(path, place);
	if (!pms_ends_with(path, ".json"))
		memcpy(path + strlen(path), "/", 2);
	return *place && is_below(map->tree, pms_tree_seek(map->tree, path), path);
}

/* Columns go by their position. A heading, or a folder that exists, shows one in the wrong place.
 */
static bool is_out_of_order(const struct reading *map, const char *const *column)
{
	for (enum column i = 0; i <= TYPE; i++)
		if ((i != PATTERN && pms_same_key(column[i], "Family-model")) ||
		    (i != PLACE && leads_to_files(map, column[i]) &&
		     !leads_to_files(map, column[PLACE])))
			return true;
	return false;
}

static int add_line(struct reading *map, char *line)
{
	const char *column[COLUMNS];
	char path[PATH_MAX], separator = separator_of(line);

	for (int i = 0; i < COLUMNS; i++)
		column[i] = take_field(&line, separator);
	if (*column[PATTERN] == '#' || pms_same_key(column[PATTERN], "Family-model") ||
	    pms_starts_with(column[PATTERN], "sep=") || (!*column[PATTERN] && !*column[PLACE]))
		return 0;
	if (!*column[PATTERN] || !*column[PLACE] || is_out_of_order(map, column))
		return -EINVAL;
	snprintf(path, sizeof(path), "%s", map->folder);
	join(path, column[PLACE]);
	if (pms_ends_with(path, ".json"))
		return add_file(map, column, path);
	return add_folder(map, column[PATTERN], path);
}

/* Folders called "sys" are in no mapfile. */
static int add_chips(struct reading *map)
{
	char last[PATH_MAX] = "", folder[PATH_MAX];
	int ret = 0;

	for (const struct pms_file *file = pms_tree_seek(map->tree, map->folder);
	     !ret && is_below(map->tree, file, map->folder); file++) {
		const char *slash = strrchr(file->path, '/');

		snprintf(folder, sizeof(folder), "%.*s", slash ? (int)(slash - file->path) : 0,
			 file->path);
		if (strcmp(basename(folder), "sys") != 0 || !strcmp(folder, last))
			continue;
		memcpy(last, folder, sizeof(last));
		ret = add_folder(map, NULL, folder);
	}
	return ret;
}

static int read_mapfile(struct pms_cpu_map *cpu_map, struct pms_tree *tree,
			const struct pms_file *file, pmustat_error *error)
{
	struct reading map = { cpu_map, tree, .first_row = cpu_map->rows };
	size_t size, line = 0;
	const char *line_end;
	char *text;
	int ret;

	map.folder = pms_arena_strndup(&tree->arena, file->path, basename(file->path) - file->path);
	ret = map.folder ? pms_tree_read(tree, file, &text, &size, error) : pms_no_memory(error);
	if (ret < 0)
		return ret;
	line_end = strchr(text, '\n') ? "\n" : "\r";
	ret = strlen(text) < size ? -EILSEQ : 0;
	for (char *rest = text + pms_mark_length(text, size); rest && !ret; line++)
		ret = add_line(&map, strsep(&rest, line_end));
	free(text);
	if (!ret)
		ret = add_chips(&map);
	if (ret == -EILSEQ)
		return pms_fail(error, -EINVAL, "%s/%s holds a zero byte: save it as UTF-8",
				tree->root, file->path);
	if (ret == -EINVAL)
		return pms_fail(error, ret,
				"%s/%s:%zu: expected CPU,VERSION,FOLDER,TYPE, in that order",
				tree->root, file->path, line);
	if (ret == -E2BIG)
		return pms_fail(error, ret, "%s/%s:%zu: more than the limit of %d CPUs", tree->root,
				file->path, line, PMS_MAP_ROW_LIMIT);
	return ret < 0 ? pms_no_memory(error) : 0;
}

/* Arm's files need no mapfile, since each names its core. */
struct arm_file {
	const struct pms_file *file;
	uint64_t midr;
};

#define MIDR_REVISION UINT64_C(0xf0000f)

/* Part by part, the latest revision first. */
static int compare_arm_files(const void *left, const void *right)
{
	uint64_t a = ((const struct arm_file *)left)->midr,
		 b = ((const struct arm_file *)right)->midr;

	if ((a ^ b) & ~MIDR_REVISION)
		return (a & ~MIDR_REVISION) < (b & ~MIDR_REVISION) ? -1 : 1;
	return (a < b) - (a > b);
}

/* What is not JSON is not Arm's, but for a file that says it is. */
static int identify(const struct pms_tree *tree, struct arm_file *arm, pmustat_error *error)
{
	struct pms_json *json;
	size_t size;
	char *data;
	int ret = pms_tree_read(tree, arm->file, &data, &size, error);

	if (ret < 0)
		return pms_transient(ret);
	if (strstr(data, "\"pmu_architecture\"") && strstr(data, "\"events\"") &&
	    !(ret = pms_json_parse(arm->file->path, data, size, &json, error))) {
		arm->midr = pms_arm_midr(json);
		pms_json_free(json);
	}
	free(data);
	return ret;
}

static int add_arm_row(struct reading *map, const struct pms_file *file, uint64_t midr)
{
	struct pms_input **end;
	char pattern[24];
	int ret;

	snprintf(pattern, sizeof(pattern), "0x%016" PRIx64, midr);
	ret = add_model(map, pattern, file->path);
	if (ret < 0)
		return ret;
	end = &map->cpu_map->model[map->cpu_map->models - 1].inputs;
	return add_input(map, &end, (struct pms_input){ .file = file });
}

/* A part's earliest file serves its earlier revisions too. */
static int add_arm_rows(struct reading *map, const struct arm_file *arm, size_t count)
{
	/* Microsoft's Cobalt 100 is an N2, and V3AE has the specification of V3. */
	static const uint64_t twins[][2] = { { 0x410fd490, 0x6d0fd490 },
					     { 0x410fd840, 0x410fd830 } };
	int ret = 0;

	for (size_t i = 0; !ret && i < count; i++) {
		uint64_t part = arm[i].midr & ~MIDR_REVISION;
		bool earliest = i + 1 == count || (arm[i + 1].midr & ~MIDR_REVISION) != part;
		uint64_t revision = earliest ? 0 : arm[i].midr & MIDR_REVISION;

		ret = add_arm_row(map, arm[i].file, part | revision);
		for (size_t j = 0; !ret && j < PMS_COUNT(twins); j++)
			if (part == twins[j][0])
				ret = add_arm_row(map, arm[i].file, twins[j][1] | revision);
	}
	return ret;
}

static int read_arm_files(struct pms_cpu_map *cpu_map, struct pms_tree *tree, pmustat_error *error)
{
	struct arm_file *arm = pms_arena_alloc(&tree->arena, tree->count + 1, sizeof(*arm));
	size_t count = 0;
	int ret = 0;

	if (!arm)
		return pms_no_memory(error);
	for (size_t i = 0; !ret && i < tree->count; i++) {
		arm[count].file = &tree->file[i];
		ret = identify(tree, &arm[count], error);
		count += arm[count].midr != 0;
	}
	if (ret < 0)
		return ret;
	qsort(arm, count, sizeof(*arm), compare_arm_files);
	ret = add_arm_rows(&(struct reading){ .cpu_map = cpu_map, .tree = tree }, arm, count);
	return ret < 0 ? pms_fail_system(error, ret, "cannot take the files of %s", tree->root) : 0;
}

static bool same_model(const struct pms_model *one, const struct pms_model *other)
{
	const struct pms_input *a = one->inputs, *b = other->inputs;

	if (strcmp(one->name, other->name) != 0)
		return false;
	while (a && b && a->file == b->file && a->unit == b->unit)
		a = a->next, b = b->next;
	return !a && !b;
}

/* Each row starts with a model of its own, because Intel's are complete only at the end. */
static void share_models(struct pms_cpu_map *cpu_map)
{
	cpu_map->models = 0;
	for (size_t row = 0; row < cpu_map->rows; row++) {
		size_t model = 0;

		while (model < cpu_map->models &&
		       !same_model(&cpu_map->model[model], &cpu_map->model[row]))
			model++;
		if (model == cpu_map->models)
			cpu_map->model[cpu_map->models++] = cpu_map->model[row];
		cpu_map->row[row].model = model;
	}
}

int pms_cpu_map_read(struct pms_cpu_map *cpu_map, struct pms_tree *tree, pmustat_error *error)
{
	int ret = 0;

	for (size_t i = 0; i < tree->count && !ret; i++)
		if (!strcmp(basename(tree->file[i].path), PMS_MAPFILE))
			ret = read_mapfile(cpu_map, tree, &tree->file[i], error);
	if (!ret && !cpu_map->rows)
		ret = read_arm_files(cpu_map, tree, error);
	if (ret < 0)
		return ret;
	share_models(cpu_map);
	if (cpu_map->rows)
		return 0;
	pms_error_set(error, -EINVAL, false, "%s has no " PMS_MAPFILE " that leads to event tables",
		      tree->root);
	pms_remedy(error, "name a kernel's source, its tools/perf/pmu-events/arch folder, "
			  "the top of Intel's perfmon repository, or a folder of Arm's files");
	return -EINVAL;
}

void pms_cpu_map_free(struct pms_cpu_map *cpu_map)
{
	free(cpu_map->row);
	free(cpu_map->model);
	*cpu_map = (struct pms_cpu_map){ 0 };
}
