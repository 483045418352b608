// SPDX-License-Identifier: MIT
/* library meter|regions: count known work. Exits with 125 after an error, and 1 after a lie. */
#include <pmustat/pmustat.h>
#include <stdio.h>
#include <string.h>

#include "../workloads/touch.h"

#define EVENTS "page-faults,{minor-faults,major-faults}"
#define PAGES 200
#define SLACK 100 /* for the pages that the library itself touches for the first time */

static int refused(const char *call, int code, const pmustat_error *error)
{
	fprintf(stderr, "pmustat: %s: %s\n", call, error ? error->message : strerror(-code));
	return error && (error->code != code || !error->message[0]) ? 1 : 125;
}

static int judge(const pmustat_value *value, uint64_t pages)
{
	for (size_t i = 0; i < 2; i++) {
		if (value[i].status != PMUSTAT_EXACT ||
		    (value[i].count >= pages && value[i].count < pages + SLACK))
			continue;
		fprintf(stderr, "%llu faults for %llu pages\n", (unsigned long long)value[i].count,
			(unsigned long long)pages);
		return 1;
	}
	return 0;
}

static int count(pmustat_meter *meter)
{
	pmustat_value value[3];
	int ret = pmustat_start(meter);

	if (ret < 0)
		return refused("start", ret, NULL);
	touch_pages(PAGES);
	ret = pmustat_read(meter, value, 3);
	if (ret < 0)
		return refused("read", ret, NULL);
	if (judge(value, PAGES))
		return 1;
	touch_pages(PAGES);
	ret = pmustat_stop(meter, value, 3);
	return ret < 0 ? refused("stop", ret, NULL) : judge(value, 2UL * PAGES);
}

static int use_meter(void)
{
	pmustat_meter *meter;
	pmustat_error error;
	int ret = pmustat_open(EVENTS, &meter, &error);

	if (ret < 0)
		return refused("open", ret, &error);
	/* A program may carry on after an error, and the next count must be true. */
	ret = count(meter);
	if (ret != 1 && count(meter) == 1)
		ret = 1;
	pmustat_close(meter);
	return ret;
}

static int judge_region(void *context, const struct pmustat_region *region)
{
	uint64_t pages = !strcmp(region->name, "outer") ? 3 * PAGES : PAGES;

	*(uint64_t *)context += region->calls;
	return judge(region->values, region->calls * pages);
}

static int enter_regions(pmustat_regions *regions)
{
	int ret = pmustat_region_begin(regions, "outer");

	for (int i = 0; !ret && i < 3; i++) {
		ret = pmustat_region_begin(regions, "inner");
		touch_pages(PAGES);
		if (!ret)
			ret = pmustat_region_end(regions, "inner");
	}
	return ret ? ret : pmustat_region_end(regions, "outer");
}

static int use_regions(void)
{
	pmustat_regions *regions;
	pmustat_error error;
	char *report = NULL;
	uint64_t calls = 0;
	int ret = pmustat_regions_open(EVENTS, &regions, &error), seen;

	if (ret < 0)
		return refused("open", ret, &error);
	ret = enter_regions(regions);
	seen = pmustat_regions_visit(regions, judge_region, &calls);
	if (!ret || seen > 0)
		ret = seen;
	if (!ret)
		ret = pmustat_regions_report(regions, &report);
	/* Each of the four calls is shown twice: in the sum, and in the thread's share. */
	if (!ret)
		ret = calls != 8 || !strstr(report, "outer") || !strstr(report, "inner");
	free(report);
	pmustat_regions_close(regions);
	return ret < 0 ? refused("regions", ret, NULL) : ret;
}

int main(int argc, char **argv)
{
	return argc > 1 && !strcmp(argv[1], "regions") ? use_regions() : use_meter();
}
