// SPDX-License-Identifier: MIT
/* The three kinds of probe, and the kernel's functions. */
#include "probes/named.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "host/tracefs.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static bool is_kind(const char *text, const char *kind)
{
	return pms_starts_with_any_case(text, kind);
}

bool pms_is_probe_name(const char *text)
{
	return is_kind(text, "uprobe:") || is_kind(text, "usdt:") || is_kind(text, "kprobe:");
}

static int visit_function(struct pms_probe_walk *walk, const char *function, const char *refusal)
{
	struct pms_named_probe probe = { .name = pms_arena_printf(&walk->arena, "kprobe:%s",
								  function),
					 .function = function,
					 .refusal = refusal };

	return probe.name ? walk->visit(walk->context, &probe) : pms_no_memory(walk->error);
}

/* Each line of @text is a function, and after a space its module. */
static int walk_listed(struct pms_probe_walk *walk, const char *pattern, char *text)
{
	struct pms_suggestion suggestion = { .wanted = pattern };
	size_t count = 0, capacity = 0;
	const char **name = NULL;
	char *rest;
	int ret = 0;

	for (char *line = strtok_r(text, "\n", &rest); !ret && line;
	     line = strtok_r(NULL, "\n", &rest)) {
		*strchrnul(line, ' ') = '\0';
		if (fnmatch(pattern, line, 0) || pms_starts_with(line, "__ftrace_invalid")) {
			if (!count && !walk->listing)
				pms_suggest(&suggestion, line);
		} else if (pms_append(name, count, capacity, line) < 0) {
			ret = pms_no_memory(walk->error);
		}
	}
	if (count)
		qsort(name, count, sizeof(*name), pms_compare_strings);
	for (size_t i = 0; !ret && i < count; i++)
		if (!i || strcmp(name[i - 1], name[i]) != 0)
			ret = visit_function(
				walk, name[i],
				i + 1 < count && !strcmp(name[i], name[i + 1])
					? "the kernel has several functions of this name"
					: NULL);
	free(name);
	if (ret || count || walk->listing)
		return ret;
	pms_error_set(walk->error, -ENOENT, false,
		      "the kernel has no function '%s' that can be probed", pattern);
	if (*suggestion.best)
		pms_remedy(walk->error, "did you mean kprobe:%s?", suggestion.best);
	else
		pms_remedy(
			walk->error,
			"it may be inlined, or in a module that is not loaded; see `pmustat list 'kprobe:*'`");
	return -ENOENT;
}

static int walk_kernel(struct pms_probe_walk *walk, const char *pattern)
{
	int fd = pms_tracefs(walk->host);
	int ret = fd < 0 ? fd : pms_exists(fd, "../kprobe_events");
	size_t length;
	char *text;

	if (ret > 0)
		ret = pms_read_file(fd, "../available_filter_functions", 256 << 20, &text, &length);
	else if (!ret)
		ret = -ENOENT;
	if (pms_transient(ret))
		return pms_fail_system(walk->error, ret, "cannot read tracefs");
	if (ret >= 0) {
		ret = walk_listed(walk, pattern, text);
		free(text);
		return ret;
	}
	/* Without the list, the kernel will say what is wrong. It must get no more than a name. */
	if (walk->listing)
		return 0;
	return visit_function(
		walk, pattern,
		pattern[strspn(pattern, NAME_LETTERS)]
			? "the kernel's functions cannot be listed: that takes root, kprobes and ftrace"
			: NULL);
}

#if !PMS_HAVE_LIBDW
int pms_walk_user_probes(struct pms_probe_walk *walk, bool usdt, char *text)
{
	(void)usdt;
	return pms_fail(walk->error, -EOPNOTSUPP,
			"cannot probe %s: pmustat was built without libdw", text);
}
#endif

static int walk_text(struct pms_probe_walk *walk, const char *text)
{
	char *rest = pms_arena_strdup(&walk->arena, strchr(text, ':') + 1);
	int ret;

	if (!rest)
		ret = pms_no_memory(walk->error);
	else if (is_kind(text, "kprobe:"))
		ret = walk_kernel(walk, *rest || !walk->listing ? rest : "*");
	else
		ret = pms_walk_user_probes(walk, is_kind(text, "usdt:"), rest);
	pms_arena_free(&walk->arena);
	return ret;
}

int pms_probes_named(pmustat_host *host, const char *text, bool listing, pms_probe_visitor *visit,
		     void *context, pmustat_error *error)
{
	struct pms_probe_walk walk = {
		.host = host, .listing = listing, .visit = visit, .context = context, .error = error
	};

	return walk_text(&walk, text);
}

int pms_probe_named_in(pmustat_host *host, struct pms_binary *binary, const char *text,
		       const char *name, pms_probe_visitor *visit, void *context,
		       pmustat_error *error)
{
	struct pms_probe_walk walk = { .host = host,
				       .binary = binary,
				       .name = name,
				       .visit = visit,
				       .context = context,
				       .error = error };

	return walk_text(&walk, text);
}
