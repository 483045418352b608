// SPDX-License-Identifier: MIT
/* Pairing events with cgroups as perf does, and finding their rows. */
#include "perf/cgroups.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/fail.h"
#include "render/cell.h"

/* PROC_CGROUP_INIT_INO */
#define FIRST_CGROUP_NAMESPACE 0xEFFFFFFBU

int perf_cgroups_take(struct perf_cgroups *cgroups, const struct request *request, const char *list)
{
	if (!cgroups->lists.count)
		cgroups->first_texts = request->events.count;
	return texts_add(&cgroups->lists, list);
}

static bool add_copy(struct texts *texts, const char *text, size_t length)
{
	if (texts_add(texts, NULL))
		return false;
	texts->text[texts->count - 1] = strndup(text, length);
	return texts->text[texts->count - 1];
}

static bool split_names(struct texts *names, const char *list)
{
	do {
		size_t length = strcspn(list, ",");

		if (!add_copy(names, list, length))
			return false;
		list += length;
	} while (*list++);
	return true;
}

/* The columns of each distinct event or group, in a plan that is made only to find them. */
struct trial {
	struct perf_cgroups *cgroups;
	struct request request;
	size_t *first_column; /* for each of cgroups->events, and past the last */
	const struct texts *typed_filters;
	struct texts filters; /* the same, for the texts of cgroups->events */
	const char *list;     /* the -e in hand */
};

static bool has_filter(const struct texts *filters, const char *events)
{
	for (size_t i = 0; i < filters->count; i += 2)
		if (filters->text[i] == events)
			return true;
	return false;
}

static bool copy_filters(struct trial *trial, const char *event)
{
	const struct texts *typed = trial->typed_filters;

	for (size_t i = 0; i < typed->count; i += 2)
		if (typed->text[i] == trial->list &&
		    (texts_add(&trial->filters, event) ||
		     texts_add(&trial->filters, typed->text[i + 1])))
			return false;
	return true;
}

/*
 * The index of the event or group at @text among the distinct ones, or -errno. One that has a
 * filter is like no other.
 */
static int find_event(struct trial *trial, const char *text, size_t length, pmustat_error *error)
{
	struct texts *events = &trial->cgroups->events;
	size_t index = has_filter(trial->typed_filters, trial->list) ? events->count : 0;
	int ret;

	for (; index < events->count; index++)
		if (!strncmp(events->text[index], text, length) && !events->text[index][length] &&
		    !has_filter(&trial->filters, events->text[index]))
			return (int)index;
	if (!add_copy(events, text, length))
		return -ENOMEM;
	ret = pmustat_plan_add_events(trial->request.plan, events->text[index], error);
	if (ret < 0) {
		free((char *)events->text[--events->count]);
		return ret;
	}
	trial->first_column[index + 1] = pmustat_plan_event_count(trial->request.plan);
	return copy_filters(trial, events->text[index]) ? (int)index : -ENOMEM;
}

/* A comma ends an event or a group wherever the text up to it is a whole one. */
static int add_counters(struct trial *trial, const char *text)
{
	struct perf_cgroups *cgroups = trial->cgroups;
	const char *end = text;

	trial->list = text;
	do {
		pmustat_error error = { .offset = -1, .message = "out of memory" };
		struct perf_counter *grown;
		size_t *columns;
		int index;

		end += strcspn(end, ",");
		index = find_event(trial, text, end - text, &error);
		if (index < 0 && (!*end || index == -ENOMEM))
			return fail_with(&error, text);
		if (index < 0)
			continue;
		columns = &trial->first_column[index];
		grown = reallocarray(cgroups->counter,
				     cgroups->counter_count + columns[1] - columns[0] + 1,
				     sizeof(*grown));
		if (!grown)
			return fail("out of memory");
		cgroups->counter = grown;
		for (size_t i = columns[0]; i < columns[1]; i++)
			grown[cgroups->counter_count++] = (struct perf_counter){ i, "", 0 };
		text = end + 1;
	} while (*end++);
	return 0;
}

/* Moves the filters to the distinct events. @first is how many counters precede the first -G. */
static int list_counters(struct perf_cgroups *cgroups, struct request *request, size_t *first)
{
	struct trial trial = { .cgroups = cgroups,
			       .request = { .host_options = request->host_options,
					    .plan_options = request->plan_options },
			       .typed_filters = &request->filters };
	size_t most = 1;
	int status = request_open_plan(&trial.request);

	for (size_t i = 0; i < request->events.count; i++)
		most += strlen(request->events.text[i]) / 2 + 1;
	trial.first_column = calloc(most, sizeof(size_t));
	if (!status && !trial.first_column)
		status = fail("out of memory");
	for (size_t i = 0; trial.first_column && !status && i < request->events.count; i++) {
		status = add_counters(&trial, request->events.text[i]);
		if (i < cgroups->first_texts)
			*first = cgroups->counter_count;
	}
	if (!status)
		cgroups->column_count = pmustat_plan_event_count(trial.request.plan);
	free(request->filters.text);
	request->filters = trial.filters;
	free(trial.first_column);
	request_free(&trial.request);
	return status;
}

/* The root cgroup stands for the whole machine, which in a container it is not. */
static int add_whole_machine(struct request *request)
{
	struct stat space;

	if (!stat("/proc/self/ns/cgroup", &space) && space.st_ino != FIRST_CGROUP_NAMESPACE)
		return fail("in a cgroup namespace, -G needs a cgroup for every event; count the "
			    "others in a run of their own");
	return texts_add(&request->cgroups, "/");
}

static int ask_for_cgroups(const struct perf_cgroups *cgroups, struct request *request, bool whole)
{
	struct pmustat_meter_options *meter = &request->meter_options;

	for (size_t i = 0; i < cgroups->counter_count; i++) {
		const char *name = cgroups->counter[i].cgroup;

		whole |= !*name;
		if (*name && texts_add(&request->cgroups, name))
			return EXIT_OWN;
	}
	if (whole && add_whole_machine(request))
		return EXIT_OWN;
	meter->cgroups = request->cgroups.text;
	meter->cgroup_count = request->cgroups.count;
	meter->cgroup_levels = 1;
	request->events.count = 0;
	for (size_t i = 0; i < cgroups->events.count; i++)
		if (texts_add(&request->events, cgroups->events.text[i]))
			return EXIT_OWN;
	return 0;
}

static int refuse_file_path(const char *list)
{
	if (!list || !strstr(list, "/sys/fs/cgroup"))
		return 0;
	return fail("perf names cgroups from where they are mounted: leave that part out of '%s'",
		    list);
}

int perf_cgroups_assign(struct perf_cgroups *cgroups, struct request *request, bool details)
{
	const struct texts *names = &cgroups->names;
	size_t first = 0;

	if (refuse_file_path(request->meter_options.cgroup_patterns))
		return EXIT_OWN;
	if (!cgroups->lists.count)
		return 0;
	if (!cgroups->first_texts)
		return fail("-G must follow the events of -e that it is for");
	for (size_t i = 0; i < cgroups->lists.count; i++) {
		if (refuse_file_path(cgroups->lists.text[i]))
			return EXIT_OWN;
		if (!split_names(&cgroups->names, cgroups->lists.text[i]))
			return fail("out of memory");
	}
	if (list_counters(cgroups, request, &first))
		return EXIT_OWN;
	/* A first -G with one name is for all the events before it. */
	for (size_t i = 0; i < first && !strchr(cgroups->lists.text[0], ','); i++)
		cgroups->counter[i].cgroup = names->text[0];
	for (size_t i = 0; i < names->count; i++) {
		if (!*names->text[i])
			continue;
		if (i >= cgroups->counter_count)
			return fail(
				"-G has no event left for '%s': the nth cgroup goes with the nth "
				"event; --for-each-cgroup counts every event in each",
				names->text[i]);
		cgroups->counter[i].cgroup = names->text[i];
	}
	return ask_for_cgroups(cgroups, request, details || request->metrics.count);
}

static void free_copies(struct texts *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		free((char *)texts->text[i]);
	free(texts->text);
}

void perf_cgroups_free(struct perf_cgroups *cgroups)
{
	free_copies(&cgroups->names);
	free_copies(&cgroups->events);
	free(cgroups->lists.text);
	free(cgroups->counter);
}

/* A path without the slashes and spaces at its ends, and the first row that has it. */
struct path {
	const char *text;
	size_t length, row;
};

static struct path path_of(const char *text, size_t row)
{
	struct path path = { text + strspn(text, "/ "), 0, row };

	path.length = strlen(path.text);
	while (path.length && strchr("/ ", path.text[path.length - 1]))
		path.length--;
	return path;
}

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	return a->length != b->length ? (a->length > b->length) - (a->length < b->length)
				      : memcmp(a->text, b->text, a->length);
}

/* Labels start at the root of the hierarchy, and names where it is mounted, which may be lower. */
static size_t mount_length(const pmustat_snapshot *snapshot, const char *name)
{
	const struct path end = path_of(name, 0);
	const struct pmustat_row *row;
	size_t least = SIZE_MAX;

	for (size_t i = 0; (row = pmustat_snapshot_row(snapshot, i)); i++) {
		struct path whole = path_of(row->label, 0);
		size_t start = whole.length - end.length;

		if (whole.length >= end.length && start < least &&
		    (!end.length || whole.text[start - 1] == '/') &&
		    !memcmp(whole.text + start, end.text, end.length))
			least = start;
	}
	return least == SIZE_MAX ? 0 : least;
}

static int find_rows(struct perf_cgroups *cgroups, const pmustat_snapshot *snapshot,
		     struct perf_counters *counters)
{
	size_t count = pmustat_snapshot_row_count(snapshot) / counters->places;
	struct path *paths = calloc(count + 1, sizeof(*paths));

	if (!paths)
		return -ENOMEM;
	/* Every cgroup is in the first snapshot. */
	if (!cgroups->located && counters->count)
		cgroups->mount_length = mount_length(snapshot, counters->counter->cgroup);
	cgroups->located = true;
	for (size_t i = 0; i < count; i++) {
		const char *label = pmustat_snapshot_row(snapshot, i * counters->places)->label;

		paths[i] = path_of(label + strnlen(label, cgroups->mount_length + 1),
				   i * counters->places);
	}
	qsort(paths, count, sizeof(*paths), compare_paths);
	for (size_t i = 0; i < counters->count; i++) {
		const struct path wanted = path_of(counters->counter[i].cgroup, 0);
		const struct path *found =
			bsearch(&wanted, paths, count, sizeof(*paths), compare_paths);

		counters->counter[i].row = found ? found->row : PMUSTAT_NO_ROW;
	}
	free(paths);
	return 0;
}

static size_t count_places(const pmustat_snapshot *snapshot)
{
	const struct pmustat_row *first = pmustat_snapshot_row(snapshot, 0), *row;
	size_t places = 1;

	while ((row = pmustat_snapshot_row(snapshot, places)) &&
	       (!row_label(first) || (row->key == first->key && row->kind == first->kind)))
		places++;
	return places;
}

/* perf leaves the first slash off the names of --for-each-cgroup, but for the root's. */
static const char *without_slash(const char *name)
{
	return name && name[0] == '/' && name[1] ? name + 1 : name;
}

int perf_counters_of(struct perf_cgroups *cgroups, const struct perf_columns *columns,
		     const char *each, const pmustat_snapshot *snapshot,
		     struct perf_counters *counters)
{
	size_t places = count_places(snapshot), block = columns->shown;
	size_t blocks = pmustat_snapshot_row_count(snapshot) / places;
	bool typed = each && !strpbrk(each, "{}[]()|*+?^$");

	if (typed && !cgroups->names.count && !split_names(&cgroups->names, each))
		return -ENOMEM;
	if (cgroups->counter)
		block += cgroups->counter_count - cgroups->column_count;
	if (cgroups->counter || typed)
		blocks = typed ? cgroups->names.count : 1;
	*counters = (struct perf_counters){ calloc(blocks * block + 1, sizeof(struct perf_counter)),
					    0, block, places };
	if (!counters->counter)
		return -ENOMEM;
	if (cgroups->counter) {
		counters->count = cgroups->counter_count;
		memcpy(counters->counter, cgroups->counter,
		       counters->count * sizeof(*cgroups->counter));
	}
	for (size_t i = 0; i < blocks; i++) {
		const char *name = cgroups->counter ? ""
				   : typed	    ? without_slash(cgroups->names.text[i])
						    : without_slash(row_label(
							      pmustat_snapshot_row(snapshot, i * places)));

		for (size_t j = cgroups->column_count; j < columns->shown && !(typed && !*name);
		     j++)
			counters->counter[counters->count++] =
				(struct perf_counter){ columns->order[j], name, i * places };
	}
	return cgroups->counter || typed ? find_rows(cgroups, snapshot, counters) : 0;
}
