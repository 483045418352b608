// SPDX-License-Identifier: MIT
/* `pmustat perf`, or a link named perf: choosing the verb, and passing the others on. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "perf/perf.h"
#include "verbs.h"

static const char usage[] =
	"usage: pmustat perf stat [OPTIONS] [[--] COMMAND...]\n"
	"       pmustat perf list [OPTIONS] [KIND|PATTERN...]\n"
	"\n"
	"Behaves as perf 6.12 does, and so does a link to pmustat that is named perf. Other verbs go\n"
	"to the next perf on the PATH.\n";

/* Programs choose how to parse perf's output by this. */
static const char version[] = "perf version 6.12.0-pmustat\n";

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * A link takes only a perf that first appears further down the PATH than itself, so that several
 * copies of pmustat cannot call each other for ever.
 */
static bool find_next_perf(bool through_link, char found[PATH_MAX])
{
	const char *at = getenv("PATH") ?: "/usr/bin:/bin";
	struct stat self = { 0 }, seen[32];
	size_t count = 0;

	*found = '\0';
	stat("/proc/self/exe", &self);
	do {
		int length = (int)strcspn(at, ":");
		struct stat *file = &seen[count], *first = seen;
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%.*s%s/perf", length, at, length ? "" : ".");
		at += length;
		if (stat(path, file) < 0 || !S_ISREG(file->st_mode) || access(path, X_OK) < 0)
			continue;
		while (!is_same_file(first, file))
			first++;
		if (first != file)
			continue;
		count++;
		if (!is_same_file(file, &self) && !*found)
			memcpy(found, path, sizeof(path));
		else if (is_same_file(file, &self) && through_link)
			*found = '\0';
	} while (*at++ && count < sizeof(seen) / sizeof(*seen));
	return *found;
}

static int pass_on(char **argv, const char *what, bool through_link)
{
	char path[PATH_MAX];

	if (!find_next_perf(through_link, path)) {
		fail("`perf %s` needs the real perf, and there is none %son the PATH; pmustat does "
		     "only `perf stat` and `perf list`",
		     what, through_link ? "after this link " : "");
		return 1;
	}
	argv[0] = path;
	execv(path, argv);
	fail("cannot run %s: %s", path, strerror(errno));
	return PERF_EXIT_FAILURE;
}

static bool is(const char *word, const char *short_name, const char *long_name)
{
	return !strcmp(word, short_name) || !strcmp(word, long_name);
}

/* perf's own options concern its pager, its debug output and its caches. */
static int skip_own_options(int argc, char **argv)
{
	int at = 1;

	for (; at < argc; at++) {
		if (is(argv[at], "--debug", "--debug-file") ||
		    is(argv[at], "--buildid-dir", "--debugfs-dir"))
			at++;
		else if (!is(argv[at], "-p", "--paginate") && strcmp(argv[at], "--no-pager") != 0)
			break;
	}
	return at;
}

int verb_perf(int argc, char **argv)
{
	bool through_link = !strcmp(program_invocation_short_name, "perf");
	int at = skip_own_options(argc, argv), status;
	const char *verb = at < argc ? argv[at] : "";

	if (at >= argc) {
		fputs(usage, stderr);
		return 1;
	}
	if (at == argc - 1 && is(verb, "-h", "--help"))
		return print_text(usage);
	if (at == argc - 1 && (is(verb, "-v", "--version") || !strcmp(verb, "version")))
		return print_text(version);
	if (!strcmp(verb, "list"))
		return perf_list(argc - at, argv + at);
	if (strcmp(verb, "stat") != 0)
		return pass_on(argv, verb, through_link);
	status = perf_stat(argc - at, argv + at);
	return status == PERF_NOT_OURS ? pass_on(argv, "stat record|report", through_link) : status;
}
