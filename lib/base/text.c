// SPDX-License-Identifier: MIT
/* Numbers and names in text. */
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int pms_parse_u64(const char *text, uint64_t *value)
{
	bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	uint64_t number;
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return -EINVAL;
	errno = 0;
	number = strtoull(text, &end, hex ? 16 : 10);
	if (*end)
		return -EINVAL;
	if (errno)
		return -ERANGE;
	*value = number;
	return 0;
}

int pms_number_after(const char *name, const char *prefix, int most)
{
	uint64_t number;

	if (!pms_starts_with(name, prefix) || pms_parse_u64(name + strlen(prefix), &number) < 0)
		return -1;
	return number <= (uint64_t)most ? (int)number : -1;
}

int pms_parse_double(const char *text, const char **end, double *value)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	double number;
	char *rest;

	if (!plain)
		return -ENOMEM;
	number = strtod_l(text, &rest, plain);
	freelocale(plain);
	if (rest == text || (!end && *rest))
		return -EINVAL;
	if (!isfinite(number))
		return -ERANGE;
	if (end)
		*end = rest;
	*value = number;
	return 0;
}

int pms_parse_scale_unit(const char *text, double *scale, const char **unit)
{
	int ret;

	text += strspn(text, " \t");
	*scale = 1;
	/* strtod() would find a number in "inferences" and "nanoseconds". */
	ret = isalpha((unsigned char)*text) ? -EINVAL : pms_parse_double(text, &text, scale);
	if (ret < 0 && ret != -EINVAL)
		return ret == -ERANGE ? -EINVAL : ret;
	if (!*scale || (strspn(text, ",.'_ ") && isdigit((unsigned char)text[1])))
		return -EINVAL;
	*unit = text + strspn(text, " \t");
	return !ret;
}

static const char *skip_separators(const char *text)
{
	while (*text == ' ' || *text == '-' || *text == '_')
		text++;
	return text;
}

bool pms_same_key(const char *a, const char *b)
{
	for (;; a++, b++) {
		a = skip_separators(a);
		b = skip_separators(b);
		if (pms_lower(*a) != pms_lower(*b) || !*a)
			return *a == *b;
	}
}

char *pms_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool pms_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool pms_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && !strcmp(text + length - tail, suffix);
}

bool pms_is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

static unsigned int least(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

/* Two neighbours in the wrong order are one slip of the fingers. */
static bool is_one_swap(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a && *b && a[0] == b[1] && a[1] == b[0] && !strcmp(a + 2, b + 2);
}

void pms_suggest(struct pms_suggestion *suggestion, const char *candidate)
{
	const char *wanted = suggestion->wanted;
	size_t length = strlen(wanted), other = strlen(candidate);
	unsigned int limit = suggestion->best[0] ? suggestion->distance : least(length / 3, 4) + 1;
	unsigned int row[sizeof(suggestion->best)];

	if (other >= sizeof(suggestion->best) || length >= other + limit || other >= length + limit)
		return;
	/* Levenshtein's distance, one row at a time. */
	for (size_t j = 0; j <= other; j++)
		row[j] = j;
	for (size_t i = 1; i <= length; i++) {
		unsigned int diagonal = row[0];

		row[0] = i;
		for (size_t j = 1; j <= other; j++) {
			bool differ = tolower((unsigned char)wanted[i - 1]) !=
				      tolower((unsigned char)candidate[j - 1]);
			unsigned int cost = least(least(row[j], row[j - 1]) + 1, diagonal + differ);

			diagonal = row[j];
			row[j] = cost;
		}
	}
	if (is_one_swap(wanted, candidate))
		row[other] = 1;
	if (row[other] < limit) {
		suggestion->distance = row[other];
		memcpy(suggestion->best, candidate, other + 1);
	}
}
