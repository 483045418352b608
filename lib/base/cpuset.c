// SPDX-License-Identifier: MIT
/* Sets of CPUs. */
#include "base/cpuset.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

/* No CPU takes more than four digits and a separator. */
#define LIST_SIZE (PMS_CPU_LIMIT * 5 + 1)

int pms_cpuset_next(const struct pms_cpuset *set, int after)
{
	uint64_t wanted = UINT64_MAX << (after + 1U) % 64;

	for (size_t i = (after + 1U) / 64; i < PMS_COUNT(set->word); i++, wanted = UINT64_MAX)
		if (set->word[i] & wanted)
			return (int)i * 64 + __builtin_ctzll(set->word[i] & wanted);
	return -1;
}

unsigned int pms_cpuset_count(const struct pms_cpuset *set)
{
	unsigned int count = 0;

	for (size_t i = 0; i < PMS_COUNT(set->word); i++)
		if (set->word[i])
			count += __builtin_popcountll(set->word[i]);
	return count;
}

static int parse_cpu(const char **text)
{
	const char *start = pms_skip_space(*text);
	unsigned long cpu;
	char *end;

	if (!isdigit((unsigned char)*start))
		return -EINVAL;
	cpu = strtoul(start, &end, 10);
	*text = pms_skip_space(end);
	return cpu < PMS_CPU_LIMIT ? (int)cpu : -ERANGE;
}

int pms_cpuset_parse(const char *text, struct pms_cpuset *set)
{
	memset(set, 0, sizeof(*set));
	if (!*pms_skip_space(text))
		return 0;
	do {
		int first = parse_cpu(&text), last = first;

		if (first >= 0 && *text == '-') {
			text++;
			last = parse_cpu(&text);
		}
		if (last < 0)
			return last;
		if (last < first)
			return -EINVAL;
		while (first <= last)
			pms_cpuset_add(set, first++);
	} while (*text++ == ',');
	return text[-1] ? -EINVAL : 0;
}

int pms_cpuset_read(int dir_fd, const char *path, struct pms_cpuset *set)
{
	char text[LIST_SIZE];
	int ret = pms_read_text(dir_fd, path, text, sizeof(text));

	return ret < 0 ? ret : pms_cpuset_parse(text, set);
}

const char *pms_cpuset_format(struct pms_arena *arena, const struct pms_cpuset *set)
{
	char text[LIST_SIZE];
	size_t length = 0;

	pms_for_each_cpu(cpu, set) {
		if (!pms_cpuset_has(set, cpu - 1))
			length += sprintf(text + length, "%s%d", length ? "," : "", cpu);
		else if (!pms_cpuset_has(set, cpu + 1))
			length += sprintf(text + length, "-%d", cpu);
	}
	return pms_arena_strndup(arena, text, length);
}
