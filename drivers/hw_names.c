// SPDX-License-Identifier: MIT
/* Names of events, methods and errors. Tables are runs of strings, so that none needs relocating.
 */
#include "hw_driver.h"

/* Each of these two is used twice, and -Os does not see that inlining them costs space. */
static __attribute__((noinline)) char fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return c - 'A' + 'a';
	return c == '-' ? '_' : c;
}

static __attribute__((noinline)) const char *skip_spaces(const char *text)
{
	while (*text && (unsigned char)*text <= ' ')
		text++;
	return text;
}

bool pms_hw_is_name(const char *typed, const char *name)
{
	if (!*name)
		return false;
	for (typed = skip_spaces(typed); *name; typed++, name++)
		if (fold(*typed) != fold(*name))
			return false;
	return !*skip_spaces(typed);
}

const char *pms_hw_next_string(const char *text)
{
	while (*text)
		text++;
	return text + 1;
}

char *pms_hw_copy_string(char *to, const char *from)
{
	while (*from)
		*to++ = *from++;
	*to = '\0';
	return to;
}

int pmustat_hw_list(const struct pmustat_hw *pmu, uint32_t from, struct pmustat_hw_name *name)
{
	return pmu->version ? pmu->driver.list(pmu, from, name) : PMUSTAT_HW_NO_PMU;
}

int pmustat_hw_find(const struct pmustat_hw *pmu, const char *name, uint32_t *number)
{
	if (!pmu->version)
		return PMUSTAT_HW_NO_PMU;
	if (!name)
		return PMUSTAT_HW_INVALID;
	if (pmu->driver.find(pmu, name, number) == 0)
		return 0;

	/* Each generic name is followed by the chip's. One may come again, with a second choice. */
	for (const char *generic = pmu->driver.generic_names; *generic;) {
		const char *own = pms_hw_next_string(generic);

		if (pms_hw_is_name(name, generic) && pmu->driver.find(pmu, own, number) == 0)
			return 0;
		generic = pms_hw_next_string(own);
	}
	return PMUSTAT_HW_NO_EVENT;
}

const char *pmustat_hw_method_name(enum pmustat_hw_method method)
{
	static const char names[][10] = {
		[PMUSTAT_HW_NATIVE] = "native",
		[PMUSTAT_HW_CHAINED] = "chained",
		[PMUSTAT_HW_INTERRUPT] = "interrupt",
		[PMUSTAT_HW_POLLED] = "polled",
	};

	return (unsigned int)method <= PMUSTAT_HW_POLLED ? names[method] : "unknown";
}

const char *pmustat_hw_error_text(int error)
{
	if (error == PMUSTAT_HW_NO_EVENT)
		return "this chip lists no such event";
	if (error == PMUSTAT_HW_NO_COUNTER)
		return "no counter is free; release one, or ask for 32 bits";
	if (error == PMUSTAT_HW_NO_PMU)
		return "this CPU has no counters that the driver knows";
	if (error == PMUSTAT_HW_INVALID)
		return "bad levels or width, CHAIN, or an event added twice";
	if (error == PMUSTAT_HW_UNSUPPORTED)
		return "this chip cannot count only those levels; ask for all";
	return error ? "unknown error" : "success";
}
