// SPDX-License-Identifier: MIT
// From the names and patterns in a meter's options to what is counted and shown.
#include "sources/cgroup/select.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* As in perf, one of these anywhere makes the whole list a list of regular expressions. */
#define PATTERN_CHARACTERS "{}[]()|*+?^$"

struct words {
	const char *const *word;
	size_t count;
};

static int compare_requests(const void *a, const void *b)
{
	const struct pms_cgroup_request *x = a, *y = b;

	return strcmp(x->directory, y->directory);
}

/* Ask for @directory, and for the way to it. */
static int add_request(struct pms_cgroups *cgroups, const char *directory)
{
	for (bool top = true;; top = false) {
		const char *slash = strrchr(directory, '/');

		if (pms_grow(&cgroups->request, &cgroups->request_capacity,
			     cgroups->request_count + 1, sizeof(*cgroups->request)) < 0)
			return -ENOMEM;
		cgroups->request[cgroups->request_count++] =
			(struct pms_cgroup_request){ directory, top, !top, false };
		if (!*directory)
			return 0;
		directory = pms_arena_strndup(&cgroups->scope->arena, directory,
					      slash ? slash - directory : 0);
		if (!directory)
			return -ENOMEM;
	}
}

static void merge_requests(struct pms_cgroups *cgroups)
{
	struct pms_cgroup_request *request = cgroups->request;
	size_t last = 0;

	qsort(request, cgroups->request_count, sizeof(*request), compare_requests);
	for (size_t i = 1; i < cgroups->request_count; i++) {
		if (compare_requests(&request[last], &request[i]))
			request[++last] = request[i];
		request[last].top |= request[i].top;
		request[last].on_way |= request[i].on_way;
	}
	cgroups->request_count = last + 1;
}

static int add_name(struct pms_cgroups *cgroups, const char *name, pmustat_error *error)
{
	const char *directory;
	int ret = pms_cgroup_resolve(cgroups->mount, cgroups->mount_fd, &cgroups->scope->arena,
				     name, &directory, error);

	return ret ?: add_request(cgroups, directory) < 0 ? pms_no_memory(error) : 0;
}

/* A cgroup may have a comma in its name, so that reading is tried before a list. */
static int add_names(struct pms_cgroups *cgroups, const char *text, pmustat_error *error)
{
	int ret = add_name(cgroups, text, error);
	char *list;

	if (ret != -ENOENT || !strchr(text, ','))
		return ret;
	list = pms_arena_strdup(&cgroups->scope->arena, text);
	for (ret = list ? 0 : pms_no_memory(error); !ret && list;)
		ret = add_name(cgroups, strsep(&list, ","), error);
	return ret;
}

static int try_mount(struct pms_cgroups *cgroups, const struct pms_cgroup_mount *mount,
		     const struct words *names, pmustat_error *error)
{
	pms_close(cgroups->mount_fd);
	cgroups->request_count = 0;
	cgroups->mount = mount;
	cgroups->mount_fd = pms_cgroup_mount_open(cgroups->scope->host, mount);
	if (cgroups->mount_fd < 0)
		return pms_fail_system(error, cgroups->mount_fd, "cannot open %s", mount->point);

	/* With no names, everything is wanted. */
	if (!names->count && add_request(cgroups, "") < 0)
		return pms_no_memory(error);
	for (size_t i = 0; i < names->count; i++) {
		int ret = add_names(cgroups, names->word[i], error);

		if (ret < 0)
			return ret;
	}
	merge_requests(cgroups);
	return 0;
}

static int split_list(struct pms_arena *arena, const char *list, struct words *words)
{
	char *rest = pms_arena_strdup(arena, list);
	const char **word = pms_arena_alloc(arena, strlen(list) / 2 + 1, sizeof(*word));

	if (!rest || !word)
		return -ENOMEM;
	*words = (struct words){ word, 0 };
	while (rest) {
		const char *next = pms_trim(strsep(&rest, ","));

		if (*next)
			word[words->count++] = next;
	}
	return 0;
}

static int compile_patterns(struct pms_cgroups *cgroups, const struct words *patterns,
			    pmustat_error *error)
{
	cgroups->pattern =
		pms_arena_alloc(&cgroups->scope->arena, patterns->count, sizeof(regex_t));
	if (!cgroups->pattern)
		return pms_no_memory(error);
	for (size_t i = 0; i < patterns->count; i++) {
		int fault = regcomp(&cgroups->pattern[i], patterns->word[i], REG_NOSUB);
		char why[128];

		if (fault) {
			regerror(fault, &cgroups->pattern[i], why, sizeof(why));
			return pms_fail(error, -EINVAL, "bad cgroup pattern '%s': %s",
					patterns->word[i], why);
		}
		cgroups->pattern_count++;
	}
	return 0;
}

static int read_options(struct pms_cgroups *cgroups, struct words *names, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &cgroups->scope->options;
	const char *list = options->cgroup_patterns;
	struct words patterns;

	cgroups->levels = options->cgroup_levels ? options->cgroup_levels
			  : list		 ? 1
						 : PMS_CGROUP_LEVELS;
	if (cgroups->levels > PMS_CGROUP_LEVELS)
		cgroups->levels = PMS_CGROUP_LEVELS;
	*names = (struct words){ options->cgroups, options->cgroup_count };
	if (!list)
		return 0;

	if (names->count)
		return pms_fail(error, -EINVAL, "give either -G or --for-each-cgroup, not both");
	if (split_list(&cgroups->scope->arena, list, &patterns) < 0)
		return pms_no_memory(error);
	if (!patterns.count)
		return pms_fail(error, -EINVAL, "the list of cgroups is empty");
	if (!strpbrk(list, PATTERN_CHARACTERS)) {
		*names = patterns;
		return 0;
	}
	cgroups->levels = 1;
	return compile_patterns(cgroups, &patterns, error);
}

int pms_cgroups_select(struct pms_cgroups *cgroups, pmustat_error *error)
{
	struct pms_cgroup_mount *mount;
	struct words names;
	int ret = read_options(cgroups, &names, error);

	if (!ret)
		ret = pms_cgroup_mounts(cgroups->scope->host, &cgroups->scope->arena, &mount,
					error);
	if (ret)
		return ret;

	/* The first mount that has every name; failing that, what is wrong with the best one. */
	ret = try_mount(cgroups, mount, &names, error);
	while (ret < 0 && (mount = mount->next))
		if (!try_mount(cgroups, mount, &names, NULL))
			return 0;
	return ret;
}

void pms_cgroups_deselect(struct pms_cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->pattern_count; i++)
		regfree(&cgroups->pattern[i]);
	free(cgroups->request);
	pms_close(cgroups->mount_fd);
}

/* perf matches names without their leading slash, but for the root's. */
static bool matches(const struct pms_cgroups *cgroups, const char *path)
{
	for (size_t i = 0; i < cgroups->pattern_count; i++)
		if (!regexec(&cgroups->pattern[i], path + !!path[1], 0, NULL, 0))
			return true;
	return false;
}

struct pms_cgroup_request *pms_cgroups_request_for(const struct pms_cgroups *cgroups,
						   const char *directory)
{
	const struct pms_cgroup_request wanted = { .directory = directory };

	return bsearch(&wanted, cgroups->request, cgroups->request_count, sizeof(wanted),
		       compare_requests);
}

void pms_cgroups_classify(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *parent,
			  struct pms_cgroup_node *node)
{
	if (cgroups->pattern_count) {
		node->top = matches(cgroups, node->text);
		node->on_way = true;
	} else if (!parent || parent->on_way) {
		const struct pms_cgroup_request *request =
			pms_cgroups_request_for(cgroups, parent ? node->directory : "");

		node->top = request && request->top;
		node->on_way = request && request->on_way;
	}
	node->inside = node->top || (parent && parent->inside);
	if (node->top)
		node->levels = cgroups->levels;
	else if (parent && parent->levels)
		node->levels = parent->levels - 1;
	node->shown = node->levels > 0;
}
