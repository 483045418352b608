// SPDX-License-Identifier: MIT
/* The named events in a PMU's sysfs directory. */
#include "host/alias.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

bool pms_is_side_file(const char *name)
{
	return pms_ends_with(name, ".scale") || pms_ends_with(name, ".unit") ||
	       pms_ends_with(name, ".per-pkg") || pms_ends_with(name, ".snapshot");
}

int pms_sysfs_alias_names(struct pms_pmu *pmu, const struct pms_names **names)
{
	int ret = pmu->events_listed ? 0 : pms_pmu_list(pmu, "events", &pmu->events);

	if (ret < 0)
		return ret;
	pmu->events_listed = true;
	*names = &pmu->events;
	return pms_names_sort(&pmu->host->arena, &pmu->events);
}

/* Leaves @text empty if there is no such file. */
static int read_side_file(const struct pms_alias *alias, const char *suffix, char *text,
			  size_t size)
{
	char file[NAME_MAX + 16];

	snprintf(file, sizeof(file), "%s%s", alias->name, suffix);
	*text = '\0';
	if (!pms_names_find(&alias->pmu->events, file))
		return 0;
	return pms_pmu_read(alias->pmu, "events", file, text, size);
}

static int read_flag(const struct pms_alias *alias, const char *suffix, bool *flag)
{
	char text[16];
	int ret = read_side_file(alias, suffix, text, sizeof(text));

	*flag = ret > 0 && strcmp(text, "0") != 0;
	return pms_transient(ret);
}

int pms_sysfs_alias(struct pms_pmu *pmu, const char *name, pms_alias_visitor *visit, void *context,
		    pmustat_error *error)
{
	char terms[4096], scale[128], unit[64];
	struct pms_alias alias = { .pmu = pmu, .terms = terms, .unit = unit };
	const struct pms_names *names;
	int ret = pms_sysfs_alias_names(pmu, &names);

	if (ret < 0)
		return pms_pmu_fail(pmu, ret, error);
	alias.name = pms_names_find(names, name);
	if (!alias.name || pms_is_side_file(alias.name))
		return 0;
	ret = pms_pmu_load(pmu);
	if (ret < 0)
		return pms_transient(ret) ? pms_pmu_fail(pmu, ret, error) : 0;
	ret = pms_pmu_read(pmu, "events", alias.name, terms, sizeof(terms));
	if (ret >= 0)
		ret = read_side_file(&alias, ".unit", unit, sizeof(unit));
	if (ret >= 0)
		ret = read_side_file(&alias, ".scale", scale, sizeof(scale));
	if (ret > 0)
		ret = pms_parse_double(scale, NULL, &alias.scale);
	if (ret >= 0)
		ret = read_flag(&alias, ".per-pkg", &alias.per_package);
	if (ret >= 0)
		ret = read_flag(&alias, ".snapshot", &alias.level);
	if (ret < 0 || alias.scale < 0 || alias.scale > 1e100)
		return pms_fail_system(error, ret < 0 && ret != -ENOENT ? ret : -EINVAL,
				       "cannot use %s/events/%s, or its .scale or .unit", pmu->name,
				       alias.name);
	return visit(context, &alias);
}
