/* SPDX-License-Identifier: MIT */
/* stat's command line. */
#ifndef CLI_STAT_OPTIONS_H
#define CLI_STAT_OPTIONS_H

#include "common/request.h"
#include "render/format.h"

struct stat_options;

/* Another program's way of reading the same options. */
struct stat_dialect {
	/* Sees each option first, by its letter if it has one. Returns whether it has taken it. */
	bool (*take_option)(void *options, int code);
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
	bool topdown;		 /* --topdown itself, which --td-level implies in the request */
	bool metric_only_chosen; /* one way or the other */
};

static inline bool has_picture(const struct stat_options *options)
{
	return options->summary && options->interval_ms && options->report.format == &table_format;
}

/* Start from all zero. Returns 0, or EXIT_OWN after a message. */
int stat_options_parse(struct stat_options *options, int argc, char **argv);
void stat_options_free(struct stat_options *options);

extern const struct verb_option stat_option_table[];
extern const char stat_usage[];

#endif
