// SPDX-License-Identifier: MIT
/* Each line is a word of stat's command line. Its -e and -G are then paired, as for perf. */
// fuzz-arguments: cli/stat/options.c cli/stat/option_table.c cli/stat/control.c cli/perf/cgroups.c
#include "input.h"
#include "perf/cgroups.h"
#include "stat/options.h"

#define MOST_WORDS 64

static void pair(const struct request *given)
{
	struct request request = { .host_options = { .size = sizeof(request.host_options),
						     .sysroot = "bare" } };
	struct perf_cgroups cgroups = { 0 };

	for (size_t i = 0; i < given->events.count; i++)
		texts_add(&request.events, given->events.text[i]);
	for (size_t i = 0; i < given->cgroups.count; i++)
		perf_cgroups_take(&cgroups, &request, given->cgroups.text[i]);
	if (!perf_cgroups_assign(&cgroups, &request, false))
		for (size_t i = 0; i < cgroups.counter_count; i++)
			if (cgroups.counter[i].column >= cgroups.column_count)
				abort();
	perf_cgroups_free(&cgroups);
	request_free(&request);
}

int LLVMFuzzerInitialize(int *argc, char ***argv);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	write_file("bare/sys/bus/event_source/devices/software/type", "1", 1);
	return setenv("PMUSTAT_TABLES", "", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text;
	char verb[] = "stat", *word[MOST_WORDS + 1] = { verb };
	struct stat_options options = { 0 };
	int count = 1;

	while (rest && count < MOST_WORDS)
		word[count++] = strsep(&rest, "\n");
	/* getopt_long() starts afresh only at 0, and must then be run. */
	optind = 0;
	getopt_long(1, word, "+", NULL, NULL);
	if (!stat_options_parse(&options, count, word)) {
		for (size_t i = 0; i < options.request.meter_options.id_count; i++)
			if (options.request.meter_options.ids[i] < 1)
				abort();
		pair(&options.request);
	}
	stat_options_free(&options);
	free(text);
	return 0;
}
