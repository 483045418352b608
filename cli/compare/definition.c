// SPDX-License-Identifier: MIT
/* The definitions of the metrics in a record. */
#include "compare/definition.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

#define USER_ONLY ":u"

/* @text without white space, and then @suffix, for the caller to free; NULL after a message. */
static char *squeeze(const char *text, const char *suffix)
{
	char *result = allocate(strlen(text) + strlen(suffix) + 1, 1), *end = result;

	if (!result)
		return NULL;
	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			*end++ = *text;
	stpcpy(end, suffix);
	return result;
}

int define_metric(struct series *series, const pmustat_plan *plan, size_t index)
{
	const struct pmustat_metric_info *metric = pmustat_plan_metric(plan, index);
	bool user_only = false;
	char digest[17];

	for (size_t i = 0; i < metric->input_count; i++)
		user_only |= pmustat_plan_event(plan, metric->inputs[i])->fell_back;
	series->definition = squeeze(metric->own_formula ?: "", user_only ? USER_ONLY : "");
	snprintf(digest, sizeof(digest), "%016" PRIx64, pmustat_plan_metric_digest(plan, index));
	return series->definition ? set_text(&series->digest, digest) : EXIT_OWN;
}

static int check_formula(const struct record *baseline, const char *path,
			 const struct series *series)
{
	const char *formula = series->definition;
	size_t length = strlen(formula);
	bool typed = false;

	if (length >= strlen(USER_ONLY) && !strcmp(formula + length - strlen(USER_ONLY), USER_ONLY))
		length -= strlen(USER_ONLY);
	for (size_t i = 0; !typed && i < baseline->metrics.count; i++) {
		char *list = squeeze(baseline->metrics.name[i], "");

		if (!list)
			return EXIT_OWN;
		typed = memmem(strchrnul(list, '='), strlen(strchrnul(list, '=')), formula, length);
		free(list);
	}
	if (typed || !length)
		return 0;
	return fail("%s was saved with --metric-file, which defined '%s'; give that file again, or "
		    "choose what to compare with -e or -M",
		    path, series->name);
}

/* Every command has the same series. */
int check_formulas_are_saved(const struct record *baseline, const char *path)
{
	const struct result *first = baseline->result;

	for (size_t i = 0; baseline->metrics.count && i < first->series_count; i++)
		if (first->series[i].definition && check_formula(baseline, path, &first->series[i]))
			return EXIT_OWN;
	return 0;
}
