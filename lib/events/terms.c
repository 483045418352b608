// SPDX-License-Identifier: MIT
/* Turning terms into config bits through a PMU's formats. */
#include "events/terms.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "host/alias.h"

int pms_terms_split(char *text, int offset, struct pms_terms *terms, pmustat_error *error)
{
	char *at = text;

	terms->count = 0;
	while (*at) {
		char *start = at, *equals = NULL;
		bool quoted = false;

		for (; *at && (quoted || *at != ','); at++) {
			quoted ^= *at == '\'';
			if (*at == '=' && !equals)
				equals = at;
		}
		if (*at)
			*at++ = '\0';
		if (equals)
			*equals = '\0';
		start = pms_trim(start);
		if (!*start && !equals)
			continue;
		if (terms->count == PMS_TERM_LIMIT)
			return pms_fail(error, -E2BIG, "an event has more than %d terms",
					PMS_TERM_LIMIT);
		terms->term[terms->count++] =
			(struct pms_term){ .name = start,
					   .value = equals ? pms_trim(equals + 1) : NULL,
					   .offset =
						   offset < 0 ? -1 : offset + (int)(start - text) };
	}
	return 0;
}

bool pms_parse_raw(const char *text, uint64_t *config)
{
	char number[24];

	if (tolower((unsigned char)text[0]) != 'r' || strlen(text) > 19)
		return false;
	snprintf(number, sizeof(number), "%s%s", strncasecmp(text + 1, "0x", 2) ? "0x" : "",
		 text + 1);
	return !pms_parse_u64(number, config);
}

/* Vendor tables and perf's users give these; they mean something only when sampling. */
static bool is_for_sampling(const char *name)
{
	static const char names[][16] = { "period",	   "freq",	  "metric-id",
					  "ratio-to-prev", "call-graph",  "stack-size",
					  "max-stack",	   "branch_type", "overwrite",
					  "no-overwrite",  "aux-output",  "aux-sample-size" };

	for (size_t i = 0; i < PMS_COUNT(names); i++)
		if (!strcasecmp(name, names[i]))
			return true;
	return false;
}

static int find_format(struct pms_pmu *pmu, const char *name, struct pms_format *format)
{
	const struct pms_format *found;
	struct pms_names names;
	int ret = pmu ? pms_pmu_format(pmu, name, &found) : -ENOENT;

	if (ret == -ENOENT && !strncasecmp(name, "config", 6) &&
	    (!name[6] || (name[6] >= '1' && name[6] <= '4' && !name[7]))) {
		*format = (struct pms_format){ .word = name[6] ? name[6] - '0' : 0,
					       .mask = UINT64_MAX };
		return 0;
	}
	if (ret == -ENOENT && pmu) {
		ret = pms_pmu_list(pmu, "format", &names);
		if (ret < 0)
			return ret;
		name = pms_names_find(&names, name);
		ret = name ? pms_pmu_format(pmu, name, &found) : -ENOENT;
	}
	if (!ret)
		*format = *found;
	return ret;
}

static int unknown_term(struct pms_pmu *pmu, const struct pms_term *term, pmustat_error *error)
{
	struct pms_suggestion suggestion = { .wanted = term->name };
	const struct pms_names *events = NULL;
	struct pms_names formats = { 0 };
	char known[400] = "";

	if (!pmu)
		return pms_fail(error, -ENOENT, "this event takes no term '%s'", term->name);
	pms_pmu_list(pmu, "format", &formats);
	pms_sysfs_alias_names(pmu, &events);
	for (size_t i = 0; events && i < events->count; i++)
		pms_suggest(&suggestion, events->name[i]);
	for (size_t i = 0; i < formats.count; i++) {
		size_t used = strlen(known);

		pms_suggest(&suggestion, formats.name[i]);
		snprintf(known + used, sizeof(known) - used, "%s, ", formats.name[i]);
	}
	pms_error_set(error, -ENOENT, false, "%s has no %s '%s'", pmu->name,
		      term->value ? "term" : "event or term", term->name);
	if (suggestion.best[0])
		pms_remedy(error, "did you mean '%s'?", suggestion.best);
	else
		pms_remedy(error,
			   "its terms are %sconfig and name; `pmustat list %s` shows its events",
			   known, pmu->name);
	return -ENOENT;
}

static int term_value(const struct pms_term *term, uint64_t mask, uint64_t *value,
		      pmustat_error *error)
{
	int width = __builtin_popcountll(mask), ret;
	uint64_t most = UINT64_MAX >> (64 - width);

	*value = 1;
	if (!term->value && width == 1)
		return 0;
	if (!term->value || !strcmp(term->value, "?")) {
		pms_error_set(error, -EINVAL, false, "the term '%s' needs a value", term->name);
		pms_remedy(error, "give %s=NUMBER between the slashes", term->name);
		return -EINVAL;
	}
	ret = pms_parse_u64(term->value, value);
	if (ret == -EINVAL) {
		pms_error_set(error, ret, false, "%s=%s is not a number", term->name, term->value);
		pms_remedy(error, "write it in decimal, or in hexadecimal after 0x");
		return ret;
	}
	if (ret < 0 || *value > most)
		return pms_fail(error, -ERANGE,
				"%s=%s is too wide for its %d-bit field: the most is %#" PRIx64,
				term->name, term->value, width, most);
	return 0;
}

/* Fill the set bits of @mask with those of @value, lowest first. */
static uint64_t deposit(uint64_t value, uint64_t mask)
{
	uint64_t bits = 0;

	for (; value; value >>= 1, mask &= mask - 1)
		if (value & 1)
			bits |= mask & -mask;
	return bits;
}

static int encode_term(struct pms_pmu *pmu, const struct pms_term *term,
		       struct pms_encoding *encoding, pmustat_error *error)
{
	struct pms_format format = { 0 };
	uint64_t value;
	int ret;

	if (term->used || is_for_sampling(term->name))
		return 0;
	ret = find_format(pmu, term->name, &format);
	if (ret == -ENOENT && !term->value && pms_parse_raw(term->name, &value)) {
		encoding->config[0] |= value;
		return 0;
	}
	if (ret == -ENOENT)
		return unknown_term(pmu, term, error);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot use %s/format/%s", pmu ? pmu->name : "",
				       term->name);
	ret = term_value(term, format.mask, &value, error);
	if (!ret)
		encoding->config[format.word] |= deposit(value, format.mask);
	return ret;
}

static bool is_given(const struct pms_terms *given, const char *name)
{
	for (size_t i = 0; i < given->count; i++)
		if (!given->term[i].used && !strcasecmp(given->term[i].name, name))
			return true;
	return false;
}

int pms_terms_encode(struct pms_pmu *pmu, const char *own, const struct pms_terms *given,
		     struct pms_encoding *encoding, pmustat_error *error)
{
	struct pms_terms terms;
	char copy[4096];
	int ret;

	if (!own && !given->count)
		return 0;
	snprintf(copy, sizeof(copy), "%s", own ? own : "");
	ret = pms_terms_split(copy, -1, &terms, error);
	for (size_t i = 0; !ret && i < terms.count; i++)
		if (!is_given(given, terms.term[i].name))
			ret = encode_term(pmu, &terms.term[i], encoding, error);
	for (size_t i = 0; !ret && i < given->count; i++) {
		const struct pms_term *term = &given->term[i];

		ret = encode_term(pmu, term, encoding, error);
		if (ret < 0 && error)
			error->offset = term->offset;
	}
	return ret;
}
