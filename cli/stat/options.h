/* SPDX-License-Identifier: MIT */
/* stat's command line. */
#ifndef CLI_STAT_OPTIONS_H
#define CLI_STAT_OPTIONS_H

#include "common/request.h"
#include "render/format.h"

#define MOST_MS UINT64_C(1000000000000)
#define MOST_REPEATS 100000

struct stat_options;

/* Another program's way of reading the same options. */
struct stat_dialect {
	/* In place of stat_option_table. Its state starts with the struct stat_options. */
	const struct verb_option *table;
	/* After the last option, and before any check. Returns 0, or EXIT_OWN after a message. */
	int (*adapt)(struct stat_options *options);
	/* After the default events have been added. Returns 0 or -errno. */
	int (*add_defaults)(struct stat_options *options, pmustat_error *error);
};

struct stat_options {
	const struct stat_dialect *dialect; /* or NULL */
	struct request request;
	struct report report;
	char **command; /* NULL if there is none */
	const char *output, *imc_mode;
	const char *control, *pre, *post;
	int *ids;
	bool regions;
	uint64_t interval_ms, interval_count, delay_ms, timeout_ms, repeats;
	uint64_t log_fd; /* 0 if there is none */
	unsigned int details, verbosity;
	bool all_cpus, append, passes, plan_only, wait_children, help;
	bool start_paused, forever, run_table, null_run, sync, quiet, interval_clear, summary;
	bool metric_only_chosen; /* one way or the other */
};

static inline bool has_picture(const struct stat_options *options)
{
	return options->summary && options->interval_ms && options->report.format == &table_format;
}

/* Start from all zero. Returns 0, or EXIT_OWN after a message. */
int stat_options_parse(struct stat_options *options, int argc, char **argv);
/* Whether perf would read the command as its `stat record` or `stat report`. */
bool stat_names_subcommand(const struct stat_options *options);
void stat_options_free(struct stat_options *options);

/* What -p or -t, and -A or a --per- option do. They return as above. */
int stat_add_ids(struct stat_options *options, const char *list, enum pmustat_target target);
int stat_set_split(struct stat_options *options, enum pmustat_split split);

extern const struct verb_option stat_option_table[];
extern const char stat_usage[];

#endif
