// SPDX-License-Identifier: MIT
/* Choosing entries for `list`. */
#include "events/match.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

static bool contains(const char *text, const char *wanted)
{
	return text && strcasestr(text, wanted);
}

/* A glob may leave out the PMU: "bdata*" finds "arc_pct/bdata64/". */
static bool glob_matches(const char *name, const char *pattern)
{
	const char *slash = name ? strchr(name, '/') : NULL;

	if (!name)
		return false;
	return !fnmatch(pattern, name, FNM_CASEFOLD) ||
	       (slash && !fnmatch(pattern, slash + 1, FNM_CASEFOLD | FNM_LEADING_DIR));
}

bool pms_list_selects(const struct pmustat_entry *entry, const char *pattern)
{
	static const char *const perf_kinds[][2] = { { "hw", "Hardware event" },
						     { "sw", "Software event" } };

	if (!pattern)
		return true;
	for (size_t i = 0; i < sizeof(perf_kinds) / sizeof(*perf_kinds); i++)
		if (!strcasecmp(pattern, perf_kinds[i][0]))
			return !strcmp(entry->kind, perf_kinds[i][1]);
	if (pms_is_glob(pattern))
		return glob_matches(entry->name, pattern) || glob_matches(entry->alias, pattern);
	return contains(entry->name, pattern) || contains(entry->alias, pattern) ||
	       contains(entry->kind, pattern) || contains(entry->description, pattern);
}
