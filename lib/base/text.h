/* SPDX-License-Identifier: MIT */
/* Numbers and names in text, the same in every locale. */
#ifndef LIB_BASE_TEXT_H
#define LIB_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* All of @text, in decimal or 0x hexadecimal. Returns 0, -EINVAL or -ERANGE. */
int pms_parse_u64(const char *text, uint64_t *value);

/* The number in a name such as "cpu12"; -1 if there is none, or if it is above @most. */
int pms_number_after(const char *name, const char *prefix, int most);

/* A finite number at the start of @text. With @end NULL, nothing may follow. 0 or -errno. */
int pms_parse_double(const char *text, const char **end, double *value);

/*
 * A factor and then a unit, as in "100%" or "1e-6MB/s". Returns 1; 0 if there is no factor, which
 * makes it 1; or -EINVAL if the factor is 0 or has separators, as in "0,5MB".
 */
int pms_parse_scale_unit(const char *text, double *scale, const char **unit);

/* Whether two keys differ at most in letter case, spaces, hyphens and underscores. */
bool pms_same_key(const char *a, const char *b);

/* Unlike tolower(), the same in every locale. */
static inline char pms_lower(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/*
 * These three are on the way to every count. libc's strncasecmp() and strspn() would each cost a
 * new process two or three page faults, for their tables.
 */
static inline bool pms_starts_with_any_case(const char *text, const char *prefix)
{
	while (*prefix && pms_lower(*text) == pms_lower(*prefix))
		text++, prefix++;
	return !*prefix;
}

static inline bool pms_same_any_case(const char *a, const char *b)
{
	return pms_starts_with_any_case(a, b) && !a[strlen(b)];
}

static inline const char *pms_skip_space(const char *text)
{
	while (*text == ' ' || *text == '\t' || *text == '\r' || *text == '\n')
		text++;
	return text;
}

/* Cut white space from both ends, in place. */
char *pms_trim(char *text);

bool pms_starts_with(const char *text, const char *prefix);
bool pms_ends_with(const char *text, const char *suffix);
bool pms_is_glob(const char *text);

/* Finds the likeliest intended name: set wanted, offer each candidate, then look at best. */
struct pms_suggestion {
	const char *wanted;
	unsigned int distance;
	char best[128]; /* empty if nothing was close */
};

void pms_suggest(struct pms_suggestion *suggestion, const char *candidate);

#endif
