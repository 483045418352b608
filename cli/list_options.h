/* SPDX-License-Identifier: MIT */
/* The command line of `list`, which `perf list` shares. */
#ifndef CLI_LIST_OPTIONS_H
#define CLI_LIST_OPTIONS_H

#include "common/out.h"
#include "common/request.h"

/* Start from all zero. Calls return 0, or EXIT_OWN after a message. */
struct list_options {
	struct request request;
	char **words; /* kinds and patterns; ends with NULL */
	const char *output, *unit, *cputype;
	bool metrics, names, raw_dump, json, no_desc, long_desc, details, deprecated, help;
};

int list_options_parse(struct list_options *options, int argc, char **argv);

/* Open the host and the output; flush and close them. */
int list_open(struct list_options *options, struct out *out);
int list_close(struct list_options *options, struct out *out, int status);

/* Whether @word is the name of a kind; if so, the enum pmustat_entry_type that it stands for. */
bool list_kind(const char *word, unsigned int *types);

/* Whether --unit and --cputype leave the entry in. */
bool list_has_unit(const struct list_options *options, const struct pmustat_entry *entry);

extern const char list_usage[];

#endif
