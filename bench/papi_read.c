// SPDX-License-Identifier: MIT
/* Print the fewest instructions that pass between two of PAPI's reads of four hardware events. */
#include <papi.h>
#include <stdio.h>

int main(void)
{
	static const char *const names[] = { "perf::INSTRUCTIONS", "perf::CYCLES", "perf::BRANCHES",
					     "perf::BRANCH-MISSES" };
	long long first[4], second[4], least = 0;
	int set = PAPI_NULL, ret;

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
		return 1;
	ret = PAPI_set_domain(PAPI_DOM_USER | PAPI_DOM_KERNEL) ?: PAPI_create_eventset(&set);
	for (int i = 0; !ret && i < 4; i++)
		ret = PAPI_add_named_event(set, names[i]);
	ret = ret ?: PAPI_start(set);
	for (int i = 0; !ret && i < 10; i++) {
		ret = PAPI_read(set, first);
		ret |= PAPI_read(set, second);
		if (!ret && (!least || second[0] - first[0] < least))
			least = second[0] - first[0];
	}
	if (ret)
		fprintf(stderr, "%s\n", PAPI_strerror(ret));
	else
		printf("{\"read\":%lld}\n", least);
	return ret != 0;
}
