// SPDX-License-Identifier: MIT
/* The error for an unknown event, with the nearest known name. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "events/spec.h"
#include "events/tracepoint.h"
#include "host/facts.h"
#include "host/sensors.h"
#include "tables/tables.h"

static int suggest_tracepoint(void *context, const char *system, const char *name)
{
	char full[256];

	snprintf(full, sizeof(full), "%s:%s", system, name);
	pms_suggest(context, full);
	return 0;
}

static int suggest_alias(void *context, const struct pms_alias *alias)
{
	pms_suggest(context, alias->name);
	return 0;
}

static void suggest_names(struct pms_spec *spec, struct pms_suggestion *suggestion)
{
	struct pms_pmus *pmus = spec->host->pmus;
	const struct pms_names *names;
	struct pms_generic generic;

	for (size_t i = 0; pms_generic_at(i, &generic); i++) {
		pms_suggest(suggestion, generic.name);
		pms_suggest(suggestion, generic.alias);
	}
	for (const struct pms_fact *fact = pms_facts; fact->name; fact++)
		pms_suggest(suggestion, fact->name);
	for (size_t i = 0; i < pmus->count; i++) {
		if (spec->has_terms)
			pms_suggest(suggestion, pmus->pmu[i].name);
		if (pms_sysfs_alias_names(&pmus->pmu[i], &names) < 0)
			continue;
		for (size_t j = 0; j < names->count; j++)
			if (!pms_is_side_file(names->name[j]))
				pms_suggest(suggestion, names->name[j]);
	}
	if (strchr(spec->head, ':'))
		pms_tracepoints(spec->host, "*", "*", suggest_tracepoint, suggestion);
	else if (!suggestion->best[0])
		pms_vendor_aliases(spec->host, suggest_alias, suggestion, NULL);
}

int pms_unknown_event(struct pms_spec *spec)
{
	struct pms_suggestion suggestion = { .wanted = spec->head };
	const char *advice = NULL;

	/* Finding a suggestion is the slow part, and metrics probe for names with no error. */
	if (!spec->error)
		return -ENOENT;
	suggest_names(spec, &suggestion);
	if (!strchr(spec->head, ':') && !spec->has_terms &&
	    (!suggestion.best[0] || strpbrk(spec->head, "._")))
		advice = pms_vendor_advice(spec->host);
	pms_error_set(spec->error, -ENOENT, false, "%s '%s'",
		      spec->has_terms		? "this machine has no PMU or event"
		      : pms_is_glob(spec->head) ? "no tracepoint matches"
						: "unknown event",
		      spec->head);
	if (strchr(spec->head, ' '))
		pms_remedy(spec->error, "put commas between events");
	else if (!strncasecmp(spec->head, "hwmon", strlen("hwmon")) ||
		 (pms_sensor_type_of(spec->head) && !suggestion.best[0]))
		pms_remedy(spec->error, "`pmustat list hwmon` shows this machine's sensors");
	else if (suggestion.best[0])
		pms_remedy(spec->error, "did you mean '%s'?%s%s", suggestion.best,
			   advice ? " " : "", advice ? advice : "");
	else
		pms_remedy(spec->error, "`pmustat list` shows this machine's events%s%s",
			   advice ? "; " : "", advice ? advice : "");
	return -ENOENT;
}
